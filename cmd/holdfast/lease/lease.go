// Package lease takes a Holdfast lock and keeps it, through whichever of
// several nodes answers.
//
// The cluster times a lease from when it applies a request, which is after the
// request was sent. So a Term, counted on this machine from the sending of the
// last renewal that succeeded, ends before the lease does, whatever delayed the
// request or its reply. The clocks need to agree on speed only, within a tenth.
//
// A Lease is for one goroutine at a time.
package lease

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"holdfast/server/client"
)

// Endless is a Config.Wait without a limit.
const Endless time.Duration = math.MaxInt64

const maxGrace = 10 * time.Second

// The ways to be without the lock, besides a NodeError that holds a refusal.
var (
	ErrBusy        = errors.New("it is held by another")
	ErrUnavailable = errors.New("no node serves")
	ErrNotHeld     = errors.New("the cluster no longer counts this token as a holder")
)

// A Config says which lock to take, and where.
type Config struct {
	Addrs   []string // at least one
	Client  client.Options
	Timeout time.Duration // for the first contact, the release, and any one request that does not wait

	Name, Owner string
	Permits     int
	TTL         time.Duration // counts in whole milliseconds
	Wait        time.Duration // zero takes the lock only if it is free
}

// A Term is how long work may rely on one renewal.
type Term struct {
	renewAt time.Time
	StopAt  time.Time // without a newer Term by now, the work must begin to stop
	EndAt   time.Time // and by now it must have ended
}

func newTerm(sentAt time.Time, ttl time.Duration) Term {
	end := sentAt.Add(ttl - ttl/10)
	return Term{renewAt: sentAt.Add(ttl / 4), StopAt: end.Add(-min(ttl/20*3, maxGrace)), EndAt: end}
}

// Grace is the time that work has for stopping.
func (t Term) Grace() time.Duration { return t.EndAt.Sub(t.StopAt) }

// Over reports whether StopAt has come.
func (t Term) Over() bool { return !time.Now().Before(t.StopAt) }

// A Lease is a lock that was granted.
type Lease struct {
	Token int64
	Term  Term // of the last renewal

	config Config
	nodes  *nodes
	hangUp context.CancelFunc // ends the requests for the lock that are still unanswered
}

// Renew waits until a renewal is due, and tries until one gives a new Term. It
// fails at the present one's StopAt, or sooner with ErrNotHeld or if ctx ends.
func (l *Lease) Renew(ctx context.Context) error {
	ctx, cancel := context.WithDeadline(ctx, l.Term.StopAt)
	defer cancel()
	pause(ctx, time.Until(l.Term.renewAt))
	if l.Term.Over() {
		return errors.New("this process was held up until it was too late to renew")
	}
	for {
		err := l.renewNow(ctx)
		if !isRefusal(err) {
			return err
		}
		// The nodes that did not refuse may be back in time.
		if pause(ctx, l.nodes.patience); ctx.Err() != nil {
			return err
		}
	}
}

func (l *Lease) renewNow(ctx context.Context) error {
	a, err := l.nodes.ask(ctx, "LOCK.RENEW", l.config.Name, strconv.FormatInt(l.Token, 10), milliseconds(l.config.TTL))
	if err != nil {
		return err
	}
	if a.reply.Int != 1 {
		return ErrNotHeld
	}
	l.Term = newTerm(a.sentAt, l.config.TTL)
	return nil
}

// Release gives the lock up, and closes the Lease. ErrNotHeld means that it had
// been lost before. After any other error the lease runs out by itself.
func (l *Lease) Release(ctx context.Context) error {
	defer l.Close()
	l.hangUp()
	ctx, cancel := context.WithTimeout(ctx, l.config.Timeout)
	defer cancel()
	return l.release(ctx, l.Token)
}

func (l *Lease) release(ctx context.Context, token int64) error {
	a, err := l.nodes.ask(ctx, "LOCK.RELEASE", l.config.Name, strconv.FormatInt(token, 10))
	if err == nil && a.reply.Int != 1 && a.copies == 1 { // else another copy may have done it
		return ErrNotHeld
	}
	return err
}

// Close hangs up, and leaves the lease to run out.
func (l *Lease) Close() {
	l.hangUp()
	l.nodes.close()
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
