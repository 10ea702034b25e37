package core

import (
	"strconv"
	"strings"
	"testing"

	"holdfast/core/reply"
)

func TestAKeyLivesThroughItsLastMillisecond(t *testing.T) {
	s := newSession(t)
	s.play("SET k v PX 100 -> OK")
	due, _ := s.NextDeadlineUs()
	s.Advance(Moment{ElapsedUs: due - 1}, 0)
	s.play("PTTL k -> 0")
	s.Advance(Moment{ElapsedUs: due}, 0)
	s.play("PTTL k -> -2")
	if _, pending := s.NextDeadlineUs(); due != startUs+101_000 || pending || s.MemoryBytes() != 0 {
		t.Errorf("due after %d us; still pending: %t; %d bytes", due-startUs, pending, s.MemoryBytes())
	}
}

func TestDeadlinesRunOnElapsedTime(t *testing.T) {
	s := newSession(t)
	s.Advance(Moment{ElapsedUs: startUs, WallOffsetUs: -5_000_000}, 0)
	s.play("TIME -> [1699999995 0]", "SET k v EXAT 1700000000 -> OK", "PTTL k -> 5000")
	s.Advance(Moment{ElapsedUs: startUs, WallOffsetUs: 3600_000_007}, 0)
	s.play("TIME -> [1700003600 7]", "PTTL k -> 5000", "SET k v PXAT 1 -> OK", "EXISTS k -> 0")
}

func TestFarDeadlinesAreExact(t *testing.T) {
	s := newSession(t)
	s.play("SET k v PX 9000000000000000000 -> OK", "PTTL k -> 9000000000000000000",
		"PEXPIRE k 9223372036854775807 -> !ERR invalid expire time in 'pexpire' command")
	s.Advance(Moment{ElapsedUs: startUs, WallOffsetUs: -startUs}, 0)
	s.play("SET k v PXAT 9223372036854775807 -> OK", "PERSIST k -> 1", "PEXPIRE k -9223372036854775808 -> 1", "EXISTS k -> 0")
}

func TestExpiredKeysAreInvisibleUntilRemoved(t *testing.T) {
	s := newSession(t)
	for i := range 5000 {
		s.doArgs("PSETEX", strconv.Itoa(i), "5", "v")
	}
	s.play("SET stays v EX 100 -> OK", "RPUSH list a -> 1", "PEXPIRE list 6 -> 1", "SET n 7 PX 6 -> OK", "SET m v PX 6 -> OK")
	s.pass(10)
	if due, _ := s.NextDeadlineUs(); due > s.Now().ElapsedUs {
		t.Fatal("one Advance left no backlog")
	}
	s.restore()
	s.play("DBSIZE -> 1", "KEYS * -> [stays]", "GET 999 -> nil", "DEL 999 -> 0", "MOVE m 1 -> 0", "PERSIST m -> 0",
		"SADD list a -> 1", "TTL list -> -1", "INCR n -> 1", "TTL n -> -1",
		KeyspaceStats+" -> [[3 1]"+strings.Repeat(" [0 0]", 15)+"]")
	for range 10 {
		s.pass(0)
	}
	s.play("DEL stays list n -> 3")
	if s.MemoryBytes() != 0 {
		t.Errorf("%d bytes are still accounted", s.MemoryBytes())
	}
}

func TestReadRefusesToBeFirstToSeeAnExpiry(t *testing.T) {
	s := newSession(t)
	s.play("SET lease v PX 100 -> OK", "SET other w -> OK", "SADD set m -> 1", "PEXPIRE set 100 -> 1")
	read := func(line string, now Moment) string {
		out := reply.Writer{Buf: []byte("before")}
		ok := s.Read(toCommand(0, strings.Fields(line)...), now, 0, &out)
		if rest := out.Buf[len("before"):]; ok || len(rest) > 0 {
			return show(rest)
		}
		return "refused"
	}
	for _, c := range []struct{ command, early, late, logged string }{
		{"GET lease", "v", "refused", "nil"},
		{"PTTL lease", "60", "refused", "-2"},
		{"MGET other lease", "[w v]", "refused", "[w nil]"},
		{"GET set", "!WRONGTYPE Operation against a key holding the wrong kind of value", "refused", "nil"},
		{"SCARD set", "1", "refused", "0"},
		{"DBSIZE", "3", "refused", "1"},
		{"KEYS l*", "[lease]", "refused", "[]"},
		{"KEYS o*", "[other]", "[other]", "[other]"},
		{"GET other", "w", "w", "w"},
	} {
		saved := s.State
		s.restore()
		early, late := read(c.command, s.after(40)), read(c.command, s.after(101))
		s.pass(101)
		if logged := read(c.command, s.Now()); early != c.early || late != c.late || logged != c.logged {
			t.Errorf("%v: got %s, %s, %s", c, early, late, logged)
		}
		s.State = saved
	}
	if got := read("DEL other", s.Now()); got != "!ERR 'del' writes, and cannot run outside the log" {
		t.Errorf("a write through Read gives %s", got)
	}
}
