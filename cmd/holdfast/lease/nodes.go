package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdfast/server/client"
)

const (
	// maxPatience and probeInterval add up to less than the second of silence
	// after which the leader withdraws a node's waiters.
	maxPatience   = 300 * time.Millisecond
	probeInterval = 250 * time.Millisecond
	retryPause    = 100 * time.Millisecond
)

// A NodeError is one node's failure.
type NodeError struct {
	Addr string
	Err  error
}

func (e *NodeError) Error() string { return e.Addr + ": " + e.Err.Error() }
func (e *NodeError) Unwrap() error { return e.Err }

// isRefusal tells an error that would come again from one that may pass.
func isRefusal(err error) bool {
	reply, ok := errors.AsType[client.Error](err)
	return client.RefusedTLS(err) || ok && !slices.Contains([]string{"TRYAGAIN", "LOADING", "UNCERTAIN"}, reply.Code())
}

// A node is safe for concurrent use.
type node struct {
	addr    string
	options client.Options
	idle    chan *client.Conn // holds at most one
}

// An answer is what came of sending a command to one node.
type answer struct {
	from   *node
	sentAt time.Time // no later than the command left
	reply  client.Value
	err    error
	copies int // how often ask had sent the command by then, to any node
}

func (n *node) do(ctx context.Context, command []string) answer {
	a := answer{from: n, sentAt: time.Now()}
	conn, err := n.connection(ctx)
	if err == nil {
		if a.reply, err = conn.Do(ctx, command...); err == nil {
			select {
			case n.idle <- conn:
				return a
			default:
			}
		}
		_ = conn.Close()
	}
	if err != nil {
		a.err = &NodeError{n.addr, err}
	}
	return a
}

func (n *node) connection(ctx context.Context) (*client.Conn, error) {
	select {
	case conn := <-n.idle:
		return conn, nil
	default:
		return client.Dial(ctx, n.addr, n.options)
	}
}

// nodes is a cluster as its client sees it.
type nodes struct {
	all       []*node
	preferred int           // the one that answered last
	patience  time.Duration // how long one node may be silent before the next is asked too
	timeout   time.Duration // how long it may be silent at all
}

func newNodes(config Config) *nodes {
	// Every node gets its turn early in the time that a renewal has.
	patience := min(maxPatience, config.TTL/4/time.Duration(len(config.Addrs)))
	ns := &nodes{patience: patience, timeout: config.Timeout}
	for _, addr := range config.Addrs {
		ns.all = append(ns.all, &node{addr, config.Client, make(chan *client.Conn, 1)})
	}
	return ns
}

// ask sends a command that is safe to repeat to one node after another, round
// and round, and returns the first reply. A slow node delays the next one's
// turn only briefly, and its reply still counts. ask fails when ctx ends, or
// when every node has failed and one of them refuses.
func (ns *nodes) ask(ctx context.Context, command ...string) (answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers, failures := make(chan answer), map[*node]error{}
	nextTurn := time.NewTimer(0)
	defer nextTurn.Stop()
	for copies := 0; ; {
		select {
		case <-nextTurn.C:
			to := ns.all[(ns.preferred+copies)%len(ns.all)]
			go func() {
				limited, cancel := context.WithTimeout(ctx, ns.timeout)
				defer cancel()
				deliver(ctx, to.do(limited, command), answers)
			}()
			copies++
			nextTurn.Reset(ns.patience)
		case a := <-answers:
			if a.err == nil {
				ns.preferred, a.copies = slices.Index(ns.all, a.from), copies
				return a, nil
			}
			failures[a.from] = a.err
			if refusal := ns.refusal(failures); refusal != nil {
				return answer{}, refusal
			}
			if copies < len(ns.all) {
				nextTurn.Reset(0)
			} else {
				nextTurn.Reset(min(retryPause, ns.patience))
			}
		case <-ctx.Done():
			return answer{}, ns.unavailable(failures)
		}
	}
}

func deliver(ctx context.Context, a answer, to chan<- answer) {
	if ctx.Err() != nil {
		return // the failure is not the node's
	}
	select {
	case to <- a:
	case <-ctx.Done():
	}
}

func (ns *nodes) refusal(failures map[*node]error) error {
	at := slices.IndexFunc(ns.all, func(n *node) bool { return isRefusal(failures[n]) })
	if at < 0 || len(failures) < len(ns.all) {
		return nil
	}
	return failures[ns.all[at]]
}

func (ns *nodes) unavailable(failures map[*node]error) error {
	var causes []string
	for _, n := range ns.all {
		if err := failures[n]; err != nil {
			causes = append(causes, err.Error())
		} else {
			causes = append(causes, n.addr+": no answer")
		}
	}
	return fmt.Errorf("%w (%s)", ErrUnavailable, strings.Join(causes, "; "))
}

func (ns *nodes) close() {
	for _, n := range ns.all {
		select {
		case conn := <-n.idle:
			_ = conn.Close()
		default:
		}
	}
}

// pause returns early if ctx ends.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
