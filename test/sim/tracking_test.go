package sim_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"holdfast/cluster/api"
	"holdfast/server/client"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

// A cachingClient keeps what it reads until it is told otherwise, as a library would.
type cachingClient struct {
	conn   *client.Conn
	mode   string
	cached map[string]string
}

func dialCaching(t testing.TB, node *sim.Node, mode string) *cachingClient {
	t.Helper()
	c := &cachingClient{conn: node.Dial(), mode: mode, cached: map[string]string{}}
	if _, err := c.do(t.Context(), []string{"HELLO", "3"}, []string{"CLIENT", "TRACKING", "ON", mode}); err != nil {
		t.Fatal(err)
	}
	return c
}

// do sends a pipeline, obeys the invalidations that come before its last reply, and returns that.
func (c *cachingClient) do(ctx context.Context, commands ...[]string) (last client.Value, err error) {
	ctx, cancel := context.WithTimeout(ctx, sim.Patience)
	defer cancel()
	for _, command := range commands {
		c.conn.Send(command...)
	}
	err = c.conn.Flush(ctx)
	for owed := len(commands); owed > 0 && err == nil; {
		switch last, err = c.conn.Receive(ctx); {
		case last.Kind != client.KindPush:
			owed--
		case last.Items[1].IsNull():
			clear(c.cached)
		default:
			delete(c.cached, last.Items[1].Items[0].Text)
		}
	}
	return last, err
}

func (c *cachingClient) read(ctx context.Context, key string) error {
	commands := [][]string{{"GET", key}}
	if c.mode == "OPTIN" { // as rueidis does
		commands = [][]string{{"CLIENT", "CACHING", "YES"}, {"MULTI"}, {"PTTL", key}, {"GET", key}, {"EXEC"}}
	}
	value, err := c.do(ctx, commands...)
	if len(value.Items) == 2 {
		value = value.Items[1]
	}
	c.cached[key] = value.Text
	return err
}

// catchUp hears all invalidations so far, which come before the reply to a write of its own.
func (c *cachingClient) catchUp(ctx context.Context) error {
	_, err := c.do(ctx, []string{"INCR", "barrier"})
	return err
}

func randomChange(random *rand.Rand, key, other string) []string {
	value := strconv.Itoa(random.Int())
	switch n := random.IntN(100); {
	case n < 1:
		return []string{"FLUSHALL"}
	case n < 2:
		return []string{"SWAPDB", "0", "1"}
	case n < 15:
		return []string{"DEL", key}
	case n < 30:
		return []string{"SET", key, value, "PX", strconv.Itoa(1 + random.IntN(5))}
	case n < 40:
		return []string{"MSET", key, value, other, value}
	case n < 50:
		return []string{"APPEND", key, "x"}
	default:
		return []string{"SET", key, value}
	}
}

// Each round is a short race of reads and writes through all nodes. After it, no
// cache may hold what the cluster does not.
func TestNoCacheStaysStale(t *testing.T) {
	const seed, rounds, steps = 1, 60, 3

	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		keys := []string{"a", "b", "c", "d", "e", "f"}
		var caches []*cachingClient
		var writers []*client.Conn
		for _, node := range c.Nodes {
			writers = append(writers, node.Dial())
			for _, mode := range []string{"OPTOUT", "OPTIN", "BCAST"} {
				caches = append(caches, dialCaching(c, node, mode))
			}
		}
		compared := 0
		for round := range uint64(rounds) {
			var race errgroup.Group
			contend := func(stream int, step func(random *rand.Rand, key string) error) {
				random := rand.New(rand.NewPCG(seed+round, uint64(stream)))
				race.Go(func() (err error) {
					for i := 0; i < steps && err == nil; i++ {
						err = step(random, keys[random.IntN(len(keys))])
					}
					return err
				})
			}
			for i, cache := range caches {
				contend(i, func(_ *rand.Rand, key string) error { return cache.read(c.Context(), key) })
			}
			for i, writer := range writers {
				contend(len(caches)+i, func(random *rand.Rand, key string) error {
					_, err := writer.Do(c.Context(), randomChange(random, key, keys[random.IntN(len(keys))])...)
					return err
				})
			}
			if round%30 == 15 {
				c.Nodes[0].Do("RAFT", "TRANSFER")
			}
			if err := race.Wait(); err != nil {
				c.Fatalf("round %d: %v", round, err)
			}

			truth := c.Nodes[0].Do(append([]string{"MGET"}, keys...)...).Items
			for _, cache := range caches {
				race.Go(func() error { return cache.catchUp(c.Context()) })
			}
			if err := race.Wait(); err != nil {
				c.Fatalf("round %d: %v", round, err)
			}
			for n, cache := range caches {
				for i, key := range keys {
					if value, held := cache.cached[key]; held {
						if compared++; value != truth[i].Text {
							c.Fatalf("round %d: the %s cache on n%d holds %s = %q, but it is %s", round, cache.mode, n/3+1, key, value, truth[i])
						}
					}
				}
			}
		}
		if compared < rounds {
			c.Errorf("only %d values stayed in the caches", compared)
		}
		c.CheckDigests()
	})
}

func TestACacheIsDisconnectedWhenItMayMissAChange(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		expectDropped := func(cache *cachingClient) {
			c.Helper()
			var err error
			for err == nil { // invalidations may come first
				_, err = nodetest.Receive(c, cache.conn)
			}
			if !errors.Is(err, io.EOF) {
				c.Fatalf("got %v; want the connection closed", err)
			}
		}

		absent := c.Followers()[0]
		cache := dialCaching(c, absent, "OPTOUT")
		c.Cut(absent)
		compactLogs(c, c.Others(absent)...)
		compactLogs(c, c.Others(absent)...)
		c.Heal()
		expectDropped(cache)
		c.CheckDigests()
		expectInstalledSnapshot(c, absent)

		absent.AwaitServing()
		cache = dialCaching(c, absent, "OPTOUT")
		c.KillAll(c.Others(absent)...)
		expectDropped(cache)
		if got := absent.InfoInt("clients", "tracking_clients"); got != 0 {
			c.Errorf("%d clients still track", got)
		}
		if _, err := absent.Try("CLIENT", "TRACKING", "ON"); fmt.Sprint(err) != api.ErrTryAgain.Error() {
			c.Errorf("CLIENT TRACKING ON without a leader: %v", err)
		}
	})
}
