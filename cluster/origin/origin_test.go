package origin_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/origin"
	"holdfast/core/reply"
	"holdfast/core/wire"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

var self = batch.Origin{Member: "a", Boot: 1}

// A rig joins an Origin to a real state machine, through sessions that pass
// batches on only when the test says so. It runs in a synctest bubble.
type rig struct {
	*testing.T
	origin   *origin.Origin
	machine  *fsm.Machine
	index    uint64
	nowUs    int64
	attached bool
	proposed chan fsm.Part
	reads    int
	fatal    error
}

func test(t *testing.T, scenario func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, index: 1, nowUs: 1e15, proposed: make(chan fsm.Part, 8)}
		r.origin = origin.New(func(err error) { r.fatal = err })
		defer func() { r.origin.Detach(); r.origin.Close() }()
		r.machine = fsm.New(r)
		r.machine.SetMembers(fsm.Position{Index: 1}, []string{self.Member})
		r.attach()
		r.commit()
		scenario(r)
	})
}

func (r *rig) Marked(uint64, *fsm.Snapshot) {}

func (r *rig) Receiver(batch.Origin) batch.Receiver {
	if !r.attached {
		return nil
	}
	return r.origin
}

type session struct{ *rig }

func (s *session) Propose(number uint64, payload []byte) error {
	s.proposed <- fsm.Part{Origin: self, Number: number, Last: true, Bytes: bytes.Clone(payload)}
	return nil
}

func (s *session) Read(runs []byte) ([]byte, error) {
	s.reads++
	results, _, err := new(fsm.Reader).Read(s.machine, runs, 0, 0)
	return results, err
}

func (r *rig) attach() {
	r.attached = true
	if err := r.machine.Replay(self, r.origin); err != nil {
		r.Fatal(err)
	}
	r.origin.Attach(&session{r})
	synctest.Wait()
}

func (r *rig) detach() {
	r.attached = false
	r.origin.Detach()
}

func (r *rig) apply(entry fsm.Entry) {
	r.index++
	entry.ElapsedUs = r.nowUs
	if err := r.machine.Apply(fsm.Position{Index: r.index}, entry.Encode()); err != nil {
		r.Fatal(err)
	}
	synctest.Wait()
}

// commit applies what has been proposed, and what follows from that, and
// returns how many entries that took.
func (r *rig) commit() (entries int) {
	for synctest.Wait(); len(r.proposed) > 0; entries++ {
		r.apply(fsm.Entry{Op: fsm.OpPart, Part: <-r.proposed})
	}
	return entries
}

type pending struct {
	rig    *rig
	result api.Result
	err    error
}

func (r *rig) start(line string) *pending {
	p := &pending{rig: r}
	request := api.Request{Commands: wire.AppendCommand(nil, wire.Command{Args: bytes.Fields([]byte(line))})}
	request.Write = !strings.HasPrefix(line, "GET") && !strings.HasPrefix(line, "LLEN")
	go func() { p.result, p.err = r.origin.Execute(request) }()
	synctest.Wait()
	return p
}

func (r *rig) do(line string) *pending {
	p := r.start(line)
	r.commit()
	return p
}

// is checks the last word of the reply, or the code of the error.
func (p *pending) is(want string) {
	p.rig.Helper()
	synctest.Wait()
	replies, err, got := p.result.Replies, p.err, "pending"
	if w := p.result.Waiter; w != nil {
		select {
		case <-w.Done():
			replies, err = w.Outcome()
		default:
			got = "waiting"
		}
	}
	for in := wire.NewReader(replies); in.More(); {
		if e := reply.Next(&in); e.Kind == reply.Int {
			got = fmt.Sprint(e.Int)
		} else if got = string(e.Text); got == "" {
			got = "nil"
		}
	}
	if err != nil {
		got, _, _ = strings.Cut(err.Error(), " ")
	}
	if got != want {
		p.rig.Fatalf("got %.80s, want %.80s", got, want)
	}
}

func TestWhatArrivesDuringACommitSharesTheNext(t *testing.T) {
	test(t, func(r *rig) {
		var calls []*pending
		for range 20 {
			calls = append(calls, r.start("INCR n"))
		}
		if entries := r.commit(); entries != 2 {
			r.Errorf("took %d entries", entries)
		}
		for i, call := range calls {
			call.is(fmt.Sprint(i + 1))
		}
	})
}

func TestAWriteSurvivesAChangeOfLeaderOnce(t *testing.T) {
	for name, oldLeader := range map[string]func(*rig){
		"lost it":            func(r *rig) { <-r.proposed },
		"committed it":       func(r *rig) { r.commit() },
		"left it in the log": func(*rig) {},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(r *rig) {
				write := r.start("INCR n")
				r.detach()
				oldLeader(r)
				write.is("pending")
				r.attach()
				r.commit()
				write.is("1")
				r.do("GET n").is("1")
			})
		})
	}
}

func TestGivingUpTellsWhatMayHaveApplied(t *testing.T) {
	test(t, func(r *rig) {
		sent, queued := r.start("INCR n"), r.start("INCR n")
		r.detach()
		read := r.start("GET n")
		r.origin.GiveUp(api.ErrTryAgain)
		sent.is("UNCERTAIN")
		queued.is("TRYAGAIN")
		read.is("TRYAGAIN")
		r.start("INCR n").is("TRYAGAIN")
		r.commit()
		r.attach()
		r.do("GET n").is("1")
	})
}

func TestAnUncertainWriteNeverAppliesAfterALaterRead(t *testing.T) {
	test(t, func(r *rig) {
		r.start("INCR n")
		late := <-r.proposed
		r.detach()
		r.origin.GiveUp(api.ErrTryAgain)
		r.attach()
		read := r.start("GET n")
		read.is("pending")
		r.commit()
		read.is("nil")
		r.apply(fsm.Entry{Op: fsm.OpPart, Part: late})
		r.start("GET n").is("nil")
		if r.reads != 1 {
			r.Errorf("%d reads skipped the log, want only the last", r.reads)
		}
	})
}

func TestAWaiterServedWhileDetachedGetsItsItem(t *testing.T) {
	test(t, func(r *rig) {
		pop := r.do("BLPOP q 0")
		r.start("LPUSH q x")
		r.detach()
		r.commit()
		pop.is("waiting")
		r.attach()
		pop.is("x")
	})
}

func TestAnEvictedWaiterLinesUpAgainForTheRestOfItsTime(t *testing.T) {
	test(t, func(r *rig) {
		brief, patient := r.do("BLPOP q 10"), r.do("BLPOP q 0")
		time.Sleep(6 * time.Second)
		r.nowUs += 6e6
		r.apply(fsm.Entry{Op: fsm.OpEvict, Member: self.Member})
		r.commit()
		brief.is("waiting")
		r.nowUs += 5e6
		r.do("LPUSH q x")
		brief.is("nil")
		patient.is("x")
	})
}

func TestAnEvictedReaderMissesNoEntry(t *testing.T) {
	test(t, func(r *rig) {
		read := r.do("XREAD BLOCK 0 STREAMS s $")
		add := r.start("XADD s 1 f v") // ahead of the reader's return
		r.apply(fsm.Entry{Op: fsm.OpEvict, Member: self.Member})
		r.commit()
		add.is("1-0")
		read.is("v")
	})
}

func TestAWaiterThatLeavesTakesNothing(t *testing.T) {
	evict := func(r *rig) { r.apply(fsm.Entry{Op: fsm.OpEvict, Member: self.Member}) }
	for name, c := range map[string]struct {
		leave func(*rig, api.Waiter)
		want  string
	}{
		"abandoned":             {func(_ *rig, w api.Waiter) { w.Abandon() }, "TRYAGAIN"},
		"interrupted":           {func(_ *rig, w api.Waiter) { w.Interrupt() }, "TRYAGAIN"},
		"on its way back":       {func(r *rig, w api.Waiter) { evict(r); w.Abandon() }, "TRYAGAIN"},
		"queued for its return": {func(r *rig, w api.Waiter) { r.start("INCR n"); evict(r); w.Abandon() }, "TRYAGAIN"},
		"without a majority":    {func(r *rig, _ api.Waiter) { r.detach(); r.origin.GiveUp(api.ErrTryAgain); r.attach() }, "UNCERTAIN"},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(r *rig) {
				pop := r.do("BLPOP q 0")
				c.leave(r, pop.result.Waiter)
				r.commit()
				pop.is(c.want)
				r.do("LPUSH q x")
				r.do("LLEN q").is("1")
			})
		})
	}
}

func TestAWaiterOfAnUncertainBatchIsWithdrawn(t *testing.T) {
	test(t, func(r *rig) {
		pop := r.start("BLPOP q 0")
		r.detach()
		r.commit()
		r.origin.GiveUp(api.ErrTryAgain)
		pop.is("UNCERTAIN")
		r.attach()
		r.do("LPUSH q x")
		r.do("LLEN q").is("1")
	})
}

func TestAnIdleNodeAcknowledgesOnlyLargeResults(t *testing.T) {
	test(t, func(r *rig) {
		r.do("SET k " + strings.Repeat("x", 1<<20))
		time.Sleep(time.Minute)
		if got := r.commit(); got != 0 {
			r.Errorf("a small reply was followed by %d entries, want none", got)
		}
		r.do("SET k v GET")
		time.Sleep(time.Minute)
		if got := r.commit(); got != 1 {
			r.Errorf("a large reply was followed by %d entries, want 1", got)
		}
	})
}

func TestResultsFromTheFutureAreFatal(t *testing.T) {
	test(t, func(r *rig) {
		if r.origin.Answered(99, nil); !errors.Is(r.fatal, origin.ErrForgetful) {
			r.Errorf("got %v", r.fatal)
		}
	})
}

func TestRepliesTooLargeForOneBatchComeInSeveral(t *testing.T) {
	test(t, func(r *rig) {
		large := strings.Repeat("x", 9<<20)
		r.do("SET k " + large)
		r.detach()
		var calls []*pending
		for range 3 {
			calls = append(calls, r.start("GET k"), r.start("SET k y NX GET"))
		}
		count := r.start("INCR n")
		r.attach()
		if entries := r.commit(); entries != 2 || r.reads != 2 {
			r.Errorf("took %d entries and %d batches of reads, want two of each", entries, r.reads)
		}
		for _, call := range calls {
			call.is(large)
		}
		count.is("1")
	})
}

func TestALockGrantedToAClientThatHasGoneIsReleased(t *testing.T) {
	test(t, func(r *rig) {
		r.do("LOCK.ACQUIRE job 60000").is("1")
		next := r.do("LOCK.ACQUIRE job 60000 WAIT 0")
		r.do("LOCK.RELEASE job 1")
		next.is("2")
		r.do("INCR n") // acknowledges the outcome
		next.result.Waiter.Abandon()
		r.commit()
		r.do("LOCK.ACQUIRE job 60000").is("3")
	})
}
