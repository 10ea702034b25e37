package clients

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"holdfast/test/harness"
)

func dialRueidis(t *testing.T, addr string) rueidis.Client {
	t.Helper()
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{addr}})
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func testRueidisCache(t *testing.T, c cluster) {
	ctx := t.Context()
	var clients []rueidis.Client
	for _, addr := range c.addrs {
		clients = append(clients, dialRueidis(t, addr))
	}
	for i, writer := range clients {
		value := strconv.Itoa(i)
		check(t, writer.Do(ctx, writer.B().Set().Key("rueidis:cached").Value(value).Build()).Error())
		for _, reader := range clients {
			// Only an invalidation ends an entry within the hour.
			harness.Eventually(t, "the cache to hold "+value, func() error {
				result := reader.DoCache(ctx, reader.B().Get().Key("rueidis:cached").Cache(), time.Hour)
				if got, err := result.ToString(); got != value || !result.IsCacheHit() {
					return errors.Join(fmt.Errorf("got %q", got), err)
				}
				return nil
			})
		}
	}
}

// This lock reads its keys in a script, and waits for their invalidation.
func testRueidisLock(t *testing.T, c cluster) {
	patience, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	c.contend(t, func(addr string) func() error {
		locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
			ClientOption: rueidis.ClientOption{InitAddress: []string{addr}},
			TryNextAfter: harness.Patience,     // the default of 20 ms would assert on the machine's speed
			KeyValidity:  2 * harness.Patience, // as would that of 5 s
		})
		check(t, err)
		t.Cleanup(locker.Close)
		client := locker.Client()
		return func() error {
			ctx, unlock, err := locker.WithContext(patience, "lock")
			if err != nil {
				return err
			}
			defer unlock()
			count, err := client.Do(ctx, client.B().Get().Key("rueidis:count").Build()).AsInt64()
			if err != nil && !rueidis.IsRedisNil(err) {
				return err
			}
			return client.Do(ctx, client.B().Set().Key("rueidis:count").Value(fmt.Sprint(count+1)).Build()).Error()
		}
	})
	c.expectAllTurns(t, "rueidis:count")
}
