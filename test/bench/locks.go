package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"time"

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

func lockName(nth, locks int) string { return fmt.Sprint("lock:", nth%locks) }

// cycleLocks has each client take and release one of so many locks.
func cycleLocks(locks int) driver {
	return clients(func(store target, _ workload, nth int) operation {
		conn, name, cycle := store.dial(), lockName(nth, locks), holdfastCycle
		if store.product == isRedis {
			cycle = redisCycle
		}
		return func() error { return cycle(context.Background(), conn, name) }
	})
}
