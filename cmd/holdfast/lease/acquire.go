package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	// leaveLimit bounds the tidying after a failure, for which someone is waiting.
	leaveLimit = 3 * time.Second
	// maxMisses is how often a grant's first renewal may come too late. A stall
	// explains a few; more mean that the lease is shorter than a round trip.
	maxMisses = 5
)

var errTooShort = errors.New("the lease ran out before it could be renewed: give it a longer TTL")

// Acquire waits for the lock, and returns it with a Term that has just begun.
// Once a node has served, it outlasts outages for as long as it may wait. If
// it fails, or ctx ends, it leaves the line and gives back a grant that crossed
// its leaving.
func Acquire(ctx context.Context, config Config) (*Lease, error) {
	config.TTL = config.TTL.Truncate(time.Millisecond)
	// A node takes back a grant whose client hangs up, so requests stay open
	// until the lock is no longer wanted.
	open, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	c := contender{
		Lease: &Lease{config: config, nodes: newNodes(config), hangUp: hangUp},
		open:  open, answers: make(chan answer), attempt: rand.Text(), since: time.Now(),
	}
	if err := c.acquire(ctx); err != nil {
		c.leave(context.WithoutCancel(ctx))
		c.Close()
		return nil, err
	}
	return c.Lease, nil
}

// A contender is a Lease in the making. All its requests carry one ATTEMPT, so
// they share one place in line and one grant.
type contender struct {
	*Lease
	attempt string
	since   time.Time
	open    context.Context // of the requests
	answers chan answer

	unanswered int   // requests under way
	inDoubt    bool  // one of them failed, and may have applied
	waitingOn  *node // has the newest request; nil once that is answered
	sentAt     time.Time
	misses     int
}

func (c *contender) acquire(ctx context.Context) error {
	first, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	serving, err := c.probe(first)
	if err != nil {
		return err
	}
	// The cluster ends the wait. This limit is for when it cannot.
	if left := c.waitLeft(); left < Endless-c.config.Timeout {
		ctx, cancel = context.WithTimeout(ctx, left+c.config.Timeout)
		defer cancel()
	}
	for {
		if serving != c.waitingOn {
			c.send(serving)
		}
		select {
		case a := <-c.answers:
			if held, err := c.consider(ctx, a); held || err != nil {
				return err
			}
		case <-time.After(probeInterval):
		case <-ctx.Done():
			return fmt.Errorf("%w (%s: no answer)", ErrUnavailable, serving.addr)
		}
		if serving, err = c.probe(ctx); err != nil {
			return err
		}
	}
}

// probe finds a node that reaches a leader. A waiting connection is silent, and
// so is one to a node that froze or was cut off: a read tells them apart.
func (c *contender) probe(ctx context.Context) (*node, error) {
	a, err := c.nodes.ask(ctx, "LOCK.INFO", c.config.Name)
	return a.from, err
}

func (c *contender) waitLeft() time.Duration {
	if c.config.Wait == Endless {
		return Endless
	}
	return max(0, c.config.Wait-time.Since(c.since))
}

func (c *contender) request(ttl, wait time.Duration) []string {
	command := []string{
		"LOCK.ACQUIRE", c.config.Name, milliseconds(ttl),
		"OWNER", c.config.Owner, "ATTEMPT", c.attempt, "PERMITS", strconv.Itoa(c.config.Permits),
	}
	switch {
	case c.config.Wait == 0:
		return command
	case wait == Endless:
		return append(command, "WAIT", "0")
	}
	return append(command, "WAIT", strconv.FormatInt(wait.Milliseconds()+1, 10))
}

func (c *contender) send(to *node) {
	c.unanswered++
	c.waitingOn, c.sentAt = to, time.Now()
	command := c.request(c.config.TTL, c.waitLeft())
	go func() { deliver(c.open, to.do(c.open, command), c.answers) }()
}

// consider acts on the answer to a request. With neither the lock nor an error,
// the wait goes on.
func (c *contender) consider(ctx context.Context, a answer) (held bool, err error) {
	c.unanswered--
	newest := a.from == c.waitingOn && !a.sentAt.Before(c.sentAt)
	if newest {
		c.waitingOn = nil
	}
	switch {
	case a.err == nil && !a.reply.IsNull():
		return c.confirm(ctx, a.reply.Int)
	case newest && isRefusal(a.err):
		return false, a.err
	case newest && a.err == nil && c.waitLeft() == 0:
		return false, ErrBusy
	case a.err != nil:
		// Only a repeated failure pauses: the place in line may not last.
		if c.inDoubt {
			pause(ctx, retryPause)
		}
		c.inDoubt = true
	}
	return false, nil // if nil came early, a delayed request took this one's place
}

// confirm renews a grant, since nobody here knows when its lease began.
func (c *contender) confirm(ctx context.Context, token int64) (held bool, err error) {
	c.Token = token
	err = c.renewNow(ctx)
	switch {
	case err == nil && !c.Term.Over():
		return true, nil
	case err != nil && !errors.Is(err, ErrNotHeld):
		return false, err
	}
	// Asking again gives this token if it still holds, and else lines up anew.
	if c.misses++; c.misses == maxMisses {
		return false, errTooShort
	}
	return false, nil
}

// leave does what it can. What it misses lasts for one lease.
func (c *contender) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, min(leaveLimit, c.config.Timeout))
	defer cancel()
	giveBack := func(a answer) {
		if a.reply.Int != 0 {
			_ = c.release(ctx, a.reply.Int)
		}
	}
	if c.Token != 0 {
		_ = c.release(ctx, c.Token)
	}
	if c.unanswered > 0 || c.inDoubt {
		// This takes over the place and times out, or else tells the token. Should
		// a late copy of it be granted, that lapses at once.
		a, _ := c.nodes.ask(ctx, c.request(time.Millisecond, 0)...)
		giveBack(a)
	}
	for ; c.unanswered > 0; c.unanswered-- {
		select {
		case a := <-c.answers:
			giveBack(a)
		case <-time.After(maxPatience):
			return
		}
	}
}
