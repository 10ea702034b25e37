//go:build redis

package runbooks

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness"
)

const redisPassword = "s3cret/@ word"

// A store is a connection to Redis or Holdfast.
type store struct {
	t    *testing.T
	addr string
	conn *client.Conn
}

func storeOf(t *testing.T, node *harness.Node) store { return store{t, node.Addr, node.Dial()} }

// startRedis starts one that wants redisPassword. The arguments come first, where a file of settings must.
func startRedis(t *testing.T, args ...string) store {
	port := harness.Ports(t)
	harness.Spawn(t, "redis-server", exec.Command("redis-server", append(args, "--bind", "127.0.0.1", "--port", strconv.Itoa(port),
		"--requirepass", redisPassword, "--dir", t.TempDir(), "--save", "", "--loglevel", "warning")...))
	s := store{t: t, addr: harness.Loopback(port)}
	harness.Eventually(t, "redis-server to listen", func() (err error) {
		s.conn, err = client.Dial(t.Context(), s.addr, client.Options{Password: redisPassword})
		return err
	})
	t.Cleanup(func() { _ = s.conn.Close() })
	return s
}

func (s store) url() string { return "redis://:s3cret%2F%40%20word@" + s.addr }

func (s store) do(args ...string) client.Value {
	s.t.Helper()
	v, err := s.conn.Do(s.t.Context(), args...)
	if err != nil {
		s.t.Fatalf("%s: %.80q: %v", s.addr, args, err)
	}
	return v
}

// run takes a command a line.
func (s store) run(script string) {
	s.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		s.do(strings.Fields(line)...)
	}
}

func (s store) expect(command, want string) {
	s.t.Helper()
	if got := s.do(strings.Fields(command)...).String(); got != want {
		s.t.Errorf("%s: %s = %.200s, want %s", s.addr, command, got, want)
	}
}

// contents describes every key, by its database and name.
func (s store) contents() map[string]string {
	all := map[string]string{}
	for db := range 16 {
		s.do("SELECT", strconv.Itoa(db))
		for _, key := range s.do("KEYS", "*").Items {
			kind := s.do("TYPE", key.Text).Text
			all[fmt.Sprintf("%d %q", db, key.Text)] = fmt.Sprintln(kind, hours(s.do("PTTL", key.Text).Int), s.value(kind, key.Text))
		}
	}
	s.do("SELECT", "0")
	return all
}

// hours rounds a duration so that the test's own does not count.
func hours(ms int64) int64 {
	if ms < 0 {
		return ms
	}
	return (ms + 1_800_000) / 3_600_000
}

func (s store) value(kind, key string) string {
	var parts []string
	switch kind {
	case "string":
		return s.do("GET", key).Text
	case "list":
		return s.do("LRANGE", key, "0", "-1").String()
	case "stream":
		return s.stream(key)
	case "set":
		for _, member := range s.do("SMEMBERS", key).Items {
			parts = append(parts, member.String())
		}
	case "hash":
		for field, value := range s.do("HGETALL", key).Map() {
			parts = append(parts, client.Quote(field)+value.String())
		}
	case "zset":
		for member, text := range s.do("ZRANGE", key, "0", "-1", "WITHSCORES").Map() {
			score, _ := strconv.ParseFloat(text.Text, 64)
			parts = append(parts, fmt.Sprintf("%q %x", member, score))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

func (s store) stream(key string) string {
	var out strings.Builder
	about := s.do("XINFO", "STREAM", key).Map()
	fmt.Fprintln(&out, about["last-generated-id"], about["entries-added"], about["max-deleted-entry-id"], about["recorded-first-entry-id"])
	for _, group := range s.do("XINFO", "GROUPS", key).Items {
		name := group.Map()["name"].Text
		fmt.Fprintln(&out, group)
		for _, consumer := range s.do("XINFO", "CONSUMERS", key, name).Items {
			fmt.Fprintln(&out, consumer.Map()["name"], consumer.Map()["pending"])
		}
		for _, row := range s.do("XPENDING", key, name, "-", "+", "1000000").Items {
			fmt.Fprintln(&out, row.Items[0], row.Items[1], hours(row.Items[2].Int), row.Items[3])
		}
	}
	return out.String() + s.do("XRANGE", key, "-", "+").String()
}

func requireSame(t *testing.T, got, want map[string]string) {
	t.Helper()
	if names, wanted := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(names, wanted) {
		t.Fatalf("there are %d keys, want %d: %.2000s", len(names), len(wanted), fmt.Sprint(names))
	}
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("key %s is\n%.600s\nwant\n%.600s", name, got[name], want[name])
		}
	}
}

// expectRun runs holdfast, which must mention some things and never a password.
func expectRun(t *testing.T, args []string, status int, mentions ...string) {
	t.Helper()
	output, got := harness.Run(t, args...)
	if got != status || strings.Contains(output, "s3cret") ||
		slices.ContainsFunc(mentions, func(m string) bool { return !strings.Contains(output, m) }) {
		t.Errorf("%q exited with %d, want %d and %q:\n%.2000s", args, got, status, mentions, output)
	}
}
