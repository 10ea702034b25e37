package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// An operation is one request of a client in this program. These clients do
// what redis-benchmark cannot: several commands, or one that depends on a reply.
type operation func() error

// A clientMaker connects the nth client of a workload.
type clientMaker func(store target, w workload, nth int) operation

func (newClient clientMaker) connect(store target, w workload) []operation {
	operations := make([]operation, w.clients)
	for nth := range operations {
		operations[nth] = newClient(store, w, nth)
	}
	return operations
}

// clients drives a store with clients in this program. Connecting is not timed.
func clients(newClient clientMaker) driver {
	return func(store target, w workload) meter {
		operations := newClient.connect(store, w)
		return func(duration time.Duration) figure {
			began := time.Now()
			took := repeatDuring(store.run, operations, func() { time.Sleep(duration) })
			return rate(float64(len(took))/time.Since(began).Seconds(), took.p99Ms())
		}
	}
}

// latencies are sorted, and never empty.
type latencies []time.Duration

func (l latencies) p99Ms() float64   { return milliseconds(l[len(l)*99/100]) }
func (l latencies) worstMs() float64 { return milliseconds(l[len(l)-1]) }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// repeatDuring repeats all operations side by side, each at least once, until event returns.
func repeatDuring(run *session, operations []operation, event func()) latencies {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var group errgroup.Group
	took := make([]latencies, len(operations))
	for i, operate := range operations {
		group.Go(func() error {
			for {
				sent := time.Now()
				err := operate()
				took[i] = append(took[i], time.Since(sent))
				if err != nil || ctx.Err() != nil {
					return err
				}
			}
		})
	}
	event()
	stop()
	run.check(group.Wait())
	all := slices.Concat(took...)
	slices.Sort(all)
	return all
}
