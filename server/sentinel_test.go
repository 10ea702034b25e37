package server

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"holdfast/cluster/api"
)

// A fakeDirectory is the cluster as n1 sees it.
type fakeDirectory struct{ named atomic.Int64 } // 1 to 3, or 0 if none serves

var listings = []api.Listing{
	{ID: "n1", Reachable: true, Serving: true, Entrances: api.Entrances{{Client: "node1:6379", Sentinel: "node1:26379"}, {Client: "[::1]:1", Sentinel: "[::1]:21"}}},
	{ID: "n2", Reachable: true, Entrances: api.Entrances{{Client: "node2:6379", Sentinel: "node2:26379"}, {Client: "[::1]:2"}}},
	{ID: "n3", Entrances: api.Entrances{{Client: "node3:6379"}, {Client: "[::1]:3", Sentinel: "[::1]:23"}}},
}

func (*fakeDirectory) ListReplicas() {}

func (d *fakeDirectory) Status() api.Status { return api.Status{ID: "n1", Voters: 3} }

func (d *fakeDirectory) Directory(context.Context) (api.Directory, error) {
	named := d.named.Load()
	if named == 0 {
		return api.Directory{}, api.ErrTryAgain
	}
	return api.Directory{Named: listings[named-1], Epoch: 7, Members: listings}, nil
}

// sentinel opens a Sentinel port, and returns the way to connect to it.
func (f *fixture) sentinel(cluster *fakeDirectory, side api.Side) func() *rawClient {
	listener := listen(f.t)
	go func() { _ = f.ServeSentinel(listener, cluster, side) }() // the fixture's end stops it
	return func() *rawClient { return dial(f.t, "tcp", listener.Addr().String()) }
}

// words is an array of the bulk strings between the spaces.
func words(text string) string { return array(strings.Fields(text)...) }

func TestSentinelReplies(t *testing.T) {
	t.Parallel()
	var cluster fakeDirectory
	f := start(t, Config{}, newBackend())
	inside, outside := f.sentinel(&cluster, api.Inside)(), f.sentinel(&cluster, api.Outside)()
	master := func(flags, replicas string) string {
		return words("name holdfast ip node2 port 6379 runid n2 flags " + flags +
			" role-reported master config-epoch 7 num-slaves " + replicas + " num-other-sentinels 1 quorum 2")
	}
	inside.exchange(lines("SENTINEL MASTERS", "SENTINEL MASTER holdfast"), lines("*0", "-TRYAGAIN this Sentinel has yet to find a node that serves"))

	cluster.named.Store(2)
	replicas := lines("*2") +
		words("name node1:6379 ip node1 port 6379 runid n1 flags slave role-reported slave master-link-status ok master-host node2 master-port 6379") +
		words("name node3:6379 ip node3 port 6379 runid n3 flags s_down,slave,disconnected role-reported slave master-link-status err master-host node2 master-port 6379")
	for request, want := range map[string]string{
		"sentinel get-master-addr-by-name holdfast": words("node2 6379"),
		"SENTINEL GET-MASTER-ADDR-BY-NAME HOLDFAST": lines("*-1"),

		"SENTINEL MASTER holdfast":    master("master", "2"),
		"SENTINEL MASTERS":            lines("*1") + master("master", "2"),
		"SENTINEL SENTINELS holdfast": lines("*1") + words("name n2 ip node2 port 26379 runid n2 flags sentinel"),
		"SENTINEL REPLICAS holdfast":  replicas,
		"SENTINEL SLAVES holdfast":    replicas,
		"SENTINEL CKQUORUM holdfast":  lines("+OK 2 usable Sentinels. Quorum and failover authorization can be reached"),
		"SENTINEL MYID":               bulk("n1"),
		"SENTINEL SENTINELS mymaster": lines("-ERR No such master with that name"),
		"SENTINEL MASTER":             lines("-ERR wrong number of arguments for 'sentinel|master' command"),
		"SENTINEL":                    lines("-ERR wrong number of arguments for 'sentinel' command"),
		"SENTINEL foo":                lines("-ERR unknown subcommand 'foo'. Try SENTINEL HELP."),
		"ROLE":                        lines("*2") + bulk("sentinel") + words("holdfast"),
		"CLIENT SETNAME app":          lines("+OK"),
		"GET a":                       lines("-ERR unknown command 'GET', with args beginning with: 'a' "),
		"RAFT LEAVE":                  lines("-ERR unknown command 'RAFT', with args beginning with: 'LEAVE' "),
		"INFO sentinel": bulk(lines("# Sentinel", "sentinel_masters:1", "sentinel_tilt:0",
			"master0:name=holdfast,status=ok,address=node2:6379,slaves=2,sentinels=2")),
	} {
		inside.exchange(lines(request), want)
	}
	outside.exchange(lines("SENTINEL GET-MASTER-ADDR-BY-NAME holdfast", "SENTINEL SENTINELS holdfast"),
		words("::1 2")+lines("*1")+words("name n3 ip ::1 port 23 runid n3 flags s_down,sentinel,disconnected"))

	cluster.named.Store(0)
	inside.exchange(lines("SENTINEL GET-MASTER-ADDR-BY-NAME holdfast", "SENTINEL MASTER holdfast", "SENTINEL CKQUORUM holdfast"),
		lines("*-1")+master("s_down,master,disconnected", "0")+lines("-NOQUORUM this Sentinel cannot reach a majority of the cluster"))
	inside.exchange(lines("SENTINEL REPLICAS holdfast"), lines("*0"))

	f.dial().exchange(lines("SENTINEL MASTERS"), "-ERR ")
}

func TestSentinelWantsThePasswordAndSpeaksRESP3(t *testing.T) {
	t.Parallel()
	var cluster fakeDirectory
	cluster.named.Store(1)
	c := start(t, Config{Password: "sesame"}, newBackend()).sentinel(&cluster, api.Inside)()
	c.exchange(lines("SENTINEL MASTERS", "SUBSCRIBE a", "INFO"), strings.Repeat(lines(noAuth), 3))
	c.send(lines("HELLO 3 AUTH default sesame", "INFO server", "SENTINEL MASTERS", "SENTINEL GET-MASTER-ADDR-BY-NAME x", "QUIT"))
	got := c.rest()
	for _, want := range []string{bulk("mode") + bulk("sentinel"), "redis_mode:sentinel\r\n", lines("*1", "%10") + bulk("name"), lines("_", "+OK")} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}

func TestSentinelAnnouncesEachSwitch(t *testing.T) {
	t.Parallel()
	var cluster fakeDirectory
	cluster.named.Store(3)
	connect := start(t, Config{}, newBackend()).sentinel(&cluster, api.Inside)
	byName, byPattern := connect(), connect()
	confirmed := func(verb, name, count string) string { return lines("*3") + bulk(verb) + bulk(name) + lines(":"+count) }

	// What happened before a subscription is no news.
	byName.exchange(lines("SENTINEL GET-MASTER-ADDR-BY-NAME holdfast"), words("node3 6379"))
	cluster.named.Store(1)
	byName.exchange(lines("SUBSCRIBE +sdown +switch-master"), confirmed("subscribe", "+sdown", "1")+confirmed("subscribe", "+switch-master", "2"))
	byPattern.exchange(lines("PSUBSCRIBE *"), confirmed("psubscribe", "*", "1"))

	cluster.named.Store(2)
	byName.expect(array("message", "+switch-master", "holdfast node1 6379 node2 6379"))
	byPattern.expect(array("pmessage", "*", "+switch-master", "holdfast node1 6379 node2 6379"))

	byName.exchange(lines("UNSUBSCRIBE +switch-master"), confirmed("unsubscribe", "+switch-master", "1"))
	cluster.named.Store(3)
	byPattern.expect(array("pmessage", "*", "+switch-master", "holdfast node2 6379 node3 6379"))
	byName.exchange(lines("PING"), array("pong", ""))

	cluster.named.Store(0)
	byName.expectLast("")
	byPattern.expectLast("")
}

func TestACutOffSentinelHangsUpOnAGreeting(t *testing.T) {
	t.Parallel()
	var cluster fakeDirectory
	b := newBackend()
	connect := start(t, Config{}, b).sentinel(&cluster, api.Inside)
	expectHangUp := func(greeting string) {
		t.Helper()
		c := connect()
		c.send(lines(greeting, "SENTINEL MYID"))
		c.expectLast("")
	}
	expectHangUp("HELLO 3")
	connect().converse("PING", "+PONG") // it stays local until the node refuses commands

	b.locked(func() { b.refusal = api.ErrTryAgain })
	expectHangUp("PING")

	cluster.named.Store(2) // through another member
	connect().converse("PING", "+PONG", "HELLO 3", "%7")
}

func TestRoleAgreesWithSentinel(t *testing.T) {
	t.Parallel()
	b := newBackend()
	b.status.AppliedIndex = 9
	c := start(t, Config{}, b).dial()
	c.exchange(lines("ROLE"), lines("*3")+bulk("master")+lines(":9", "*0"))
	b.locked(func() { b.master = "[::1]:2" })
	c.exchange(lines("ROLE"), lines("*5")+bulk("slave")+bulk("::1")+lines(":2")+bulk("connected")+lines(":9"))
}
