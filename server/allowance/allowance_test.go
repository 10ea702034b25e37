package allowance

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	mb       = 1 << 20
	patience = 2 * time.Second
)

func always() bool { return true }

// A client holds one share, which it gives up when it is evicted.
type client struct {
	*Account
	share   Share
	evicted atomic.Bool
	gone    chan struct{}
}

func newClient(t *testing.T, p *Pool, bytes int) *client {
	c := &client{gone: make(chan struct{})}
	c.Account = p.Open(func() bool { c.evicted.Store(true); close(c.gone); return true })
	c.share = c.Share()
	c.share.Set(bytes)
	go func() {
		select {
		case <-c.gone:
		case <-t.Context().Done():
		}
		c.share.Set(0)
	}()
	return c
}

// run gives the test a pool of 8 MiB, which must be empty at the end.
func run(t *testing.T, test func(*testing.T, *Pool)) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(8*mb, patience, func() int { return 0 })
		t.Cleanup(func() {
			if time.Sleep(patience); p.UsedBytes() != 0 || p.Contended() || len(p.debtors) > 0 {
				t.Errorf("%d bytes and %d debtors are left", p.UsedBytes(), len(p.debtors))
			}
		})
		test(t, p)
	})
}

func TestLargeNeedsLeaveRoomForModestOnes(t *testing.T) {
	run(t, func(t *testing.T, p *Pool) {
		newClient(t, p, 4*mb)
		newClient(t, p, 100*mb)
		share := p.Open(nil).Share()
		if share.Try(2*mb) || !share.Try(mb) {
			t.Error("only the modest need should be met")
		}
		share.Set(0)
	})
}

func TestOnlyAHoarderInTheWayIsEvicted(t *testing.T) {
	run(t, func(t *testing.T, p *Pool) {
		modest, served, busy, hoarder := newClient(t, p, mb/8), newClient(t, p, 3*mb/2), newClient(t, p, 2*mb), newClient(t, p, 100*mb)
		modest.BeginTransfer()
		transfer := func(d time.Duration) {
			for range d / time.Second {
				busy.BeginTransfer()
				hoarder.BeginTransfer()
				time.Sleep(time.Second)
				busy.EndTransfer(mb)
				hoarder.EndTransfer(mb)
			}
		}
		if transfer(5 * patience); hoarder.evicted.Load() {
			t.Fatal("evicted while nobody waited")
		}
		share, granted := p.Open(nil).Share(), make(chan bool)
		go func() { granted <- share.Await(50*mb, always) }()
		transfer(2 * patience)
		if !<-granted || !hoarder.evicted.Load() || modest.evicted.Load() || served.evicted.Load() || busy.evicted.Load() {
			t.Error("the hoarder alone should be evicted")
		}
		share.Set(0)
	})
}

func TestDebtsAreBounded(t *testing.T) {
	run(t, func(t *testing.T, p *Pool) {
		var clients []*client
		for range 50 {
			clients = append(clients, newClient(t, p, 3*mb))
			if synctest.Wait(); p.UsedBytes() > 16*mb+3*mb {
				t.Fatalf("%d bytes are held", p.UsedBytes())
			}
		}
		if !clients[2].evicted.Load() || clients[48].evicted.Load() {
			t.Error("the oldest debtors should go first")
		}
	})
}

func TestThoseWhoGrowInStepsAllFinish(t *testing.T) {
	run(t, func(t *testing.T, p *Pool) {
		const mostBytes = 20 * mb
		var clients sync.WaitGroup
		for seed := range uint64(100) {
			clients.Go(func() {
				share, random := p.Open(nil).Share(), rand.New(rand.NewPCG(seed, 0))
				for bytes, goal := 1024, random.IntN(mostBytes); bytes < goal; bytes *= 2 {
					if share.Await(bytes, always); p.UsedBytes() > 8*mb+mostBytes {
						t.Errorf("%d bytes are held", p.UsedBytes())
					}
					time.Sleep(time.Duration(random.IntN(1000)))
				}
				share.Set(0)
			})
		}
		clients.Wait()
	})
}

// A client that writes a whole pipeline first reads nothing until the server has taken all of it.
func TestWaitingForRoomIsNotHoarding(t *testing.T) {
	run(t, func(t *testing.T, p *Pool) {
		pipeliner, served := newClient(t, p, 3*mb), newClient(t, p, 100*mb)
		pipeliner.BeginTransfer()
		time.AfterFunc(5*patience, func() { close(served.gone) })
		more := pipeliner.Share()
		more.Await(3*mb, always)
		if more.Set(0); pipeliner.evicted.Load() {
			t.Error("evicted while the server kept it waiting")
		}
	})
}
