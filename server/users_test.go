package server

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"holdfast/cluster/api"
	"holdfast/cluster/users"
	"holdfast/core/acl"
	"holdfast/core/wire"
)

// Users reads the state without a trace among the calls. There is no replica to
// tell it of changes, so it is a node that lags without end.
func (b *fakeBackend) Users() api.Users {
	return users.New(func(request api.Request) (result api.Result, err error) {
		var cmd wire.Command
		in := wire.NewReader(request.Commands)
		in.Command(&cmd)
		b.locked(func() {
			switch {
			case b.status.Loading:
				err = api.ErrLoading
			case !b.status.Serving:
				err = api.ErrTryAgain
			default:
				result = b.apply([]wire.Command{cmd})
			}
		})
		return result, err
	}, func() {})
}

func (*okBackend) Users() api.Users { return newBackend().Users() }

// twoNodes share one state, and neither hears of the other's changes.
func twoNodes(t *testing.T, config Config) (b *fakeBackend, first, second *fixture) {
	b = newBackend()
	return b, start(t, config, b), start(t, config, b)
}

const keyDenied = "-NOPERM No permissions to access a key"

func TestALaggingNodeGoesByTheLatestUsers(t *testing.T) {
	_, current, lagging := twoNodes(t, Config{})
	admin, c := current.dial(), lagging.dial()
	admin.converse("ACL SETUSER u on >pw +@all ~a", "+OK")
	c.converse("AUTH u pw", "+OK", "GET b", keyDenied)
	admin.converse("ACL SETUSER u resetkeys ~b", "+OK")
	c.converse("GET a", keyDenied, "SET a 1", keyDenied, "GET b", "$-1")
	admin.converse("ACL SETUSER u -@admin", "+OK")
	c.converse("RAFT SNAPSHOT", "-NOPERM User u has no permissions to run the 'raft|snapshot' command")

	admin.converse("ACL SETUSER default >pw", "+OK")
	lagging.dial().converse("GET b", noAuth, "CLIENT KILL ID 1", noAuth)
	admin.converse("ACL DELUSER u", ":1")
	c.converse("GET b", "-"+acl.ErrDeleted.Error())
	lagging.dial().converse("AUTH u pw", wrongPassword)
	c.expectLast("")
}

func TestALoginWithoutALeaderIsGoodOnlyForLooking(t *testing.T) {
	b, current, restarted := twoNodes(t, Config{Password: "old"})
	current.dial().converse("AUTH old", "+OK", "ACL SETUSER default >new <old", "+OK")
	serve := func(serving bool) { b.locked(func() { b.status.Serving = serving }) }
	tryAgain := "-" + api.ErrTryAgain.Error()

	serve(false)
	current.dial().converse("AUTH old", tryAgain, "PING", noAuth, "AUTH new", "+OK", "RAFT LEADER", "$2\r\nn1")
	c := restarted.dial()
	c.converse("AUTH old", "+OK", "PING", "+PONG", "RAFT LEADER", "$2\r\nn1", "RAFT LEAVE", tryAgain, "MONITOR", tryAgain, "SUBSCRIBE c", tryAgain,
		"MULTI", "+OK", "SET k v", tryAgain, "DISCARD", "+OK")
	serve(true)
	c.converse("GET k", noAuth, "PING", noAuth)
}

func TestAuthorize(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	expect := func(want, user, password string, args ...string) {
		t.Helper()
		if _, err := f.Authorize(user, password, args...); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q with %q for %q: %v, want %s", user, password, args, err, want)
		}
	}
	expect("<nil>", "", "", "raft", "nodes")
	f.dial().converse("ACL SETUSER metrics on >pw +info", "+OK", "ACL SETUSER default >sesame", "+OK")
	for _, serving := range []bool{true, false} {
		b.locked(func() { b.status.Serving = serving })
		expect("NOAUTH", "", "")
		expect("WRONGPASS", "", "pw")
		expect("WRONGPASS", "default", "")
		expect("<nil>", "", "sesame", "raft", "nodes")
		expect("<nil>", "metrics", "pw", "info")
		expect("NOPERM", "metrics", "pw", "raft", "nodes")
	}
}

func TestNoPasswordLeavesTheConnection(t *testing.T) {
	b := newBackend()
	b.before = func(request api.Request) error {
		if bytes.Contains(request.Commands, []byte("sesame")) {
			t.Errorf("sent to the log: %q", request.Commands)
		}
		return nil
	}
	f := start(t, Config{}, b)
	monitor := f.dial()
	monitor.converse("CONFIG SET slowlog-log-slower-than 0", "+OK", "MONITOR", "+OK")
	c := f.dial()
	for _, line := range []string{
		"ACL SETUSER u on >sesame", "ACL SETUSER u <sesame", "ACL SETUSER u <sesame", "ACL SETUSER u sesame", "AUTH sesame u",
		"HELLO 2 AUTH u sesame", "ACL DRYRUN u AUTH sesame",
	} {
		c.send(lines(line, "MULTI", line, "EXEC", "ONCE "+line, "ONCE id "+line, "MULTI", "LOCK.GUARD job 1 ONCE id "+line, "EXEC"))
	}
	c.send("QUIT\n")
	c.rest()
	monitor.send("QUIT\n")
	for _, shown := range []string{monitor.rest(), f.do("SLOWLOG", "GET", "-1").String(), f.do("ACL", "LOG").String()} {
		if strings.Contains(shown, "sesame") || !strings.Contains(shown, "(redacted)") {
			t.Errorf("shown: %q", shown)
		}
	}
}

func TestASubscriptionThatARevocationOvertakesIsLost(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	admin, c := f.dial(), f.dial()
	admin.converse("ACL SETUSER u on nopass +@all &a &b", "+OK")
	c.converse("AUTH u x", "+OK", "SUBSCRIBE a", "*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1")
	admin.converse("ACL SETUSER u resetchannels &a", "+OK")
	b.locked(func() {
		b.inboxes[0].Changed(api.Channel, "b", true)
		b.inboxes[0].Deliver(api.Message{Channel: "b", Payload: "secret"})
	})
	if heard := c.rest(); strings.Contains(heard, "secret") {
		t.Errorf("heard %q", heard)
	}
}

func TestACommandBehindAWaitingOneHasTheRightsOfItsOwnTime(t *testing.T) {
	b, current, lagging := twoNodes(t, Config{})
	admin, c := current.dial(), lagging.dial()
	admin.converse("ACL SETUSER u on nopass +@all allkeys", "+OK")
	c.converse("AUTH u x", "+OK")
	c.send(lines("BLPOP l 0", "RAFT SNAPSHOT"))
	eventually(t, "the command waits", func() bool { return b.waiting() == 1 })
	admin.converse("ACL SETUSER u -@admin", "+OK", "RPUSH l a", ":1")
	c.expect(array("l", "a") + lines("-NOPERM User u has no permissions to run the 'raft|snapshot' command"))
}

func TestAMonitorThatLosesTheRightIsClosed(t *testing.T) {
	f := start(t, Config{}, newBackend())
	admin, c := f.dial(), f.dial()
	admin.converse("ACL SETUSER u on nopass +monitor", "+OK")
	c.converse("AUTH u x", "+OK", "MONITOR", "+OK")
	admin.converse("ACL SETUSER u -monitor", "+OK", "GET secret", "$-1")
	c.expectLast("")
}

func TestABroadcastCacheThatLosesKeysIsEnded(t *testing.T) {
	f := start(t, Config{}, newTrackingBackend(t))
	admin, flushed := f.dial(), ">2\r\n"+bulk("invalidate")+"_\r\n"
	admin.converse("ACL SETUSER u on nopass +@all ~a", "+OK", "ACL SETUSER other on nopass +@all ~b", "+OK")
	cacheOf := func(user string) *rawClient {
		c := f.dial()
		c.exchange(lines("CLIENT REPLY SKIP", "HELLO 3 AUTH "+user+" x", "CLIENT TRACKING ON BCAST"), "+OK\r\n")
		return c
	}
	expectClosed := func(c *rawClient) {
		t.Helper()
		if heard := c.rest(); heard != "" && heard != flushed {
			t.Errorf("heard %q", heard)
		}
	}
	c := cacheOf("u")
	admin.converse("ACL SETUSER u resetkeys %R~a ~b", "+OK", "MSET secret 1 b 1", "+OK")
	c.expect(invalidated("b"))
	admin.converse("ACL SETUSER u resetkeys ~a %W~b", "+OK")
	expectClosed(c)

	c = cacheOf("u")
	c.converse("AUTH u x", "+OK")
	c.send(lines("AUTH other x"))
	c.expectLast(flushed + "+OK\r\n")

	anonymous := f.dialTracking("BCAST")
	admin.converse("ACL SETUSER default >pw", "+OK")
	expectClosed(anonymous)
}
