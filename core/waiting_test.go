package core

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"holdfast/core/reply"
)

func TestWaitersAreServedInOrderOfArrival(t *testing.T) {
	s := newSession(t)
	s.play("BLPOP a b 0 -> waits", "BRPOP b b 0 -> waits", "BLPOP b a 0 -> waits", "BLPOP a 0 -> waits")
	s.restore()
	s.play("RPUSH b 1 2 -> 2", "EXISTS b -> 0")
	s.expectOutcomes("1:[b 1] 2:[b 2]")
	s.play("RPUSH a 3 4 5 -> 3", "LRANGE a 0 -1 -> [5]", "DEL a -> 1")
	s.expectOutcomes("3:[a 3] 4:[a 4]")
	if s.HasWaiters("n1") || s.MemoryBytes() != 0 {
		t.Errorf("waiters remain, or %d bytes", s.MemoryBytes())
	}
}

func TestAnElementPassesAlongAChain(t *testing.T) {
	s := newSession(t)
	s.play("BLPOP c 0 -> waits", "BLMOVE b c LEFT LEFT 0 -> waits", "BLMOVE a b LEFT LEFT 0 -> waits", "BLPOP a 0 -> waits",
		"RPUSH a x y -> 2", "DBSIZE -> 0")
	s.expectOutcomes("3:x 4:[a y] 2:x 1:[c x]")
}

func TestARingOfMovesEnds(t *testing.T) {
	s := newSession(t)
	s.play("BLMOVE a b LEFT LEFT 0 -> waits", "BLMOVE b a LEFT LEFT 0 -> waits", "BLMOVE a a LEFT RIGHT 0 -> waits",
		"RPUSH a x -> 1", "LRANGE a 0 -1 -> [x]")
	s.expectOutcomes("1:x 2:x 3:x")
}

func TestOnlyAListInTheSameDatabaseServes(t *testing.T) {
	s := newSession(t)
	s.play("BLPOP k 0 -> waits", "SET k v -> OK", "DEL k -> 1", "SADD k m -> 1", "FLUSHALL -> OK")
	s.db = 1
	s.play("RPUSH k x -> 1")
	s.expectOutcomes("")
	s.play("MOVE k 0 -> 1")
	s.expectOutcomes("1:[k x]")
}

func TestAMoveToTheWrongTypeLeavesTheElementForTheNext(t *testing.T) {
	s := newSession(t)
	s.play("BLMOVE a b LEFT LEFT 0 -> waits", "BLPOP a 0 -> waits", "SET b v -> OK", "RPUSH a x -> 1")
	s.expectOutcomes("1:!WRONGTYPE Operation against a key holding the wrong kind of value 2:[a x]")
}

func TestWaitersTimeOutInOrderOfDeadline(t *testing.T) {
	s := newSession(t)
	s.play("BLPOP k 0.2 -> waits", "BLMOVE k l LEFT LEFT 0.1 -> waits", "BLPOP k 0.1 -> waits", "BLPOP k 0 -> waits", "BLPOP k 0.0001 -> waits")
	if due, _ := s.NextDeadlineUs(); due != startUs+1000 {
		t.Errorf("the first is due after %d us", due-startUs)
	}
	s.pass(99)
	s.expectOutcomes("5:nil[]")
	s.restore()
	s.pass(101)
	s.expectOutcomes("2:nil[] 3:nil[] 1:nil[]")
	if _, pending := s.NextDeadlineUs(); pending || !s.HasWaiters("n1") {
		t.Error("the waiter without a time-out has one")
	}
}

func TestTickets(t *testing.T) {
	s := newSession(t)
	var out reply.Writer
	wait := func(id WaiterID, waitedMs int64) bool {
		return s.Apply(toCommand(0, "BLPOP", "k", "1"), Ticket{ID: id, WaitedMs: waitedMs}, &out)
	}
	first, second, other := WaiterID{Origin: "a", Serial: 9}, WaiterID{Origin: "a", Serial: 7}, WaiterID{Origin: "b", Serial: 9}
	if !wait(first, 400) || !wait(other, 0) || !wait(second, 0) || !wait(first, 0) || len(out.Buf) > 0 {
		t.Fatal("one did not wait")
	}
	if wait(WaiterID{Origin: "c"}, 1000) || show(out.Buf) != "nil[]" {
		t.Error("one whose time was up did not time out at once")
	}
	if due, _ := s.NextDeadlineUs(); due != startUs+600_000 || !slices.Equal(s.Waiters("a"), []WaiterID{second, first}) {
		t.Errorf("due after %d us; waiting: %v", due-startUs, s.Waiters("a"))
	}
	if !s.Withdraw(other) || s.Withdraw(other) || s.HasWaiters("b") {
		t.Error("withdrawing works other than once")
	}
	s.play("RPUSH k x y z -> 3")
	s.expectOutcomes("9:[k x] 7:[k y]")
}

func TestTenThousandWaiters(t *testing.T) {
	const count = 10000
	s := newSession(t)
	var want []string
	for serial := 1; serial <= count; serial++ {
		s.play(fmt.Sprintf("BLPOP own%d shared %d -> waits", serial, serial%7))
		if serial%2 == 0 {
			want = append(want, fmt.Sprintf("%d:[shared %d]", serial, len(want)))
		}
	}
	for serial := uint64(1); serial <= count; serial += 2 {
		s.Withdraw(WaiterID{Origin: "n1", Serial: serial})
	}
	s.fill("RPUSH shared", len(want), once)
	s.expectOutcomes(strings.Join(want, " "))
	if s.MemoryBytes() != 0 {
		t.Errorf("%d bytes are still accounted", s.MemoryBytes())
	}
}
