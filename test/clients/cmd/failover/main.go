// Failover is an app that finds Holdfast through Sentinel, with go-redis's
// default options. The compose test runs it on the host and in a container.
//
//	failover LOCK SENTINEL...
//
// It takes the lock, and says where. After a line on its standard input, it
// requires that the lock is still its own, writes under it, and says where again.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"
)

const leaseMs = 600_000

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: failover LOCK SENTINEL...")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, lock string, sentinels []string) error {
	rdb := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "holdfast", SentinelAddrs: sentinels})
	defer rdb.Close()
	token, err := rdb.Do(ctx, "LOCK.ACQUIRE", lock, leaseMs).Int64()
	if err != nil {
		return fmt.Errorf("taking the lock: %w", err)
	}
	if err := report(ctx, rdb, "took"); err != nil {
		return err
	}

	if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err != nil {
		return fmt.Errorf("waiting for a line: %w", err)
	}
	if err := rdb.Do(ctx, "LOCK.GUARD", lock, token, "SET", lock, "done").Err(); err != nil {
		return fmt.Errorf("writing under the lock: %w", err)
	}
	return report(ctx, rdb, "still holds")
}

func report(ctx context.Context, rdb *redis.Client, what string) error {
	info := rdb.InfoMap(ctx, "raft")
	if err := info.Err(); err != nil {
		return fmt.Errorf("asking for the node's name: %w", err)
	}
	fmt.Printf("%s the lock through %s\n", what, info.Item("Raft", "raft_id"))
	return nil
}
