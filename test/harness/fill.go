package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"holdfast/server/client"
)

// Fill has so many clients on each address add keys with values of that size,
// until each has been told OOM. It returns how many keys it has added.
func Fill(t T, addrs []string, clients, valueBytes int) (keys int64) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience)
	defer cancel()
	value, depth := strings.Repeat("v", valueBytes), min(max(100_000/valueBytes, 1), 1000)
	var named, added atomic.Int64
	var group errgroup.Group
	for i := range clients * len(addrs) {
		group.Go(func() error {
			conn, err := client.Dial(ctx, addrs[i%len(addrs)], client.Options{})
			if err != nil {
				return err
			}
			defer conn.Close()
			for full := false; !full; {
				for range depth {
					conn.Send("SET", fmt.Sprint("fill:", valueBytes, ":", named.Add(1)), value)
				}
				if err := conn.Flush(ctx); err != nil {
					return err
				}
				for range depth {
					_, err := conn.Receive(ctx)
					switch refusal, _ := errors.AsType[client.Error](err); {
					case err == nil:
						added.Add(1)
					case strings.HasPrefix(string(refusal), "OOM command not allowed"):
						full = true
					case refusal.Code() == "LOADING": // a follower fell so far behind that it was sent a snapshot
					default:
						return err
					}
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatalf("filling the cluster with values of %d bytes, after %d: %v", valueBytes, added.Load(), err)
	}
	return added.Load()
}
