package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
)

const (
	deliveryName    = "delivery to a waiting client"
	deliverySamples = 100
	// idlePause, and up to as much again, passes before each write. It lets a
	// waiter line up, and keeps the writes out of step with the leader's timers.
	idlePause = 10 * time.Millisecond
)

// A delivery is a way in which one client hears of another's write.
type delivery struct {
	name        string
	once, every []string // what the listener sends first, and before each write
	write       []string
}

var deliveries = []delivery{
	{name: "`RPUSH` to `BLPOP`", every: []string{"BLPOP", "queue", "0"}, write: []string{"RPUSH", "queue", "item"}},
	{name: "`PUBLISH` to a subscriber", once: []string{"SUBSCRIBE", "news"}, write: []string{"PUBLISH", "news", "item"}},
}

func compareDelivery(run *session, opts *options) {
	cluster, redis := harness.Start(run, 3), startRedis(run)
	count := opts.scaled(deliverySamples)
	fmt.Printf("\nMilliseconds from sending a write to an idle leader until another client has heard of it: the median of %d.\n\n", count)
	fmt.Println("| Delivery | Client on the leader | Client on a follower | Redis |")
	fmt.Println("|---|--:|--:|--:|")
	for _, d := range deliveries {
		leader, follower := nodeTarget(run, cluster.Leader()), nodeTarget(run, cluster.Followers()[0])
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", d.name,
			d.medianMs(leader, leader, count), d.medianMs(leader, follower, count), d.medianMs(redis, redis, count))
	}
}

func (d delivery) medianMs(from, to target, count int) float64 {
	ctx, run := context.Background(), from.run
	writer, err := client.Dial(ctx, from.addr, client.Options{})
	run.check(err)
	defer writer.Close()
	listener, err := client.Dial(ctx, to.addr, client.Options{})
	run.check(err)
	defer listener.Close()
	send := func(conn *client.Conn, command []string) {
		conn.Send(command...)
		run.check(conn.Flush(ctx))
	}
	receive := func(conn *client.Conn) {
		patience, cancel := context.WithTimeout(ctx, harness.Patience)
		defer cancel()
		_, err := conn.Receive(patience)
		run.check(err)
	}

	if d.once != nil {
		send(listener, d.once)
		receive(listener)
	}
	var ms []float64
	for range count {
		if d.every != nil {
			send(listener, d.every)
		}
		time.Sleep(idlePause + rand.N(idlePause)) //nolint:gosec // needs no secrecy
		sent := time.Now()
		send(writer, d.write)
		receive(listener)
		ms = append(ms, time.Since(sent).Seconds()*1000)
		receive(writer)
	}
	return median(ms)
}
