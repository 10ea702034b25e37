package clients

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"holdfast/test/harness"
)

// The clients' node is killed twice: as the leader, and as a follower. Neither client sees an error.
func TestClientsKeepTheirLocksWhenTheirNodeIsKilled(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), harness.Start(t, 3, harness.WithSentinel)

	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "holdfast", SentinelAddrs: c.SentinelAddrs()})
	defer client.Close()
	locks := redsync.New(goredis.NewPool(client))
	mutex := locks.NewMutex("go:lock", redsync.WithExpiry(5*time.Minute))
	check(t, mutex.LockContext(ctx))
	pythonClient := start(t, nil, python, append([]string{"failover.py"}, c.SentinelAddrs()...)...)

	count := int64(0)
	carryOn := func() {
		t.Helper()
		count++
		_, err := fmt.Fprintln(pythonClient.Stdin)
		check(t, err)
		got, err := client.Incr(ctx, "go:count").Result()
		check(t, err)
		expect(t, "go-redis's count", got, count)
		check(t, succeeded(mutex.ExtendContext(ctx)))
		if locks.NewMutex("go:lock").TryLockContext(ctx) == nil {
			t.Fatal("the lock was taken twice")
		}
		pythonClient.AwaitOutput(fmt.Sprintln("count", count))
	}

	carryOn()
	for _, leads := range []bool{true, false} {
		victim := c.Named()
		heir := c.Except(victim)[0]
		if leads {
			heir = victim
		}
		heir.Do("RAFT", "TRANSFER", heir.ID)
		victim.Kill()
		carryOn()
		harness.StartAll(victim)
	}

	check(t, succeeded(mutex.UnlockContext(ctx)))
	check(t, pythonClient.Stdin.Close())
	finish(t, pythonClient)
	expect(t, "locks left", c.Nodes[0].Do("EXISTS", "go:lock", "python:lock").Int, 0)
}

func TestClientsThatAskForAReplicaGetAnotherNode(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, harness.WithSentinel)
	c.Nodes[0].Do("SET", "greeting", "hello")
	harness.Eventually(t, "two replicas to be listed", func() error {
		sentinel := redis.NewSentinelClient(&redis.Options{Addr: c.Nodes[0].SentinelAddr})
		defer sentinel.Close()
		replicas, err := sentinel.Replicas(t.Context(), "holdfast").Result()
		if len(replicas) != 2 || replicas[0]["flags"] != "slave" || replicas[1]["flags"] != "slave" {
			return fmt.Errorf("got %v, %w", replicas, err)
		}
		return nil
	})

	got := finish(t, start(t, nil, "ruby", append([]string{"roles.rb"}, c.SentinelAddrs()...)...))
	expect(t, "what redis-rb read", got, "master hello\nslave hello")

	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "holdfast", SentinelAddrs: c.SentinelAddrs(), ReplicaOnly: true})
	defer client.Close()
	greeting, err := client.Get(t.Context(), "greeting").Result()
	check(t, err)
	expect(t, "what go-redis read", greeting, "hello")
}

// The first Sentinel in the clients' list belongs to a node that never serves.
func TestClientsPassOverASentinelThatKnowsNoNode(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 1, harness.WithSentinel)
	standby := c.Add("--standby", "--cluster-secret", harness.Secret, harness.WithSentinel, harness.WithDefaultTimeout)
	standby.Start()
	harness.Eventually(t, "the standby to refuse commands", func() error {
		if _, err := standby.Try("GET", "k"); !strings.Contains(fmt.Sprint(err), "LOADING") {
			return fmt.Errorf("GET gave %w", err)
		}
		return nil
	})
	sentinels := []string{standby.SentinelAddr, c.Nodes[0].SentinelAddr}

	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "holdfast", SentinelAddrs: sentinels})
	defer client.Close()
	check(t, client.Incr(t.Context(), "go:count").Err())

	pythonClient := start(t, nil, python, append([]string{"failover.py"}, sentinels...)...)
	check(t, pythonClient.Stdin.Close())
	finish(t, pythonClient)
}
