package server

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/command"
)

func TestHandlersMatchTheTable(t *testing.T) {
	var want []string
	for _, info := range core.Commands() {
		if !info.Flags.Has(command.Local) {
			continue
		}
		if len(info.Subcommands) == 0 || info.CheckArity(1) == nil {
			want = append(want, info.Name)
		}
		for _, sub := range info.Subcommands {
			want = append(want, sub.Name)
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(handlers())); !slices.Equal(got, want) {
		t.Errorf("handlers: %q\nthe table: %q", got, want)
	}
}

// Whatever its arguments, a command gets exactly one reply.
func TestEveryHandlerAnswersOnce(t *testing.T) {
	f := start(t, Config{}, newBackend())
	for name := range handlers() {
		for extra := range 6 {
			if name != "quit" && name != "monitor" && (extra < 2 || !strings.HasSuffix(name, "subscribe")) { // those confirm each name
				c := f.pipe()
				c.send(strings.ReplaceAll(name, "|", " ") + strings.Repeat(" 2", extra) + "\nQUIT\n")
				got := c.rest()
				if n := countReplies(got); n != 2 {
					t.Errorf("%s with %d arguments: %d replies with QUIT's: %.200q", name, extra, n, got)
				}
			}
		}
	}
}

func countReplies(resp2 string) (count int) {
	for owed := 0; resp2 != ""; owed-- {
		if owed == 0 {
			count, owed = count+1, 1
		}
		var line string
		line, resp2, _ = strings.Cut(resp2, "\r\n")
		var n int
		_, _ = fmt.Sscan(line[1:], &n)
		if line[0] == '*' {
			owed += max(n, 0)
		} else if line[0] == '$' && n >= 0 {
			resp2 = resp2[n+2:]
		}
		if resp2 == "" && owed > 1 {
			return -1
		}
	}
	return count
}

// converse sends each command in turn, and expects the reply that follows it.
func (c *rawClient) converse(script ...string) {
	c.t.Helper()
	for pair := range slices.Chunk(script, 2) {
		c.exchange(pair[0]+"\r\n", strings.TrimSuffix(pair[1], "\r\n")+"\r\n")
	}
}

func greetingOf(header string, protocol, id int) string {
	return lines(header) + bulk("server") + bulk("redis") + bulk("version") + bulk("7.2.0") +
		bulk("proto") + fmt.Sprintf(":%d\r\n", protocol) + bulk("id") + fmt.Sprintf(":%d\r\n", id) +
		bulk("mode") + bulk("standalone") + bulk("role") + bulk("master") + bulk("modules") + "*0\r\n"
}

const (
	noAuth        = "-NOAUTH Authentication required."
	wrongPassword = "-WRONGPASS invalid username-password pair or user is disabled."
)

func TestLoggingIn(t *testing.T) {
	b := newBackend()
	c := start(t, Config{Password: "sesame"}, b).dial()
	for _, info := range core.Commands() {
		if len(info.Subcommands) > 0 {
			c.converse(info.Name+" help", noAuth)
		} else if !slices.Contains([]string{"auth", "exec", "hello", "quit", "reset"}, info.Name) {
			c.converse(info.Name+strings.Repeat(" 1", max(info.Arity, -info.Arity)-1), noAuth)
		}
	}
	c.converse(
		"EXEC", "-EXECABORT Transaction discarded because of: "+noAuth[1:],
		"AUTH sesam", wrongPassword,
		`AUTH ""`, wrongPassword,
		"AUTH other sesame", wrongPassword,
		"HELLO 3 AUTH default wrong SETNAME early", wrongPassword,
		"HELLO 3", "-"+errHelloNoAuth.Error(),
		"GET k", noAuth,
		"auth default sesame", "+OK",
		"AUTH wrong", wrongPassword,
		"CLIENT GETNAME", "$-1",
	)
	expectCalls(t, b)
}

func TestLimitsRiseWithinThePipelineThatLogsIn(t *testing.T) {
	f := start(t, Config{Password: "sesame"}, newBackend())
	large := array(append([]string{"RPUSH", "l", strings.Repeat("v", 20_000)}, strings.Split("abcdefghijk", "")...)...)
	f.dial().exchange("AUTH sesame\n"+large, lines("+OK", ":12"))
	f.dial().exchange("HELLO 2 AUTH default sesame\n"+large, greetingOf("*14", 2, 2)+lines(":24"))
	c := f.dial()
	c.send("AUTH wrong\n" + large)
	c.expectLast(lines(wrongPassword, "-ERR Protocol error: unauthenticated multibulk length"))
}

func TestHelloChangesTheProtocolFromItsOwnReplyOn(t *testing.T) {
	c := start(t, Config{}, newBackend()).pipe()
	c.exchange(lines("GET k", "HELLO 3 setname w", "GET k", "HELLO", "HELLO 2 NOPE", "GET k", "HELLO 2", "GET k", "CLIENT GETNAME"),
		"$-1\r\n"+greetingOf("%7", 3, 1)+"_\r\n"+greetingOf("%7", 3, 1)+
			lines("-ERR Syntax error in HELLO option 'NOPE'", "_")+greetingOf("*14", 2, 1)+"$-1\r\n"+bulk("w"))
}

func TestWhatClientsSendWhileConnecting(t *testing.T) {
	start(t, Config{MaxClients: 5}, newBackend()).dial().converse(
		"CLIENT SETINFO LIB-NAME go-redis(,go1.26)", "+OK",
		"CLIENT SETINFO lib-ver 9", "+OK",
		"CLIENT SETINFO lib-ver '9 1'", "-ERR lib-ver cannot contain spaces, newlines or special characters.",
		"CLIENT SETINFO colour red", "-ERR Unrecognized option 'colour'",
		"CLIENT SETNAME w", "+OK",
		"CLIENT GETNAME", bulk("w"),
		"CLIENT ID", ":1",
		"CLUSTER SLOTS", "-ERR This instance has cluster support disabled",
		"CONFIG GET save", array("save", ""),
		"CONFIG GET APPEND* appendonly databases", array("appendfsync", "always", "appendonly", "yes", "databases", "16"),
		"CONFIG GET max* timeout", array("maxclients", "5", "maxmemory", "0", "maxmemory-policy", "noeviction", "timeout", "0"),
		"CONFIG GET nothing", "*0",
		core.KeyspaceStats, "-ERR unknown command 'holdfast.keyspace', with args beginning with: ",
	)
}

func TestNothingRunsAfterQuit(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).dial()
	c.send(lines("INCR n", "QUIT", "INCR n", "*x"))
	c.expectLast(lines(":1", "+OK"))
	expectCalls(t, b, "write 0:INCR")
}

func TestWhileLoading(t *testing.T) {
	b := newBackend()
	b.status = api.Status{ID: "n1", Loading: true}
	f := start(t, Config{}, b)
	f.dial().converse("PING", "-"+api.ErrLoading.Error(), "SELECT 1", "+OK", "RAFT LEADER", "$-1")
	if info := f.do("INFO").Text; !strings.Contains(info, "loading:1\r\n") || strings.Contains(info, "Keyspace") {
		t.Errorf("INFO says %q", info)
	}
	expectCalls(t, b)
}

func TestInfo(t *testing.T) {
	b := newBackend()
	b.status = api.Status{
		ID: "n2", ClusterID: "c", Role: api.Follower, Leader: "n1", Serving: true, Voters: 3,
		Term: 4, LastIndex: 9, CommitIndex: 8, AppliedIndex: 7, SnapshotIndex: 6, MemoryBytes: 3 << 19,
	}
	f := start(t, Config{Version: "1.2\r\n3"}, b)
	f.dial().converse(
		"INFO keyspace", bulk("# Keyspace\r\n"),
		"SET a 1", "+OK", "SELECT 3", "+OK", "SET b 1", "+OK", "SET c 1 EX 9", "+OK",
		"INFO KEYSPACE clients nothing Clients", bulk(lines(
			"# Clients", "connected_clients:1", "maxclients:10000", "blocked_clients:0", "pubsub_clients:0", "tracking_clients:0", "",
			"# Keyspace", "db0:keys=1,expires=0,avg_ttl=0", "db3:keys=2,expires=1,avg_ttl=0")),
		"INFO raft", bulk(lines("# Raft", "raft_id:n2", "raft_cluster_id:c", "raft_role:follower", "raft_leader:n1",
			"raft_serving:1", "raft_voters:3", "raft_term:4", "raft_last_index:9", "raft_commit_index:8",
			"raft_applied_index:7", "raft_snapshot_index:6")),
	)
	got := strings.Split(f.do("INFO", "all").Text, "\r\n")
	for _, want := range []string{
		"redis_version:7.2.0", "holdfast_version:1.2  3", "redis_mode:standalone", "run_id:" + f.runID, "role:master",
		"connected_slaves:0", "loading:0", "maxmemory_policy:noeviction", "cluster_enabled:0", "used_memory:1572864",
		"used_memory_human:1.50M", "total_connections_received:2", "total_commands_processed:8",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("INFO lacks %q: %q", want, got)
		}
	}
}

func TestCommand(t *testing.T) {
	f := start(t, Config{}, newBackend())
	f.dial().converse(
		"COMMAND COUNT", fmt.Sprint(":", len(core.Commands())),
		"COMMAND GETKEYS MSET a 1 b 2", array("a", "b"),
		"COMMAND GETKEYS blpop a b 0", array("a", "b"),
		"COMMAND GETKEYS zunionstore d 2 a b WEIGHTS 1 2", array("d", "a", "b"),
		"COMMAND GETKEYS zunionstore d 3 a b", "-ERR Invalid arguments specified for command",
		"COMMAND LIST FILTERBY PATTERN RAFT|L*", array("raft|leader", "raft|leave"),
		"COMMAND LIST FILTERBY ACLCAT nothing", "*0",
		"COMMAND INFO nothing get|nothing", lines("*2", "$-1", "$-1"),
		"COMMAND DOCS nothing raft|leave", "*2\r\n"+bulk("raft|leave")+"*6\r\n"+
			bulk("summary")+bulk(core.Lookup([]byte("raft")).Subcommand([]byte("leave")).Summary)+bulk("group")+bulk("server")+
			bulk("arguments")+"*1\r\n*6\r\n"+bulk("name")+bulk("id")+bulk("type")+bulk("string")+bulk("flags")+"*1\r\n+optional",
		"COMMAND INFO"+strings.Repeat(" get", maxDescribed+1), "-ERR more command names than the limit of 10000",
	)
	if got := f.do("COMMAND", "LIST", "FILTERBY", "ACLCAT", "Blocking").String(); !strings.Contains(got, `"blpop"`) || strings.Contains(got, `"lpop"`) {
		t.Errorf("the blocking commands are %s", got)
	}
	entries, docs := f.do("COMMAND").Items, f.do("COMMAND", "DOCS").Map()
	for i, info := range core.Commands() {
		e := entries[i].Items
		got := fmt.Sprint(len(e), e[0].Text, e[1].Int, e[3].Int, e[4].Int, e[5].Int, len(e[9].Items), docs[info.Name].Map()["summary"].Text)
		if want := fmt.Sprint(10, info.Name, info.Arity, info.Keys.First, info.Keys.Last, info.Keys.Step, len(info.Subcommands), info.Summary); got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}

func TestRaftCommands(t *testing.T) {
	b := newBackend()
	member := func(id, role, host string, reachable, lag int) string {
		return "*12" + array("id", id, "role", role, "addr", host+":1", "peer-addr", host+":2", "reachable")[2:] +
			fmt.Sprintf(":%d\r\n%s:%d\r\n", reachable, bulk("lag"), lag)
	}
	start(t, Config{}, b).dial().converse(
		"RAFT NODES", "*2\r\n"+member("n1", "leader", "a", 1, 0)+member("n2", "learner", "b", 0, 7),
		"raft leader", bulk("n1"),
		"RAFT JOIN n4 d:2", "+OK",
		"RAFT LEAVE", "+OK",
		"RAFT LEAVE n4", "+OK",
		"RAFT TRANSFER", "+OK",
		"RAFT TRANSFER n2", "+OK",
		"RAFT SNAPSHOT", "+OK",
		"RAFT DIGEST", array("n1", "aa", "n2", "bb"),
		`RAFT LEAVE ""`, "-ERR the node id is empty",
		"RAFT LEAVE n1 n2", "-ERR wrong number of arguments for 'raft|leave' command",
		"RAFT", "-ERR wrong number of arguments for 'raft' command",
		"RAFT ELECT", "-ERR unknown subcommand 'ELECT'. Try RAFT HELP.",
		"RAFT HELP", lines("*19", "+RAFT <subcommand> [<arg> [value] [opt] ...]. Subcommands are:", "+BACKUP START|NEXT"),
	)
	expectCalls(t, b, "members", "join,n4,d:2", "leave,", "leave,n4", "transfer,", "transfer,n2", "snapshot", "digests")
}

func TestRaftErrorsStartWithACode(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).dial()
	for err, want := range map[error]string{
		errors.New("no member\r\n+OK"):              "-ERR no member  +OK",
		api.ErrUncertain:                            "-" + api.ErrUncertain.Error(),
		fmt.Errorf("asking n2: %w", api.ErrLoading): "-LOADING asking n2: " + api.ErrLoading.Error(),
	} {
		b.locked(func() { b.adminErr = err })
		c.converse("RAFT NODES", want, "RAFT DIGEST", want, "RAFT JOIN a b", want, "RAFT LEAVE", want, "RAFT TRANSFER", want, "RAFT SNAPSHOT", want)
	}
}
