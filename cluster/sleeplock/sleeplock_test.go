package sleeplock_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/sleeplock"
)

func TestHoldersSleepAndAreServedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m sleeplock.Mutex
		var holders sync.WaitGroup
		const order = "wrrwr"
		began, grantedAt := time.Now(), make([]float64, len(order))
		for i, kind := range order {
			lock, unlock := m.Lock, m.Unlock
			if kind == 'r' {
				lock, unlock = m.RLock, m.RUnlock
			}
			holders.Go(func() {
				lock()
				defer unlock()
				grantedAt[i] = time.Since(began).Seconds()
				if m.TryLock() {
					t.Error("TryLock took a lock that is held")
				}
				time.Sleep(time.Second)
			})
			synctest.Wait()
		}
		holders.Wait()
		if want := []float64{0, 1, 1, 2, 3}; !slices.Equal(grantedAt, want) {
			t.Errorf("granted after %v seconds, want %v", grantedAt, want)
		}
		if !m.TryLock() {
			t.Error("TryLock refused a free lock")
		}
	})
}
