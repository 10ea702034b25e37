//go:build redis

package runbooks

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"holdfast/cmd/holdfast/migrate"
	"holdfast/test/harness"
)

const (
	mib = 1 << 20

	// cache is 8 MB of keys that any policy may evict.
	cache = `for i = 1, 2000 do redis.call('SET', i, string.rep('x', 4000), 'EX', 36000) end `
	// readerRights are those that docs/migration.md asks for.
	readerRights = "ACL SETUSER reader reset on >s3cret ~* +@read +@connection +@transaction +info +time"
)

func (s store) info(field string) string {
	s.t.Helper()
	_, rest, _ := strings.Cut(s.do("INFO").Text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// refill lifts the limit, and replaces the keys with those of a script.
func (s store) refill(script string) {
	s.t.Helper()
	s.run("CONFIG SET maxmemory 0\nFLUSHALL\nCONFIG RESETSTAT")
	s.do("EVAL", script, "0")
}

// limit sets maxmemory so that freeBytes are left.
func (s store) limit(policy string, freeBytes int) {
	s.t.Helper()
	used, _ := strconv.Atoi(s.info("used_memory"))
	s.do("CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", strconv.Itoa(used+freeBytes))
}

func (s store) expectNoEvictions() {
	s.t.Helper()
	if evicted := s.info("evicted_keys"); evicted != "0" {
		s.t.Errorf("%s has evicted %s keys", s.addr, evicted)
	}
}

func (s store) readerURL() string { return "redis://reader:s3cret@" + s.addr }

// expectRefusal runs holdfast, which must fail with one line.
func expectRefusal(t *testing.T, args []string, mention string) {
	t.Helper()
	if output, status := harness.Run(t, args...); status != 1 || strings.Count(output, "\n") != 1 || !strings.Contains(output, mention) {
		t.Errorf("%q exited with %d, want 1 and one line with %q:\n%.2000s", args, status, mention, output)
	}
}

// expectImport imports into an empty Holdfast, which must get every key at no cost to Redis.
func expectImport(t *testing.T, url string, redis, holdfast store) {
	t.Helper()
	holdfast.do("FLUSHALL")
	expectRun(t, []string{"import", url, "--addr", holdfast.addr}, 0)
	redis.expectNoEvictions()
	redis.run("CONFIG SET maxmemory 0") // the comparison takes memory too
	requireSame(t, holdfast.contents(), redis.contents())
}

func TestImportUnderEveryEvictionPolicy(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	in := []string{"import", redis.url(), "--addr", holdfast.addr, "--overwrite"}
	redis.refill(cache)
	for _, policy := range []string{
		"allkeys-lru", "allkeys-lfu", "allkeys-random", "volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl",
	} {
		t.Log(policy)
		redis.limit(policy, mib/2)
		expectRefusal(t, in, "maxmemory-policy noeviction")
		redis.limit(policy, 5*mib)
		expectRun(t, in, 0, "Copied 2000 keys")
		redis.expectNoEvictions()
	}
}

func TestImportFromAFullRedisThatCannotEvict(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	fillWithEveryKind(redis)
	redis.limit("noeviction", -mib)
	expectImport(t, redis.url(), redis, holdfast)

	redis.refill(`for i = 1, 2000 do redis.call('SET', i, i) end`)
	redis.limit("noeviction", mib/2) // full only while the copy runs
	expectImport(t, redis.url(), redis, holdfast)
	redis.limit("volatile-lru", -mib/4) // and no key has a TTL
	expectImport(t, redis.url(), redis, holdfast)
}

func TestImportOfKeysLargerThanTheFreeMemory(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	const (
		text = `redis.call('SETRANGE', 'text', 8e6, 'x') `
		hash = `for i = 1, 2000 do redis.call('HSET', 'hash', i, string.rep('x', 4000)) end `
		// This takes little memory, since its entries share their fields' names.
		stream = `for i = 1, 2000 do redis.call('XADD', 'stream', i, string.rep('f', 4000), i) end `
		// A sample of this misses its last element.
		uneven = `for i = 1, 30000 do redis.call('RPUSH', 'list', i) end redis.call('RPUSH', 'list', string.rep('x', 8e6))`
	)
	redis.refill(text + hash + stream)
	redis.limit("allkeys-lru", 5*mib)
	expectImport(t, redis.url(), redis, holdfast)

	for _, c := range []struct{ fill, rights string }{
		{uneven, "+eval_ro"},
		{uneven, "+eval_ro -memory"},
		{hash, ""}, // nothing tells it from one with a large element
	} {
		redis.run(readerRights + " " + c.rights)
		redis.refill(c.fill)
		holdfast.do("FLUSHALL")
		redis.limit("allkeys-lru", 5*mib)
		expectRefusal(t, []string{"import", redis.readerURL(), "--addr", holdfast.addr}, "could evict keys")
		redis.limit("allkeys-lru", 50*mib)
		expectImport(t, redis.readerURL(), redis, holdfast)
	}
}

func TestImportFromAFullReplica(t *testing.T) {
	t.Parallel()
	master, holdfast := startRedis(t, "--repl-diskless-sync-delay", "0"), storeOf(t, harness.Start(t, 1).Nodes[0])
	master.refill(cache)
	host, port, _ := net.SplitHostPort(master.addr)
	replica := startRedis(t, "--replicaof", host, port, "--masterauth", redisPassword)
	harness.Eventually(t, "the replica to catch up", func() error {
		if status := replica.info("master_link_status"); status != "up" {
			return fmt.Errorf("its link is %s", status)
		}
		return nil
	})

	replica.run(readerRights)
	replica.limit("allkeys-lru", -mib)
	expectRefusal(t, []string{"import", replica.readerURL(), "--addr", holdfast.addr}, "CONFIG GET")
	expectImport(t, replica.url(), replica, holdfast)

	replica.run("CONFIG SET replica-ignore-maxmemory no")
	replica.limit("allkeys-lru", mib)
	expectRefusal(t, []string{"import", replica.url(), "--addr", holdfast.addr}, "could evict keys")
	replica.expectNoEvictions()
}

func TestImportWithoutInfoOrConfig(t *testing.T) {
	t.Parallel()
	holdfast := storeOf(t, harness.Start(t, 1).Nodes[0])
	expectRefusal(t, []string{"import", startRedis(t, "--rename-command", "INFO", "").url(), "--addr", holdfast.addr}, "rename-command")

	redis := startRedis(t)
	in := []string{"import", redis.readerURL(), "--addr", holdfast.addr}
	redis.refill(cache)
	redis.run(readerRights + " -info")
	expectRefusal(t, in, "+info")
	redis.run(readerRights)
	redis.limit("volatile-lru", mib)
	expectRefusal(t, in, "could evict keys")
	redis.limit("noeviction", -mib)
	expectImport(t, redis.readerURL(), redis, holdfast)
}

func TestMemoryRunsOutDuringACopy(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	// once acts ahead of the first request that has a word.
	once := func(word string, act func()) func([]byte) bool {
		return before(word, func(count int) bool {
			if count == 1 {
				act()
			}
			return true
		})
	}
	copyBetween := func(source, target migrate.Server) (migrate.Tally, error) {
		return migrate.Job{Source: source, Target: target, Overwrite: true, Timeout: harness.Patience, Observer: &problems{}}.Run(t.Context())
	}
	importWith := func(tap func([]byte) bool) (migrate.Tally, error) {
		return copyBetween(tapped(t, redis, redisPassword, tap), tapped(t, holdfast, "", untouched))
	}
	evict := func() {
		redis.limit("allkeys-lru", -mib)
		redis.run("PING\nCONFIG SET maxmemory 0")
	}

	redis.refill(cache)
	if tally, err := importWith(once("GET", func() { redis.limit("noeviction", -mib) })); err != nil || tally != (migrate.Tally{Keys: 2000}) {
		t.Errorf("from a source that fills up: %+v, %v", tally, err)
	}

	redis.refill(cache)
	redis.limit("allkeys-lru", 5*mib)
	if _, err := importWith(once("SCAN", func() { redis.limit("allkeys-lru", mib) })); err == nil || !strings.Contains(err.Error(), "could evict keys") {
		t.Errorf("from a source that nears its limit: %v", err)
	}
	redis.expectNoEvictions()

	// No key that SCAN lists is missing, so only the count of evictions tells.
	redis.refill(cache)
	if _, err := importWith(once("SCAN", evict)); err == nil || !strings.Contains(err.Error(), "evicted keys") {
		t.Errorf("from a source that evicts: %v", err)
	}

	redis.refill(cache)
	_, err := copyBetween(tapped(t, holdfast, "", once("SEQ.LIST", evict)), tapped(t, redis, redisPassword, untouched))
	if err == nil || !strings.Contains(err.Error(), "evicted keys") {
		t.Errorf("to a target that evicts after the last write: %v", err)
	}
}

func TestCopyToATargetThatIsShortOfMemory(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	holdfast.do("EVAL", cache, "0")
	holdfast.run("CONFIG SET maxmemory 1mb") // a full Holdfast is a source like any other
	out := []string{"export", redis.url(), "--addr", holdfast.addr}
	for _, c := range []struct {
		policy    string
		freeBytes int
		mention   string
	}{
		{"allkeys-lru", mib, "could evict keys"},
		{"allkeys-lru", 9 * mib, "could evict keys"},
		{"volatile-lru", 9 * mib, "could evict keys"},
		{"noeviction", 2 * mib, "raise its maxmemory"},
	} {
		redis.refill(`redis.call('SET', 'mine', 1)`)
		redis.limit(c.policy, c.freeBytes)
		expectRefusal(t, out, c.mention)
		redis.expectNoEvictions()
	}
	redis.refill("")
	redis.limit("allkeys-lru", 24*mib)
	expectRun(t, out, 0, "Copied 2000 keys")
	redis.expectNoEvictions()

	redis.refill(`for i = 1, 2000 do redis.call('SET', 'new' .. i, i) redis.call('SADD', 'set' .. i, i) end`)
	expectRefusal(t, []string{"import", redis.url(), "--addr", holdfast.addr}, "raise its maxmemory")
}

func TestOneCauseGivesOneLine(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	redis.refill(`for i = 1, 1000 do redis.call('SET', i, i) redis.call('SADD', 'set' .. i, i) end`)
	expectRun(t, []string{"import", redis.url(), "--addr", holdfast.addr}, 0)
	expectRun(t, []string{"import", redis.url(), "--addr", holdfast.addr}, 1, "and 1995 more: the target has", `see the 1 "Not copied" line`)
	redis.run(readerRights)
	expectRun(t, []string{"export", redis.readerURL(), "--addr", holdfast.addr}, 1, "and 1995 more", "NOPERM", `see the 1 "Not copied" line`)
}
