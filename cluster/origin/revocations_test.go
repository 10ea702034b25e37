package origin_test

import (
	"testing"
	"testing/synctest"

	"holdfast/cluster/api"
	"holdfast/fsm"
)

func (r *rig) commitOne() { r.apply(fsm.Entry{Op: fsm.OpPart, Part: <-r.proposed}) }

// giveUp ends the session, lets the old leader do something, and finds a new one too late.
func (r *rig) giveUp(oldLeader func()) {
	synctest.Wait()
	r.detach()
	oldLeader()
	r.origin.GiveUp(api.ErrTryAgain)
	r.attach()
}

func TestAnElementThatNoClientGotGoesBackOnce(t *testing.T) {
	served := func(r *rig) api.Waiter {
		pop := r.do("BLPOP q 0")
		r.do("RPUSH q x")
		pop.is("x")
		return pop.result.Waiter
	}
	for name, lose := range map[string]func(*rig){
		"abandoned before the outcome": func(r *rig) {
			pop := r.do("BLPOP q 0")
			r.start("RPUSH q x")
			pop.result.Waiter.Abandon()
			r.commitOne()
		},
		"abandoned after the outcome": func(r *rig) { served(r).Abandon() },
		"abandoned twice":             func(r *rig) { w := served(r); w.Abandon(); w.Abandon() },
		"abandoned after the acknowledgement": func(r *rig) {
			w := served(r)
			r.do("INCR n")
			w.Abandon()
		},
		"served at once": func(r *rig) {
			r.do("RPUSH q x")
			r.do("BLPOP q 0").result.Pops[0].PutBack()
		},
		"served on its way back into the line": func(r *rig) {
			pop := r.do("BLPOP q 0")
			r.start("RPUSH q x")
			r.apply(fsm.Entry{Op: fsm.OpEvict, Member: self.Member})
			r.commitOne()
			pop.result.Waiter.Abandon()
			r.commitOne()
		},
		"given up while it waited": func(r *rig) {
			pop := r.do("BLPOP q 0")
			r.start("RPUSH q x")
			r.giveUp(func() { r.commit() })
			pop.is("UNCERTAIN")
		},
		"given up with its batch": func(r *rig) {
			r.do("RPUSH q x")
			pop := r.start("BLPOP q 0")
			r.giveUp(func() { r.commit() })
			pop.is("UNCERTAIN")
		},
		"given up with a batch that applies late": func(r *rig) {
			r.do("RPUSH q x")
			r.start("BLPOP q 0")
			r.giveUp(func() {})
			r.commitOne()
		},
	} {
		for fate, next := range map[string]func(*rig){
			"answered":          func(*rig) {},
			"sent again":        func(r *rig) { synctest.Wait(); r.detach(); r.commit(); r.attach() },
			"applied, given up": func(r *rig) { r.giveUp(func() { r.commit() }) },
			"lost, given up":    func(r *rig) { r.giveUp(func() { <-r.proposed }) },
		} {
			t.Run(name+"/"+fate, func(t *testing.T) {
				test(t, func(r *rig) {
					lose(r)
					next(r)
					r.commit()
					r.do("LLEN q").is("1")
				})
			})
		}
	}
}

func TestADeliveredElementStaysOutWhenItsNeighboursAreGivenUp(t *testing.T) {
	test(t, func(r *rig) {
		r.do("RPUSH q x")
		r.do("BLPOP q 0").is("x")
		r.start("INCR n")
		r.giveUp(func() { <-r.proposed })
		r.do("LLEN q").is("0")
	})
}

func TestFlushWaitsForWhatClientsLeftBehind(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"until it is committed":   func(r *rig) { r.commit() },
		"while there is a leader": func(r *rig) { r.detach(); r.origin.GiveUp(api.ErrTryAgain) },
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(r *rig) {
				r.do("RPUSH q x")
				r.do("BLPOP q 0").result.Pops[0].PutBack()
				flushed := make(chan struct{}, 1)
				go func() { r.origin.Flush(r.Context()); flushed <- struct{}{} }()
				if synctest.Wait(); len(flushed) > 0 {
					r.Fatal("Flush did not wait")
				}
				end(r)
				<-flushed
			})
		})
	}
}
