package main

import (
	"context"
	"math/rand/v2"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
)

const (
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

var deliveryTable = table{
	name:    "delivery",
	labels:  []string{"Delivery"},
	figures: []string{"Client on the leader", "Client on a follower", "Redis"},
	trials:  trialsOf(deliveries),
}

var deliveries = []delivery{
	{name: "`RPUSH` to `BLPOP`", every: []string{"BLPOP", "queue", "0"}, write: []string{"RPUSH", "queue", "item"}},
	{name: "`PUBLISH` to a subscriber", once: []string{"SUBSCRIBE", "news"}, write: []string{"PUBLISH", "news", "item"}},
}

func (d delivery) trial() trial {
	return trial{d.name, func(run *session, report func(row)) {
		cluster, redis := harness.Start(run, 3), startRedis(run)
		leader, follower := nodeTarget(run, cluster.Leader()), nodeTarget(run, cluster.Followers()[0])
		report(textRow{d.name, number(d.medianMs(leader, leader)), number(d.medianMs(leader, follower)), number(d.medianMs(redis, redis))})
	}}
}

func (d delivery) medianMs(from, to target) float64 {
	ctx, run := context.Background(), from.run
	writer, listener := from.dial(), to.dial()
	defer listener.Close() // or it would hear the next measurement too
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
	for range run.scaled(deliverySamples) {
		if d.every != nil {
			send(listener, d.every)
		}
		time.Sleep(idlePause + rand.N(idlePause))
		sent := time.Now()
		send(writer, d.write)
		receive(listener)
		ms = append(ms, milliseconds(time.Since(sent)))
		receive(writer)
	}
	return median(ms)
}
