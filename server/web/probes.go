package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"
)

// live says no more than that the process answers. A restart would cure
// nothing else: a node that meets a fault of its own exits.
func live(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

var errSlow = errors.New("the node did not answer a read in time")

// readiness runs one check at a time, since anyone may ask for one.
type readiness struct {
	node   Node
	checks singleflight.Group
}

func (p *readiness) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if err := p.check(); err != nil {
		http.Error(w, "not ready: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// check ends within the second that Kubernetes allows by default, unless the
// election timeout has been raised.
func (p *readiness) check() error {
	limit := max(750*time.Millisecond, 3*p.node.Status().ElectionTimeout)
	checked := p.checks.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		return nil, p.node.Ready(ctx)
	})
	select {
	case result := <-checked:
		return result.Err
	case <-time.After(limit + limit/5):
		return errSlow
	}
}
