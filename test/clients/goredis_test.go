package clients

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"holdfast/test/harness"
)

func goRedis(t *testing.T, options redis.Options) *redis.Client {
	options.ReadTimeout = harness.Patience // after the default, it would send a slow command again
	client := redis.NewClient(&options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// turns is how often each contender for a lock takes it.
const turns = 10

// contend has one goroutine for each node take its turns.
func (c cluster) contend(t *testing.T, contender func(addr string) (turn func() error)) {
	t.Helper()
	var all errgroup.Group
	for _, addr := range c.addrs {
		turn := contender(addr)
		all.Go(func() (err error) {
			for i := 0; i < turns && err == nil; i++ {
				err = turn()
			}
			return err
		})
	}
	check(t, all.Wait())
}

// expectAllTurns checks a counter that each turn has read, and written back one
// higher. Turns that overlap lose a count.
func (c cluster) expectAllTurns(t *testing.T, key string) {
	t.Helper()
	expect(t, "turns counted in "+key, c.get(t, key), strconv.Itoa(turns*len(c.addrs)))
}

func readCount(ctx context.Context, client redis.Cmdable, key string) (int, error) {
	count, err := client.Get(ctx, key).Int()
	if errors.Is(err, redis.Nil) {
		return 0, nil
	}
	return count, err
}

func testGoRedis(t *testing.T, c cluster) {
	ctx := t.Context()
	c.contend(t, func(addr string) func() error {
		client := goRedis(t, redis.Options{Addr: addr})
		increment := func(tx *redis.Tx) error {
			count, err := readCount(ctx, tx, "go:count")
			if err == nil {
				_, err = tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, "go:count", count+1, 0).Err() })
			}
			return err
		}
		return func() error {
			for {
				if err := client.Watch(ctx, increment, "go:count"); !errors.Is(err, redis.TxFailedErr) {
					return err
				}
			}
		}
	})
	c.expectAllTurns(t, "go:count")

	one, other := goRedis(t, redis.Options{Addr: c.addrs[1]}), goRedis(t, redis.Options{Addr: c.addrs[2]})
	news := one.Subscribe(ctx, "go:news")
	defer news.Close()
	_, err := news.Receive(ctx)
	check(t, err)
	script := redis.NewScript(`redis.call("ZADD", KEYS[1], 1.5, ARGV[1]); return redis.call("PUBLISH", "go:news", ARGV[1])`)
	check(t, script.Load(ctx, one).Err())
	check(t, script.EvalSha(ctx, other, []string{"go:scores"}, "ada").Err())
	message, err := news.ReceiveMessage(ctx)
	check(t, err)
	expect(t, "the message", message.Payload, "ada")
	expect(t, "the scores", fmt.Sprint(one.ZRangeWithScores(ctx, "go:scores", 0, -1).Val()), "[{1.5 ada}]")

	commands, err := one.Command(ctx).Result()
	check(t, err)
	expect(t, "the step between the keys of MSET", commands["mset"].StepCount, 2)
}

func testGoRedisCache(t *testing.T, c cluster) {
	ctx, writer := t.Context(), goRedis(t, redis.Options{Addr: c.addrs[2]})
	for _, addr := range c.addrs {
		reader := goRedis(t, redis.Options{Addr: addr, ClientSideCacheConfig: &redis.ClientSideCacheConfig{}})
		for _, value := range []string{"old", "new"} {
			check(t, writer.Set(ctx, "go:cached", value, 0).Err())
			harness.Eventually(t, "the cache to hold "+value, func() error {
				hits := reader.CSCStats().Hits
				if got, err := reader.Get(ctx, "go:cached").Result(); got != value || reader.CSCStats().Hits == hits {
					return errors.Join(fmt.Errorf("got %q after %+v", got, reader.CSCStats()), err)
				}
				return nil
			})
		}
	}
}

// A dyingConn ends once, between an INCR's taking effect and its reply, as when a node dies.
type dyingConn struct {
	net.Conn
	died  *atomic.Bool
	dying bool
}

func (c *dyingConn) Write(p []byte) (int, error) {
	c.dying = bytes.Contains(p, []byte("INCR")) && c.died.CompareAndSwap(false, true)
	return c.Conn.Write(p)
}

func (c *dyingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.dying {
		_ = c.Close() // or a further read would wait for its time-out
		return 0, io.EOF
	}
	return n, err
}

// The manual warns of this.
func testGoRedisResends(t *testing.T, c cluster) {
	for _, test := range []struct {
		command []any
		want    int64
	}{
		{[]any{"INCR", "go:plain"}, 2},
		{[]any{"ONCE", rand.Text(), "INCR", "go:once"}, 1},
	} {
		var died atomic.Bool
		client := goRedis(t, redis.Options{Dialer: func(ctx context.Context, network, _ string) (net.Conn, error) {
			addr := c.addrs[1]
			if died.Load() {
				addr = c.addrs[2]
			}
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return &dyingConn{Conn: conn, died: &died}, err
		}, Addr: c.addrs[1]})
		count, err := client.Do(t.Context(), test.command...).Int64()
		check(t, err)
		expect(t, "the connection died", died.Load(), true)
		expect(t, fmt.Sprint(test.command), count, test.want)
	}
}

func testRedsync(t *testing.T, c cluster) {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	c.contend(t, func(addr string) func() error {
		client := goRedis(t, redis.Options{Addr: addr})
		// The lock is not fair, so on a slow machine the others' turns can outlast the default of 32 tries.
		// Each call gets a twentieth of the expiry, which by default is 400 ms.
		mutex := redsync.New(goredis.NewPool(client)).NewMutex("redsync:lock", redsync.WithTries(math.MaxInt), redsync.WithExpiry(20*harness.Patience))
		return func() error {
			if err := mutex.LockContext(ctx); err != nil {
				return err
			}
			count, err := readCount(ctx, client, "redsync:count")
			err = errors.Join(err, client.Set(ctx, "redsync:count", count+1, 0).Err())
			return errors.Join(err, succeeded(mutex.ExtendContext(ctx)), succeeded(mutex.UnlockContext(ctx)))
		}
	})
	c.expectAllTurns(t, "redsync:count")
}

func succeeded(ok bool, err error) error {
	if !ok && err == nil {
		return errors.New("the lock is no longer held")
	}
	return err
}
