//go:build redis

package runbooks

import (
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"holdfast/cmd/holdfast/migrate"
	"holdfast/server/client"
	"holdfast/test/harness"
)

// tapped returns a server whose requests are shown to tap, one at a time, before
// they are passed on. If tap returns false, the request's reply is lost with its connection.
func tapped(t *testing.T, s store, password string, tap func(request []byte) bool) migrate.Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var mu sync.Mutex
	relay := func(near net.Conn) {
		defer near.Close()
		far, err := net.Dial("tcp", s.addr)
		if err != nil {
			return
		}
		defer far.Close()
		go func() { _, _ = io.Copy(near, far) }()
		for buffer := make([]byte, 1<<20); err == nil; {
			var n int
			n, err = near.Read(buffer)
			mu.Lock()
			if !tap(buffer[:n]) {
				_ = near.Close()
			}
			mu.Unlock()
			_, _ = far.Write(buffer[:n])
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go relay(near)
		}
	}()
	return migrate.Server{Name: s.addr, Dial: func(ctx context.Context) (*client.Conn, error) {
		return client.Dial(ctx, listener.Addr().String(), client.Options{Password: password})
	}}
}

// before returns a tap that acts ahead of each request that has a word, and tells which time that is.
func before(word string, act func(count int) bool) func([]byte) bool {
	count := 0
	return func(request []byte) bool {
		if !bytes.Contains(request, []byte("\n"+word+"\r")) {
			return true
		}
		count++
		return act(count)
	}
}

func untouched([]byte) bool { return true }

type problems struct{ strings.Builder }

func (*problems) Begin(int64)           {}
func (*problems) Advance(int)           {}
func (*problems) Note(string)           {}
func (p *problems) Problem(line string) { p.WriteString(line) }

func TestImportFromALiveRedis(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	copyWith := func(ctx context.Context, fill string, atSource, atTarget func([]byte) bool) (migrate.Tally, string, error) {
		holdfast.do("FLUSHALL")
		redis.do("FLUSHALL")
		redis.do("EVAL", "local pad = string.rep('x', 1000); "+fill, "0")
		var seen problems
		tally, err := migrate.Job{
			Source: tapped(t, redis, redisPassword, atSource), Target: tapped(t, holdfast, "", atTarget),
			Timeout: harness.Patience, Observer: &seen,
		}.Run(ctx)
		return tally, seen.String(), err
	}
	// meddle acts on the source before the requests with a word, for which when holds.
	meddle := func(word string, when func(int) bool, script string) func([]byte) bool {
		return before(word, func(count int) bool {
			if when(count) {
				redis.run(script)
			}
			return true
		})
	}
	first, second, always := func(n int) bool { return n == 1 }, func(n int) bool { return n == 2 }, func(int) bool { return true }
	const (
		short  = `redis.call('RPUSH', 'k', 'a')`
		list   = `for i = 1, 3000 do redis.call('RPUSH', 'k', i .. pad) end`
		stream = `for i = 1, 3000 do redis.call('XADD', 'k', i, 'f', pad) end redis.call('XGROUP', 'CREATE', 'k', 'g', 0)`
	)
	for _, c := range []struct {
		name, fill string
		tap        func([]byte) bool
	}{
		{"a key changes its type", short, meddle("LRANGE", first, "SET k text")},
		{"a key goes", short, meddle("LRANGE", first, "DEL k")},
		{"a list shifts between pieces", list, meddle("LRANGE", second, "LMOVE k k LEFT RIGHT")},
		{"a list never rests", list, meddle("LRANGE", always, "LMOVE k k LEFT RIGHT")},
		{"a list becomes a string between pieces", list, meddle("LRANGE", second, "SET k text")},
		{"a list expires between pieces", list, meddle("LRANGE", second, "PEXPIREAT k 1")},
		{"a group reads between pieces", stream, meddle("XRANGE", second, "XREADGROUP GROUP g ann COUNT 5 STREAMS k >")},
	} {
		t.Log(c.name)
		if tally, seen, err := copyWith(t.Context(), c.fill, c.tap, untouched); err != nil || tally.Keys+tally.Vanished != 1 {
			t.Fatalf("%+v, %s, %v", tally, seen, err)
		}
		requireSame(t, holdfast.contents(), redis.contents())
	}

	// The connection that lists the keys is closed, as by Redis's timeout.
	const many = `redis.call('SELECT', 2) for i = 1, 1200 do redis.call('SET', i, i) end`
	if tally, seen, err := copyWith(t.Context(), many, before("SCAN", func(count int) bool { return count != 2 }), untouched); err != nil || seen != "" || tally.Keys != 1200 {
		t.Errorf("after the loss of an idle connection: %+v, %q, %v", tally, seen, err)
	}

	// The draft goes, as it would if the copy were suspended for long.
	flush := before("LRANGE", func(count int) bool { return count != 2 || holdfast.do("FLUSHALL").Text == "OK" })
	if _, seen, err := copyWith(t.Context(), list, flush, untouched); err != nil || !strings.Contains(seen, "its draft") {
		t.Errorf("after the loss of a draft: %q, %v", seen, err)
	}
	holdfast.expect("DBSIZE", "(integer) 0")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, _, err := copyWith(ctx, list, before("LRANGE", func(count int) bool {
		if count == 2 {
			interrupt()
		}
		return true
	}), untouched); err == nil {
		t.Error("an interrupted copy succeeded")
	}
	holdfast.expect("DBSIZE", "(integer) 0")

	// From its second piece on the target cannot be reached, so it is as after a crash.
	cut := false
	_, _, err := copyWith(t.Context(), list, untouched, func(request []byte) bool {
		cut = cut || bytes.Contains(request, []byte("MULTI\r\n*2\r\n$6\r\nEXISTS"))
		if cut {
			clear(request)
		}
		return !cut
	})
	drafts := holdfast.do("KEYS", "*").Items
	if err == nil || len(drafts) != 1 || drafts[0].Text == "k" {
		t.Fatalf("after a lost connection: %v, and the keys %v", err, drafts)
	}
	if left := holdfast.do("PTTL", drafts[0].Text).Int; left <= 0 || left > (10*time.Minute).Milliseconds() {
		t.Errorf("the draft has a TTL of %d ms", left)
	}
}

func TestExportOfAListThatShiftsBetweenPieces(t *testing.T) {
	t.Parallel()
	redis, holdfast := startRedis(t), storeOf(t, harness.Start(t, 1).Nodes[0])
	holdfast.do("EVAL", `for i = 1, 3000 do redis.call('RPUSH', 'k', i .. string.rep('x', 1000)) end`, "0")
	shift := before("LRANGE", func(count int) bool { return count != 2 || holdfast.do("LMOVE", "k", "k", "LEFT", "RIGHT").Text != "" })
	if _, err := (migrate.Job{
		Source: tapped(t, holdfast, "", shift), Target: tapped(t, redis, redisPassword, untouched),
		Timeout: harness.Patience, Observer: &problems{},
	}).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	requireSame(t, redis.contents(), holdfast.contents())
}

func TestCopyGoesOnPastAnElementThatIsTooLarge(t *testing.T) {
	t.Parallel()
	source := startRedis(t)
	source.run("SELECT 2\nRPUSH small a\nSET text b")
	// These fit one by one, but MEMORY USAGE does not sample them, so they come in one piece.
	source.do("EVAL", `for i = 1, 30000 do redis.call('RPUSH', 'uneven', i) end
		for i = 1, 12 do redis.call('RPUSH', 'uneven', string.rep('x', 2^20)) end`, "0")
	small := harness.Start(t, 1, "--memory", "128mb").Nodes[0]
	source.do("RPUSH", "huge", strings.Repeat("x", 12<<20))
	expectRun(t, []string{"import", source.url(), "--addr", small.Addr}, 1,
		`Not copied: key "huge" of database 2`, "the request exceeds the limit", "Copied 3 keys")
	holdfast := storeOf(t, small)
	holdfast.do("SELECT", "2")
	holdfast.expect("DBSIZE", "(integer) 3")
	holdfast.expect("LLEN uneven", "(integer) 30012")
}
