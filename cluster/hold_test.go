package cluster

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestHold(t *testing.T) {
	const limit = 5 * time.Second
	for name, test := range map[string]struct {
		meanwhile func(*hold) // after two seconds
		want      time.Duration
	}{
		"the node stays unready": {func(*hold) {}, limit},
		"it serves":              {(*hold).end, 2 * time.Second},
		"it enters a cluster":    {func(h *hold) { h.begin(limit) }, 2*time.Second + limit},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var n Node
				for range 2 { // a standby is held again when it joins
					began := time.Now()
					n.hold.begin(limit)
					time.AfterFunc(2*time.Second, func() { test.meanwhile(&n.hold) })
					<-n.Held()
					if got := time.Since(began); got != test.want || n.Held() != nil {
						t.Fatalf("held for %s, want %s; still held: %t", got, test.want, n.Held() != nil)
					}
				}
			})
		})
	}
}
