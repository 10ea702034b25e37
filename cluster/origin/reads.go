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

		results, err := session.Read(runs)
		runs = reuse(runs)
		if err != nil {
			failed = session
			o.retryReads(calls)
			continue
		}
		o.mu.Lock()
		o.readers.judge(len(calls), len(o.reads))
		o.readers.answered(len(calls), time.Now())
		o.mu.Unlock()
		if postponed := o.answer(calls, results, 0); len(postponed) > 0 { // needs no lock, since a read never waits
			o.retryReads(postponed)
		}
	}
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
