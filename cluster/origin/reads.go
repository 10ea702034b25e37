package origin

import (
	"slices"
	"time"
)

func (o *Origin) sendReads() {
	var calls []*call
	var runs []byte
	var failed Session // is not tried again
	for o.await(o.wakeReads) {
		o.mu.Lock()
		session := o.session
		if session == nil || session == failed || len(o.reads) == 0 || !o.readers.lets(time.Now()) {
			o.mu.Unlock()
			continue
		}
		calls, runs = takeRuns(&o.reads, calls[:0], runs)
		if len(o.reads) > 0 {
			wake(o.wakeReads)
		}
		o.mu.Unlock()

		began := time.Now()
		results, err := session.Read(runs)
		runs = reuse(runs)
		if err != nil {
			failed = session
			o.retryReads(calls)
			continue
		}
		o.expectReaders(len(calls), began)
		if postponed := o.answer(calls, results, 0); len(postponed) > 0 { // needs no lock, since a read never waits
			o.retryReads(postponed)
		}
	}
}

// turnaround is roughly what a node and its client spend on a reply and the next request.
const turnaround = 15 * time.Microsecond

// expectReaders prepares the next muster. Where the clients need longer to come
// back than their reads took, it waits for half, whose trip then hides behind the rest.
func (o *Origin) expectReaders(answered int, began time.Time) {
	now := time.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	if now.Sub(began) < time.Duration(answered)*turnaround {
		answered /= 2
	} else {
		o.readers.judge(answered, len(o.reads))
	}
	o.readers.answered(answered, now)
}

func (o *Origin) retryReads(calls []*call) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.refusal == nil {
		o.reads = slices.Insert(o.reads, 0, calls...)
		wake(o.wakeReads)
		return
	}
	for _, c := range calls {
		c.fail(o.refusal)
	}
}
