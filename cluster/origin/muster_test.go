package origin_test

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/api"
	"holdfast/core/wire"
	"holdfast/fsm"
)

const commitTime = 500 * time.Microsecond

// slowSession takes commitTime for each batch of writes or reads.
type slowSession struct {
	*rig
	mu sync.Mutex // for the machine
}

func (s *slowSession) Propose(number uint64, payload []byte) error {
	time.Sleep(commitTime)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index++
	entry := fsm.Entry{Op: fsm.OpPart, ElapsedUs: s.nowUs, Part: fsm.Part{Origin: self, Number: number, Last: true, Bytes: payload}}
	return s.machine.Apply(fsm.Position{Index: s.index}, entry.Encode())
}

func (s *slowSession) Read(runs []byte) ([]byte, error) {
	time.Sleep(commitTime)
	s.mu.Lock()
	defer s.mu.Unlock()
	return (&session{s.rig}).Read(runs)
}

func requestFor(name string) api.Request {
	return api.Request{Write: name != "GET", Commands: wire.AppendCommand(nil, wire.Command{Args: [][]byte{[]byte(name), []byte("k")}})}
}

// meanLatency runs a load of writes, and one of reads, and judges each in units of commitTime.
func meanLatency(t *testing.T, atMost float64, load func(call func(), clients *sync.WaitGroup)) {
	for _, name := range []string{"INCR", "GET"} {
		t.Run(name, func(t *testing.T) {
			test(t, func(r *rig) {
				r.origin.Attach(&slowSession{rig: r})
				request := requestFor(name)
				var calls, took atomic.Int64
				var clients sync.WaitGroup
				load(func() {
					began := time.Now()
					if _, err := r.origin.Execute(request); err != nil {
						r.Error(err)
					}
					calls.Add(1)
					took.Add(int64(time.Since(began)))
				}, &clients)
				clients.Wait()
				synctest.Wait()
				if mean := float64(took.Load()/calls.Load()) / float64(commitTime); mean > atMost {
					r.Fatalf("a call took %.2f commits, want %.2f at most", mean, atMost)
				}
			})
		})
	}
}

// Without a muster each call waits out another's commit, and takes nearly two.
func TestClientsThatSendAgainAtOnceShareACommit(t *testing.T) {
	for _, count := range []int{2, 20} {
		meanLatency(t, 1.3, func(call func(), clients *sync.WaitGroup) {
			for i := range count {
				clients.Go(func() {
					for range 300 {
						time.Sleep(time.Duration(20+3*i) * time.Microsecond)
						call()
					}
				})
			}
		})
	}
}

// Without a muster each call takes two commits at most.
func TestClientsThatMixReadsAndWritesAreNotSlowed(t *testing.T) {
	const calls = 200
	test(t, func(r *rig) {
		r.origin.Attach(&slowSession{rig: r})
		began := time.Now()
		var clients sync.WaitGroup
		for i := range uint64(50) {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(1, i))
				for range calls {
					time.Sleep(time.Duration(20+random.IntN(40)) * time.Microsecond)
					name := "GET"
					if random.IntN(10) == 0 {
						name = "INCR"
					}
					if _, err := r.origin.Execute(requestFor(name)); err != nil {
						r.Error(err)
					}
				}
			})
		}
		clients.Wait()
		if mean := float64(time.Since(began)/calls) / float64(commitTime); mean > 2.3 {
			r.Fatalf("a call took %.2f commits", mean)
		}
	})
}

func TestALoneClientIsNeverHeld(t *testing.T) {
	meanLatency(t, 1, func(call func(), _ *sync.WaitGroup) {
		for range 200 {
			call()
			time.Sleep(50 * time.Microsecond)
		}
	})
}

// Without a muster such a call waits for half a commit at most, on average, before its own.
func TestClientsThatComeAtTheirOwnPaceAreHardlyDelayed(t *testing.T) {
	for _, gap := range []time.Duration{commitTime / 5, commitTime, 2 * commitTime, 10 * commitTime} {
		meanLatency(t, 1.6, func(call func(), clients *sync.WaitGroup) {
			random := rand.New(rand.NewPCG(1, uint64(gap)))
			for range 5000 {
				time.Sleep(time.Duration(random.ExpFloat64() * float64(gap)))
				clients.Go(call)
			}
		})
	}
}

func TestACallGoesAfterAMusterWasCutShort(t *testing.T) {
	test(t, func(r *rig) {
		round := func() {
			for range 4 {
				r.start("INCR n")
			}
			r.commit()
		}
		for range 50 {
			round()
		}
		held := r.start("INCR held")
		if len(r.proposed) > 0 {
			r.Fatal("the batch did not wait for the other clients")
		}
		r.detach()
		r.origin.GiveUp(api.ErrTryAgain)
		held.is("TRYAGAIN")
		time.Sleep(time.Second)
		r.attach()
		r.do("INCR held").is("1")
	})
}
