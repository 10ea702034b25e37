// Package origin takes the commands of a node's own clients to the leader,
// wherever that is, and brings back their results.
//
// Writes travel in numbered batches, one at a time: a batch is whatever arrived
// while the last was being committed, and under steady load what the clients of
// the last send next. When the leader changes, the batch under way goes to the
// next one under the same number, and the state machine applies it once. Reads
// travel beside them in batches of their own.
//
// The package knows nothing of Raft or the network. Its owner gives it a
// Session whenever there is one, and tells it when to stop waiting for one.
package origin

import (
	"sync"
	"time"

	"holdfast/cluster/api"
	"holdfast/fsm/batch"
)

// A Session is a way to one leader. Once a call has failed, its owner replaces it.
type Session interface {
	// Propose hands on a batch, which is borrowed until it returns. The results
	// come through the Origin's batch.Receiver methods.
	Propose(number uint64, payload []byte) error
	// Read returns the results of read-only runs, which are borrowed likewise.
	Read(runs []byte) (results []byte, err error)
}

// An Origin is one life of a node as a source of commands.
type Origin struct {
	Meters

	fatal      func(error)
	wakeWrites chan struct{}
	wakeReads  chan struct{}
	wakeFlush  chan struct{}
	closed     chan struct{}
	loops      sync.WaitGroup
	calls      sync.Pool

	mu      sync.Mutex
	session Session
	refusal error // given to new commands; set from GiveUp until the next Attach

	writes   []*call
	reads    []*call
	flight   *flight // the batch under way
	number   uint64  // of the last batch made
	answered uint64  // of the last batch whose results were handed out

	writers, readers muster

	// fenced is set while a batch that was given up could still apply. A read
	// must not overtake it, so reads go through the log, which buries it.
	fenced bool
	// owesBatch makes the next batch go even without commands.
	owesBatch bool

	waiters      map[uint64]*waiter
	withdrawals  []batch.Withdrawal // until a batch that holds them is answered
	revocations  []batch.Revocation // likewise
	seenOutcomes uint64
	keptBytes    int // that every replica holds for this origin until its next batch
	tidy         *time.Timer
}

// A call is a run that waits for its result.
type call struct {
	run    batch.Run
	write  bool
	waiter *waiter // set if the call lines an evicted waiter up again; nobody waits on done then

	done   chan struct{}
	result api.Result
	pops   []batch.Pop
	err    error
}

// New returns an Origin without a session. It calls fatal if the cluster's
// answers show that it cannot go on.
func New(fatal func(error)) *Origin {
	o := &Origin{
		fatal:      fatal,
		wakeWrites: make(chan struct{}, 1),
		wakeReads:  make(chan struct{}, 1),
		wakeFlush:  make(chan struct{}, 1),
		closed:     make(chan struct{}),
		waiters:    map[uint64]*waiter{},
		owesBatch:  true, // the first batch ends the waits of the node's last life
	}
	o.calls.New = func() any { return &call{done: make(chan struct{}, 1)} }
	o.writers.wake, o.readers.wake = o.wakeWrites, o.wakeReads
	o.tidy = time.AfterFunc(tidyDelay, o.acknowledgeIfLarge)
	o.loops.Go(o.sendWrites)
	o.loops.Go(o.sendReads)
	return o
}

// Execute runs a request, and returns once it is answered or given up.
func (o *Origin) Execute(request api.Request) (api.Result, error) {
	c, _ := o.calls.Get().(*call)
	c.run.Commands, c.write = request.Commands, request.Write

	o.mu.Lock()
	o.writers.returned()
	o.readers.returned()
	switch {
	case o.refusal != nil:
		c.fail(o.refusal)
	case c.write || o.fenced:
		o.queueWrite(c)
	default:
		if o.reads = append(o.reads, c); len(o.reads) == 1 {
			wake(o.wakeReads)
		}
	}
	o.mu.Unlock()

	<-c.done
	result, err := c.result, c.err
	result.Pops = o.revocable(c.pops)
	*c = call{done: c.done}
	o.calls.Put(c)
	return result, err
}

// Attach sends all that waits, and all that comes, through s.
func (o *Origin) Attach(s Session) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.session, o.refusal = s, nil
	wake(o.wakeWrites)
	wake(o.wakeReads)
}

// Detach makes commands wait for the next session. The caller has made the
// current one's calls fail.
func (o *Origin) Detach() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.session = nil
}

// GiveUp stops waiting for a session; it does nothing if there is one. Whatever
// may have reached a leader fails with api.ErrUncertain. The rest, and all that
// comes before the next Attach, fails with refusal.
func (o *Origin) GiveUp(refusal error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.session != nil {
		return
	}
	o.refusal = refusal
	for _, c := range append(o.writes, o.reads...) {
		c.fail(refusal)
	}
	o.writes, o.reads = nil, nil
	o.abandonFlight()
	o.abandonWaiters()
	wake(o.wakeFlush)
}

// Refusal returns what new commands fail with at once, or nil.
func (o *Origin) Refusal() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.refusal
}

// Close fails all that is under way, and all that comes. It follows the last Detach.
func (o *Origin) Close() {
	o.GiveUp(api.ErrStopping)
	o.tidy.Stop()
	close(o.closed)
	o.loops.Wait()
}

func (c *call) fail(err error) {
	if c.waiter != nil {
		c.waiter.finish(nil, err)
		return
	}
	c.err = err
	c.done <- struct{}{}
}

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// await returns false once the Origin is closed.
func (o *Origin) await(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-o.closed:
		return false
	}
}

// batchBytes is where a batch stops taking runs. It leaves room for the rest
// of an entry, so that only a large run needs a second part.
const batchBytes = 448 << 10

// takeRuns moves calls from the front of a queue into a batch.
func takeRuns(queue *[]*call, taken []*call, payload []byte) ([]*call, []byte) {
	n := 0
	for _, c := range *queue {
		if n == batch.MaxRuns || n > 0 && len(payload)+len(c.run.Commands) > batchBytes {
			break
		}
		payload = batch.AppendRun(payload, c.run)
		n++
	}
	taken = append(taken, (*queue)[:n]...)
	*queue = append((*queue)[:0], (*queue)[n:]...)
	return taken, payload
}

// reuse empties a buffer, or drops it if one large batch has grown it.
func reuse(buffer []byte) []byte {
	if cap(buffer) > 2*batchBytes {
		return nil
	}
	return buffer[:0]
}
