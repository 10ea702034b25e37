package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"holdfast/server/client"
)

const (
	// lockTTLMs is long enough for no lease to run out.
	lockTTLMs = "60000"
	// pollPause is short, so that a lock on Redis is seldom free for long.
	pollPause = time.Millisecond
)

// holdfastCycle takes a lock, waiting as long as it must, and releases it.
func holdfastCycle(ctx context.Context, conn *client.Conn, name string) error {
	token, err := conn.Do(ctx, "LOCK.ACQUIRE", name, lockTTLMs, "WAIT", "0", "ATTEMPT", rand.Text())
	if err != nil {
		return err
	}
	return releaseWith(ctx, conn, "LOCK.RELEASE", name, strconv.FormatInt(token.Int, 10))
}

func redisCycle(ctx context.Context, conn *client.Conn, name string) error {
	for owner := rand.Text(); ; time.Sleep(pollPause) {
		reply, err := conn.Do(ctx, "SET", name, owner, "NX", "PX", lockTTLMs)
		if err != nil {
			return err
		}
		if !reply.IsNull() {
			return releaseWith(ctx, conn, "DEL", name)
		}
	}
}

func releaseWith(ctx context.Context, conn *client.Conn, command ...string) error {
	reply, err := conn.Do(ctx, command...)
	if err == nil && reply.Int != 1 {
		return fmt.Errorf("%q = %s: the lock was not held", command, reply)
	}
	return err
}

// cycleLocks adds a round in which a request is one cycle. redis-benchmark
// cannot do that, since the release depends on the reply before it.
func (s *samples) cycleLocks(w workload, store target) {
	cycle := holdfastCycle
	if store.isRedis {
		cycle = redisCycle
	}
	conns := make([]*client.Conn, w.clients)
	for i := range conns {
		conn, err := client.Dial(context.Background(), store.addr, client.Options{})
		store.run.check(err)
		defer conn.Close()
		conns[i] = conn
	}

	latencies := make([]time.Duration, w.requests)
	var taken atomic.Int64
	clients, ctx := errgroup.WithContext(context.Background())
	began := time.Now()
	for i, conn := range conns {
		name := fmt.Sprint("lock:", i%w.locks)
		clients.Go(func() error {
			for n := taken.Add(1); n <= int64(w.requests); n = taken.Add(1) {
				sent := time.Now()
				if err := cycle(ctx, conn, name); err != nil {
					return err
				}
				latencies[n-1] = time.Since(sent)
			}
			return nil
		})
	}
	store.run.check(clients.Wait())
	s.perSecond = append(s.perSecond, float64(w.requests)/time.Since(began).Seconds())
	slices.Sort(latencies)
	s.p99Ms = append(s.p99Ms, latencies[len(latencies)*99/100].Seconds()*1000)
}
