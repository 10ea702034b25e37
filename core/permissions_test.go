package core

import (
	"strings"
	"testing"

	"holdfast/core/acl"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

// These tests have no server before the state machine, as if each node knew old rights.

const (
	keyDenied = "!NOPERM No permissions to access a key"
	noAuth    = "!NOAUTH Authentication required."
)

func (s *session) setUser(name, rules string) wire.UserID {
	s.t.Helper()
	s.expectAs(acl.Node, SetUser(name, strings.Fields(rules), ""), "OK")
	return s.store.Users().Find(name).ID()
}

func (s *session) expectAs(user wire.UserID, cmd wire.Command, want string) {
	s.t.Helper()
	var out reply.Writer
	cmd.User = user
	s.serial++
	got := "waits"
	if !s.Apply(cmd, Ticket{ID: WaiterID{Origin: "n1", Serial: s.serial}}, &out) {
		got = show(out.Buf)
	}
	if !strings.Contains(got, want) {
		s.t.Fatalf("%q by user %d -> %s, want %s", cmd.Args, user, got, want)
	}
}

func fields(line string) wire.Command { return toCommand(0, strings.Fields(line)...) }

func TestTheStateMachineChecksEveryWayIn(t *testing.T) {
	s := newSession(t)
	u := s.setUser("u", "~own +@all -@admin")
	s.expectAs(u, fields("SET own 1"), "OK")
	s.expectAs(u, fields("SET k 1"), keyDenied)
	s.expectAs(u, fields("ONCE id SET k 1"), keyDenied)
	s.expectAs(u, fields("ONCE id INCR own"), "2")
	s.expectAs(u, fields("PUBLISH c m"), "!NOPERM")
	s.expectAs(u, Watch(0, fields("own k").Args), keyDenied)
	s.expectAs(u, Transaction(nil, wire.AppendCommand(nil, fields("SET k 1"))), "!NOPERM ACLs rules changed")
	s.expectAs(u, SetUser("u", []string{"allkeys"}, ""), "'acl|setuser'")
	s.expectAs(u, DeleteUsers([]string{"u"}), "'acl|deluser'")
	s.play("EXISTS k -> 0")

	var out reply.Writer
	if s.Read(wire.Command{User: u, Args: fields("GET k").Args}, s.Now(), 0, &out); show(out.Buf) != keyDenied {
		t.Errorf("a read outside the log -> %s", show(out.Buf))
	}

	s.setUser("u", "-exec -incr")
	s.expectAs(u, Transaction(nil, nil), "'exec'")
	s.expectAs(u, fields("ONCE id INCR own"), "'incr'")

	s.expectAs(acl.Anonymous, fields("GET own"), "2")
	s.setUser("default", "#"+string(acl.HashOf("pw")))
	s.expectAs(acl.Anonymous, fields("GET own"), noAuth)
	s.expectAs(acl.Default, fields("GET own"), "2")
}

func TestAWaiterKeepsItsUser(t *testing.T) {
	s := newSession(t)
	u := s.setUser("u", "allkeys +@all")
	s.play("LOCK.ACQUIRE job 1000 -> 1")
	s.expectAs(u, fields("LOCK.ACQUIRE job 1000 WAIT 0"), "waits")
	s.expectAs(acl.Default, fields("LOCK.ACQUIRE job 1000 WAIT 0"), "waits")
	s.expectAs(acl.Node, DeleteUsers([]string{"u"}), "1")
	s.setUser("u", "allkeys +@all") // another user, of the same name
	s.restore()
	s.play("LOCK.RELEASE job 1 -> 1")
	s.expectOutcomes("3:!" + acl.ErrDeleted.Error() + " 4:2")
}

func TestCheckingAllocatesNothing(t *testing.T) {
	s := newSession(t)
	for _, user := range []wire.UserID{acl.Anonymous, s.setUser("u", "~k* +@read -keys")} {
		cmd, out := fields("GET key"), new(reply.Writer)
		cmd.User = user
		if n := testing.AllocsPerRun(100, func() { out.Buf = out.Buf[:0]; s.Apply(cmd, Ticket{}, out) }); n != 0 {
			t.Errorf("GET by user %d makes %v allocations", user, n)
		}
	}
}
