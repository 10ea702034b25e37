package core

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"holdfast/core/deletions"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

func (s *session) send(cmd wire.Command) string {
	var args []string
	for _, arg := range cmd.Args {
		args = append(args, string(arg))
	}
	return s.doArgs(args...)
}

func (s *session) watch(keys string) []byte {
	return []byte(s.send(Watch(s.db, bytes.Fields([]byte(keys)))))
}

func queue(db int, lines ...string) (commands []byte) {
	for _, line := range lines {
		commands = wire.AppendCommand(commands, toCommand(db, strings.Fields(line)...))
	}
	return commands
}

func (s *session) expectExec(watches []byte, want string, lines ...string) {
	s.t.Helper()
	if got := s.send(Transaction(watches, queue(s.db, lines...))); got != want {
		s.t.Fatalf("the transaction %q gives %.200s, want %s", lines, got, want)
	}
}

// script runs commands separated by ";". The word "pass" lets 100 ms go by.
func (s *session) script(text string) {
	s.t.Helper()
	for line := range strings.SplitSeq(text, ";") {
		switch line = strings.TrimSpace(line); {
		case line == "":
		case line == "pass":
			s.pass(100)
		case line == "backlog": // keys that the next "pass" removes in place of all others
			for i := range store.ExpiriesPerAdvance {
				s.do(fmt.Sprintf("SET backlog:%d v PX 1", i))
			}
		case strings.HasPrefix(line, "SELECT "):
			s.db = int(line[len(line)-1] - '0')
		default:
			if got := s.do(line); strings.HasPrefix(got, "!") {
				s.t.Fatalf("%s -> %s", line, got)
			}
		}
	}
}

func TestWatch(t *testing.T) {
	const fails, runs = "nil[]", "[]"
	for _, c := range []struct{ before, between, want string }{
		{"SET k v", "", runs},
		{"SET k v", "SET k v", fails},
		{"SET k v", "DEL k", fails},
		{"SET k v", "DEL k; SET k v", fails},
		{"SET k v", "EXPIRE k 9", fails},
		{"SET k v", "MOVE k 1; SELECT 1; MOVE k 0", fails},
		{"SET k v", "FLUSHDB", fails},
		{"SET k v", "SWAPDB 0 1; SWAPDB 0 1", fails},
		{"SET k v PX 50", "pass", fails},
		{"backlog; SET k v PX 50", "pass", fails},
		{"SADD k a", "SADD k b; SREM k b", fails},
		{"SADD k a", "SADD k a; SREM k b; PERSIST k; SETNX k v", runs},
		{"SET k v", "SET other v; DEL other; SELECT 1; SET k v; FLUSHDB; SWAPDB 1 2; SWAPDB 0 0", runs},

		{"", "SET k v", fails},
		{"", "SET k v; DEL k", fails},
		{"", "RPUSH k a; LPOP k", fails},
		{"", "SET k v; FLUSHALL", fails},
		{"", "SET k v PX 50; pass", fails},
		{"", "backlog; SET k v PX 50; pass", fails},
		{"", "SET k v; SWAPDB 0 1", fails},
		{"SELECT 1; SET k v; SELECT 0", "SWAPDB 0 1; DEL k", fails},
		{"SELECT 1; SET k v; SELECT 0", "SWAPDB 0 1; SWAPDB 0 1", fails},
		{"SET k v; DEL k", "DEL k; LPOP k; SET other v; DEL other", runs},
		{"SET other v", "SET more v; FLUSHALL", runs},
		{"SET other v", "SWAPDB 0 1; SELECT 1; SET k v; DEL k", runs},
		{"backlog; SET k v PX 50; pass", "pass", runs},
		{"backlog; SET k v PX 50; pass", "FLUSHDB", runs},
		{"backlog; SET k v PX 50; pass", "SWAPDB 0 1; SWAPDB 0 1", runs},
	} {
		t.Run(c.before+" WATCH "+c.between, func(t *testing.T) {
			s := newSession(t)
			s.script(c.before)
			watches := append(s.watch("untouched"), s.watch("k")...)
			s.restore()
			s.script(c.between)
			s.expectExec(watches, c.want)
			s.restore()
			s.expectExec(watches, c.want)
		})
	}
}

func TestWatchBeyondTheRecordOfDeletions(t *testing.T) {
	s := newSession(t)
	s.do("SET present v")
	s.fill("MSET", deletions.Reach+1, twice)
	present, missing := s.watch("present"), s.watch("missing")
	s.fill("DEL", deletions.Reach+1, once) // of keys older than the watch
	s.expectExec(missing, "[]")

	s.fill("MSET", deletions.Reach, twice)
	s.fill("DEL", deletions.Reach, once)
	s.expectExec(missing, "[]")
	frozen := s.Freeze()
	before := snapshot(frozen)
	s.script("SET one more; DEL one")
	if !bytes.Equal(snapshot(frozen), before) {
		t.Error("a deletion changed an earlier snapshot")
	}
	s.restore()
	s.expectExec(missing, "nil[]")
	s.expectExec(present, "[]")

	missing = s.watch("missing")
	s.do("SET missing v")
	s.fill("MSET", deletions.Reach, twice)
	s.do("FLUSHDB")
	s.expectExec(missing, "nil[]")
}

func TestATransactionIsOneStep(t *testing.T) {
	s := newSession(t)
	s.play("BLPOP q 0 -> waits", "LOCK.ACQUIRE l 1000 -> 1", "LOCK.ACQUIRE l 1000 WAIT 0 -> waits")
	s.expectExec(nil, "[1 a 1 !"+store.ErrWrongType.Error()+" nil[] nil 1 nil 1 1]",
		"RPUSH q a", "LPOP q", "RPUSH q b", "INCR q", "BLPOP none 0", "BLMOVE none q LEFT LEFT 0",
		"LOCK.RELEASE l 1", "LOCK.ACQUIRE l 1000 WAIT 0", "ONCE id INCR n", "ONCE id INCR n")
	s.expectOutcomes("1:[q b] 3:2")
	if s.HasWaiters("n1") {
		t.Error("a command of the transaction waits")
	}

	watches := s.watch("n")
	s.do("INCR n")
	s.expectExec(watches, "nil[]", "DEL n")
	if got := s.send(Transaction(nil, append(queue(1, "SET n other"), queue(0, "GET n")...))); got != "[OK 2]" {
		t.Errorf("across databases: %s", got)
	}
}

func TestATransactionCannotBeNestedOrMalformed(t *testing.T) {
	s := newSession(t)
	s.expectExec(nil, "[!"+errNotInTransaction.Error()+"]", transactionName+" a b")
	if got := s.doArgs("ONCE", "id", transactionName, "", ""); !strings.HasPrefix(got, "!ERR unknown command") || Lookup([]byte(transactionName)) != nil {
		t.Errorf("under ONCE: %s", got)
	}
	commands := queue(0, "SET k v", "SET k w")
	for _, cmd := range []wire.Command{Transaction(nil, commands[:len(commands)-1]), Transaction([]byte{99, 0, 0, 0, 0}, commands)} {
		if got := s.send(cmd); got != "!"+errMalformed.Error() {
			t.Errorf("%q gives %s", cmd.Args, got)
		}
	}
	s.play("EXISTS k -> 0")
}

func TestATransactionRunsItsWritesPastTheReplyLimit(t *testing.T) {
	s, long := newSession(t), strings.Repeat("x", 200)
	s.do("SET k " + long)
	var out reply.Writer
	err := direct{s.State, "n1", resolveChain}.runAll(queue(0, "GET k", "GET k", "GET k", "INCR n", "GETDEL k"), 300, &out)
	if got, want := show(out.Buf), fmt.Sprintf("[%s !%v !%v 1 !%v]", long, errReplyLeftOut, errReplyTooLarge, errReplyLeftOut); err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	s.play("EXISTS k -> 0")
}
