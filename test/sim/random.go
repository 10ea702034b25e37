package sim

import (
	"math/rand/v2"
	"sync"
	"time"
)

// A lockedRand is a random source for many goroutines.
type lockedRand struct {
	mu     sync.Mutex
	source rand.Source
}

func (r *lockedRand) uint64() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.source.Uint64()
}

func (r *lockedRand) between(least, most time.Duration) time.Duration {
	return least + time.Duration(r.uint64()%uint64(most-least+1))
}
