package main

import (
	"context"
	"math/rand/v2"
	"strings"

	"holdfast/server/client"
)

// inTurn makes clients whose request is these round trips, one after another.
// Within a trip, ";" parts commands that are sent together.
func inTurn(trips ...string) clientMaker {
	return func(store target, w workload, _ int) operation {
		conn := store.dial()
		return func() error {
			for _, trip := range trips {
				if err := roundTrip(conn, trip, w.keys); err != nil {
					return err
				}
			}
			return nil
		}
	}
}

// mixed makes clients whose request is a SET with that probability, and else a GET.
func mixed(writes float64) clientMaker {
	return func(store target, w workload, _ int) operation {
		conn := store.dial()
		return func() error {
			if rand.Float64() < writes {
				return roundTrip(conn, set, w.keys)
			}
			return roundTrip(conn, get, w.keys)
		}
	}
}

func roundTrip(conn *client.Conn, trip string, keys int) error {
	commands := strings.Split(strings.ReplaceAll(trip, randomNumber, padded(rand.IntN(keys))), ";")
	for _, command := range commands {
		conn.Send(strings.Fields(command)...)
	}
	return awaitReplies(conn, len(commands))
}

// fanOut makes clients whose request is a message to so many subscribers, and ends when all have it.
func fanOut(subscribers int) clientMaker {
	return func(store target, _ workload, nth int) operation {
		ctx, channel := context.Background(), key(nth)
		publisher, listeners := store.dial(), make([]*client.Conn, subscribers)
		for i := range listeners {
			listeners[i] = store.dial()
			_, err := listeners[i].Do(ctx, "SUBSCRIBE", channel)
			store.run.check(err)
		}
		return func() error {
			_, err := publisher.Do(ctx, "PUBLISH", channel, value)
			for i := 0; i < subscribers && err == nil; i++ {
				_, err = listeners[i].Receive(ctx)
			}
			return err
		}
	}
}
