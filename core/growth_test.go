package core

import (
	"fmt"
	"strings"
	"testing"
)

var oom = "!" + errOutOfMemory.Error()

func (s *session) setMaxMemory(size string) {
	s.t.Helper()
	if got := s.send(SetMaxMemory([]byte(size))); got != "OK" {
		s.t.Fatalf("maxmemory %s: %s", size, got)
	}
}

func (s *session) transact(lines ...string) string {
	return s.send(Transaction(nil, queue(0, lines...)))
}

// exhaustReserve leaves less room than any command needs.
func (s *session) exhaustReserve() {
	s.setMaxMemory("0")
	s.do("SET pad x")
	s.setMaxMemory("1")
	for step := 4 << 20; step > 0; step /= 2 {
		s.tx.Begin(s.store, 0)
		if text, _ := s.tx.EditText("pad"); s.tx.Afford(int64(step)) == nil {
			text.Extend(text.Len() + step)
			s.tx.SaveText("pad", text)
		}
	}
}

func TestMaxMemoryFollowsTheVotersUnlessChosen(t *testing.T) {
	s := newSession(t)
	for _, step := range []struct {
		votersBytes int64
		set, want   string
	}{
		{0, "", "0"}, {900, "", "900"}, {900, "2KB", "2048"}, {500, "", "2048"}, {500, "3m", "3000000"},
		{500, "0", "0"}, {700, "", "0"}, {700, "Auto", "700"},
	} {
		if s.SetCapacity(Capacity{DataBytes: step.votersBytes}); step.set != "" {
			s.setMaxMemory(step.set)
		}
		var err error
		if s.State, err = Restore(s.Freeze().Records()); err != nil {
			t.Fatal(err)
		}
		if got := s.send(GetMaxMemory()); got != step.want {
			t.Fatalf("%+v: got %s", step, got)
		}
	}
	for _, bad := range []string{"", "gb", "-1", "1.5gb", "1 gb", "1tb", "9223372036854775808", "9000000000gb"} {
		if got := s.send(SetMaxMemory([]byte(bad))); got != "!"+errMaxMemory.Error() {
			t.Errorf("%q: %s", bad, got)
		}
	}
}

func TestPastMaxMemoryOnlyGrowthIsRefused(t *testing.T) {
	for _, reserve := range []bool{true, false} {
		s := newSession(t)
		s.play("MSET a 1 b 2 c 3 -> OK", "RPUSH l 2 1 3 -> 3", "HSET nested me 2 -> 1", "LOCK.ACQUIRE job 1000 ATTEMPT x -> 1",
			"LOCK.ACQUIRE job 1000 WAIT 0 ATTEMPT y -> waits", "ONCE early INCR a -> 2")
		if s.setMaxMemory("1"); !reserve {
			s.exhaustReserve()
		}
		s.play(
			"SET new 1 -> "+oom, "SET b 3 -> "+oom, "INCR a -> "+oom, "SEQ.NEXT s -> "+oom, "LOCK.ACQUIRE other 1000 -> "+oom,
			"SORT l STORE d -> "+oom, "HINCRBY nested me 1 -> "+oom, "LOCK.GUARD job 1 SET new 1 -> "+oom,
			"GET a -> 2", "SORT l -> [1 2 3]", "ONCE early INCR a -> 2", "SET b 2 PX 100 -> OK", "PEXPIRE c 50 -> 1",
			"LOCK.RENEW job 1 2000 -> 1", "LOCK.ACQUIRE job 1000 ATTEMPT x -> 1", "HINCRBY nested me -1 -> 1",
		)
		if got := s.transact("DEL a", "SET new 1"); got != "!"+errTransactionOOM.Error() {
			t.Fatalf("a transaction that grows: %s", got)
		}
		if got := s.transact("ONCE early INCR a", "GET a", "LOCK.GUARD job 1 LPOP l"); got != "[2 2 2]" {
			t.Fatalf("a transaction that does not grow: %s", got)
		}
		s.play("LOCK.RELEASE job 1 -> 1", "LOCK.RENEW job 2 1000 -> 1", "BLPOP l 0 -> [l 1]", "DEL a -> 1")
		s.pass(101)
		s.play("EXISTS b c -> 0")
	}
}

func TestScriptsPastMaxMemory(t *testing.T) {
	const (
		ifMine = "if redis.call('get', 'lock') ~= 'me' then return 0 end "
		grow   = "return redis.call('incr', 'n')"
	)
	for _, reserve := range []bool{true, false} {
		s := newSession(t)
		s.do("SET lock me")
		if s.setMaxMemory("1"); !reserve {
			s.exhaustReserve()
		}
		for _, step := range []struct {
			script, want string
			inReserve    bool
		}{
			{grow, oom, false},
			{"#!lua\nreturn 1", "!" + errScriptOOM.Error(), false},
			{"#!lua flags=no-writes\nreturn 1", "1", false},
			{"#!lua flags=allow-oom\n" + grow, "1", true},
			{"redis.call('del', 'n') " + grow, "1", true},
			{ifMine + "return redis.call('pexpire', 'lock', 100)", "1", false},
			{ifMine + "return redis.call('set', 'lock', 'me', 'px', 100)", "OK", false},
			{ifMine + "return redis.call('del', 'lock')", "1", false},
		} {
			if step.inReserve && !reserve {
				step.want = oom
			}
			if got := s.doArgs("EVAL", step.script, "0"); !strings.HasPrefix(got, step.want) {
				t.Errorf("%q with a reserve (%t): %s", step.script, reserve, got)
			}
		}
	}
}

func TestOnceRemembersAScriptThatWroteBeforeItsRefusal(t *testing.T) {
	s := newSession(t)
	s.setMaxMemory("1mb")
	for range 2 {
		got := s.doArgs("ONCE", "id", "EVAL", "redis.call('incr', 'n') redis.call('setrange', 'k', 100000000, 'x')", "0")
		if !strings.HasPrefix(got, oom) {
			t.Fatal(got)
		}
	}
	s.play("GET n -> 1")
}

func TestOnceForgetsARefusal(t *testing.T) {
	s := newSession(t)
	s.do("RPUSH l x y")
	s.setMaxMemory("1")
	s.play("ONCE id INCR n -> "+oom, "ONCE outer ONCE inner INCR m -> "+oom, "ONCE pop LPOP l -> x", "ONCE pop LPOP l -> x")
	s.setMaxMemory("0")
	s.play("ONCE id INCR n -> 1", "ONCE id INCR n -> 1", "ONCE outer ONCE inner INCR m -> 1")
}

func TestBookkeepingEndsWithTheReserve(t *testing.T) {
	for _, line := range []string{
		"ONCE id GET k", "RENAME k longer", "RENAMENX k longer", "SMOVE s other m", "BLPOP empty 0", "XREAD BLOCK 0 STREAMS x $",
		"XREADGROUP GROUP g c STREAMS x >", "XCLAIM x g c 0 1-1 FORCE", "XAUTOCLAIM x g c 0 0", "subscribe",
	} {
		for _, reserve := range []bool{true, false} {
			s := newSession(t)
			s.play("SET k v -> OK", "SADD s m n -> 2", "XADD x 1-1 f v -> 1-1", "XGROUP CREATE x g 0 -> OK")
			if s.setMaxMemory("1"); !reserve {
				s.exhaustReserve()
			}
			before := s.MemoryBytes()
			var got string
			if line == "subscribe" {
				got = s.send(SetSubscribed(1, 0, []string{"channel"}, true))
			} else {
				got = s.do(line)
			}
			if grew := s.MemoryBytes() > before; grew != reserve || (got == oom) == reserve {
				t.Errorf("%s with a reserve (%t): %s, and it grew: %t", line, reserve, got, grew)
			}
		}
	}
}

func TestNextInLineGetsTheLockWithNoReserveLeft(t *testing.T) {
	s := newSession(t)
	token := s.do("LOCK.ACQUIRE l 1000")
	s.play("LOCK.ACQUIRE l 1000 WAIT 0 OWNER "+strings.Repeat("o", 1000)+" -> waits", "LOCK.ACQUIRE l 1000 WAIT 0 -> waits")
	s.exhaustReserve()
	s.play("LOCK.RELEASE l " + token + " -> 1")
	if got := s.outcomes(); got == "" || strings.Contains(got, "OOM") {
		t.Errorf("the waiters got %q", got)
	}
	s.play("LOCK.ACQUIRE other 1000 -> " + oom)
}

func TestNoRequestJumpsFarPastMaxMemory(t *testing.T) {
	const limit, ceiling = 40 << 20, 50 << 20
	s := newSession(t)
	s.setMaxMemory(fmt.Sprint(limit))
	large := strings.Repeat("x", 12<<20)
	s.doArgs("SADD", "set", large)
	s.doArgs("RPUSH", "list", large)
	s.play("SETBIT bits 125829119 1 -> 0") // 15 MiB
	for _, line := range []string{
		"COPY set d", "SUNIONSTORE d set", "ZUNIONSTORE d 1 set", "SORT list ALPHA STORE d", "BITOP NOT d bits", "SET d " + large,
		"SETRANGE d 100000000 x", "SETBIT d 800000000 1", "BITFIELD d SET u8 800000000 1",
	} {
		if got := s.do(line); got != oom {
			t.Errorf("%.40s: %.40s", line, got)
		}
	}
	s.play("SUNIONSTORE set set -> 1", "DEL bits -> 1")
	if got, want := s.transact("COPY set a", "COPY set b", "COPY set c"), "[1 1 "+oom+"]"; got != want || s.MemoryBytes() > ceiling {
		t.Errorf("got %s and %d bytes, want %s", got, s.MemoryBytes(), want)
	}
}

func TestSmallNodesHaveSmallStringsAndReplies(t *testing.T) {
	s := newSession(t)
	s.SetCapacity(Capacity{NodeBytes: 8000})
	s.play("SETRANGE k 999 x -> 1000", "APPEND k x -> !"+errValueTooLargeToFit.Error(), "SETBIT k 8000 1 -> !"+errValueTooLargeToFit.Error(),
		"MGET k k -> !"+errReplyTooLarge.Error(), "RPUSH l 1 -> 1", "SORT l GET k* GET k* GET k* GET k* GET k* GET k* GET k* GET k* -> !"+errSortTooLarge.Error())
}

func TestSmallNodesHaveSmallWorkspaces(t *testing.T) {
	s := newSession(t)
	s.SetCapacity(Capacity{NodeBytes: 128 << 20})
	if got := s.doArgs("EVAL", "return #string.rep('x', 17 * 2^20)", "0"); !strings.Contains(got, "budget of 16 MiB") {
		t.Error(got)
	}
	s.SetCapacity(Capacity{NodeBytes: 1000})
	s.play("SADD a 1 2 3 -> 3", "SADD b 3 4 -> 2", "ZUNIONSTORE d 2 a b -> !"+errTooManyToCombine.Error(), "ZINTERSTORE d 2 a b -> 1", "ZUNIONSTORE d 2 a a -> 3")
}
