package server

import (
	"regexp"
	"strings"
	"testing"

	"holdfast/cluster/api"
)

func expectMatch(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got %q; want a match of %q", got, pattern)
	}
}

func TestRepliesCanBeLeftOut(t *testing.T) {
	start(t, Config{}, newBackend()).pipe().exchange(
		lines("INCR n", "CLIENT REPLY SKIP", "INCR n", "INCR n", "CLIENT REPLY OFF", "INCR n", "NOPE", "CLIENT REPLY SKIP", "PING",
			"SUBSCRIBE a", "RESET", "CLIENT REPLY OFF", "INCR n", "CLIENT REPLY ON", "INCR n"),
		lines(":1", ":3")+confirmed("subscribe", "a", 1)+lines("+RESET", "+OK", ":6"))
}

func TestClientListShowsWhatEachIsDoing(t *testing.T) {
	f := start(t, Config{}, newBackend())
	f.dial().exchange(lines("SELECT 2", "CLIENT SETNAME w", "BLPOP q 0", "GET k"), lines("+OK", "+OK"))
	f.dial().exchange(lines("MULTI", "INCR n"), lines("+OK", "+QUEUED"))
	f.dial().exchange("PSUBSCRIBE *\n", confirmed("psubscribe", "*", 1))
	eventually(t, "one waits", func() bool { return f.stats.blocked.Load() == 1 })
	expectMatch(t, f.do("CLIENT", "LIST").Text, `^`+
		`id=1 addr=127\S+ laddr=`+f.addr+` name=w age=\d+ idle=\d+ flags=b db=2 sub=0 psub=0 ssub=0 multi=-1 cmd=blpop user=default redir=-1 resp=2 lib-name= lib-ver=\n`+
		`id=2 .* flags=x .* multi=1 cmd=incr .*\nid=3 .* flags=P .* psub=1 .*\nid=4 .* flags=N .* cmd=client\|list .*\n$`)
}

func TestKilledClientLeavesTheLineAndRunsNoMore(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	victim := f.dial()
	victim.send(lines("BLPOP q 0", "INCR n"))
	eventually(t, "it waits", func() bool { return f.stats.blocked.Load() == 1 })
	f.dial().exchange(lines("CLIENT KILL ID 1", "RPUSH q x", "LLEN q", "CLIENT KILL ID 1"), lines(":1", ":1", ":1", ":0"))
	victim.expectLast("")
	expectCalls(t, b, "write 0:BLPOP 0:INCR", "abandon", "write 0:RPUSH 0:LLEN")
}

func TestUnblockingTooLateKeepsTheReply(t *testing.T) {
	w := &wait{waiter: &fakeWaiter{backend: newBackend(), done: make(chan struct{}), reply: []byte("served")}}
	close(w.waiter.(*fakeWaiter).done)
	if w.unblock(withError) || string(w.outcome(nil)) != "served" {
		t.Error("a waiter that had been served counts as unblocked")
	}
}

func TestServedWaiterIsAbandonedIfItsReplyFails(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.pipe()
	c.send("BLPOP q 0\n")
	eventually(t, "it waits", func() bool { return b.waiting() == 1 })
	_ = c.Conn.(duplex).Conn.Close() // only the direction of the replies
	f.do("RPUSH", "q", "x")
	eventually(t, "it is abandoned", func() (done bool) {
		b.locked(func() { done = b.calls[len(b.calls)-1] == "abandon" })
		return done
	})
	_ = c.Close()
}

func TestResetLogsOut(t *testing.T) {
	start(t, Config{Password: "sesame"}, newBackend()).dial().converse("AUTH sesame", "+OK", "RESET", "+RESET", "GET k", noAuth)
}

func TestWaitAnswersWithTheMajority(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).dial()
	for voters, copies := range map[int]string{1: ":0", 2: ":1", 3: ":1", 5: ":2"} {
		b.locked(func() { b.status.Voters = voters })
		c.converse("WAIT 9 0", copies, "WAITAOF 1 9 0", lines("*2", ":1", copies))
	}
}

func TestMaxClientsCanBeChanged(t *testing.T) {
	f := start(t, Config{}, newBackend())
	f.dial().converse("CONFIG SET maxclients 1", "+OK")
	f.dial().expectLast("-ERR max number of clients reached\r\n")
}

func TestConfigWithoutALeader(t *testing.T) {
	b := newBackend()
	b.before = func(api.Request) error { return api.ErrTryAgain }
	start(t, Config{}, b).dial().converse(
		"CONFIG SET maxclients 5 notify-keyspace-events KEA", tryAgain,
		"CONFIG GET notify-keyspace-events", tryAgain,
		"CONFIG GET notify* maxclients", array("maxclients", "10000"),
	)
}

func TestPasswordsAreNotShown(t *testing.T) {
	f := start(t, Config{Password: "sesame"}, newBackend())
	monitor := f.dial()
	monitor.converse("AUTH sesame", "+OK", "CONFIG SET slowlog-log-slower-than 0", "+OK", "MONITOR", "+OK")
	c := f.dial()
	c.send(lines("AUTH sesame", "AUTH default sesame", "HELLO 2 SETNAME auth AUTH default sesame", "HELLO 2 AUHT default sesame",
		"CONFIG SET maxclients 5 requirepass sesame", "CONFIG SET requirepass sesame", "MULTI", "AUTH sesame", "EXEC", "ONCE id AUTH sesame", "SLOWLOG GET -1", "QUIT"))
	slow := c.rest()
	monitor.send("QUIT\n")
	for _, shown := range []string{slow, monitor.rest()} {
		if strings.Contains(shown, "sesame") || !strings.Contains(shown, "(redacted)") {
			t.Errorf("shown: %q", shown)
		}
	}
}

func TestMonitorShowsWhatRanInOrder(t *testing.T) {
	f := start(t, Config{}, newBackend())
	monitor := f.dial()
	monitor.converse("MONITOR", "+OK")
	c := f.pipe()
	c.send(lines(`SET k "a\r\n\"\xff"`, "SELECT 1", "MULTI", "GET k", "PING", "EXEC", "MULTI", "INCR n", "DISCARD", "NOPE", "RAFT LEADER", "QUIT"))
	c.rest()
	monitor.send("RESET\nQUIT\n")
	got := regexp.MustCompile(`\+\d+\.\d{6} \[(\d+) pipe\]`).ReplaceAllString(monitor.rest(), "$1")
	if want := lines(`0 "SET" "k" "a\r\n\"\xff"`, `1 "SELECT" "1"`, `1 "MULTI"`, `1 "GET" "k"`, `1 "PING"`, `1 "EXEC"`,
		`1 "MULTI"`, `1 "DISCARD"`, `1 "QUIT"`, "+RESET", "+OK"); got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestSlowLogIsAbridged(t *testing.T) {
	f := start(t, Config{}, newBackend())
	c := f.pipe()
	c.converse("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 1", "+OK")
	c.exchange(lines("RPUSH l"+strings.Repeat(" "+strings.Repeat("v", 130), 20)+strings.Repeat(" v", 20), "LLEN l"), lines(":40", ":40"))
	entries := f.do("SLOWLOG", "GET").Items
	if len(entries) != 1 {
		t.Fatalf("%d entries", len(entries))
	}
	expectMatch(t, entries[0].String(), `(?s)"RPUSH".*"v{128}\.\.\. \(2 more bytes\)".*32\) "\.\.\. \(11 more arguments\)"\s+33\) "\.\.\. \(1 more commands\)"`)
}

func TestCommandsAndErrorsAreCounted(t *testing.T) {
	f := start(t, Config{}, newBackend())
	c := f.pipe()
	c.send(lines("PING", "CONFIG RESETSTAT", "SET k v", "INCR k", "INCR", "NOPE", "MULTI", "LLEN k", "INCR n", "EXEC", "MULTI", "INCR k", "SELECT x", "EXEC", "QUIT"))
	c.rest()
	got := regexp.MustCompile(`usec=\d+,usec_per_call=[\d.]+,|_calls|cmdstat_`).ReplaceAllString(f.do("INFO", "commandstats", "errorstats").Text, "")
	if want := lines("# Commandstats", "config|resetstat:calls=1,rejected=0,failed=0", "exec:calls=2,rejected=0,failed=0",
		"incr:calls=3,rejected=1,failed=2", "llen:calls=1,rejected=0,failed=1", "multi:calls=2,rejected=0,failed=0",
		"quit:calls=1,rejected=0,failed=0", "select:calls=1,rejected=0,failed=1", "set:calls=1,rejected=0,failed=0",
		"", "# Errorstats", "errorstat_ERR:count=5", "errorstat_WRONGTYPE:count=1"); got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestUnsupportedCommandsSaySo(t *testing.T) {
	c := start(t, Config{}, newBackend()).dial()
	for _, family := range unsupported {
		for _, name := range family.names {
			c.converse(strings.ToUpper(name)+" a", "-"+family.err.Error(), "COMMAND INFO "+name, lines("*1", "$-1"))
		}
	}
}
