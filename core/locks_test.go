package core

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/store"
)

// rejoin applies a command as a waiter that lines up again after an eviction.
func (s *session) rejoin(line string, waitedMs int64) string {
	return s.doWaited(waitedMs, strings.Fields(line)...)
}

// readAfter answers outside the log, ms from now.
func (s *session) readAfter(ms int64, line string) string {
	var out reply.Writer
	if !s.Read(toCommand(s.db, strings.Fields(line)...), s.after(ms), 0, &out) {
		return "needs the log" + string(out.Buf)
	}
	return show(out.Buf)
}

func TestARetryTakesOverItsAttemptsPlace(t *testing.T) {
	s := newSession(t)
	s.play("LOCK.ACQUIRE l 900 -> 1", "LOCK.ACQUIRE l 900 WAIT 10 ATTEMPT a -> waits", "LOCK.ACQUIRE l 900 WAIT 0 -> waits",
		"LOCK.ACQUIRE l 500 WAIT 50 ATTEMPT a -> waits")
	s.expectOutcomes("2:nil")
	if got := s.rejoin("LOCK.ACQUIRE l 900 WAIT 0 ATTEMPT a", 5); got != "nil" {
		t.Errorf("the older request gets %s", got)
	}
	s.restore()
	s.pass(20)
	s.play("LOCK.RELEASE l 1 -> 1", "LOCK.INFO l -> [permits 1 holders [[owner  token 2 ttl-ms 500]] waiters 1]")
	s.expectOutcomes("4:2")
}

func TestAttemptsOfDifferentLocksNeverMeet(t *testing.T) {
	s := newSession(t)
	s.play("LOCK.ACQUIRE bc 9 -> 1", "LOCK.ACQUIRE c 9 -> 2", "LOCK.ACQUIRE bc 9 WAIT 0 ATTEMPT a -> waits",
		"LOCK.ACQUIRE c 9 WAIT 0 ATTEMPT ab -> waits", "LOCK.ACQUIRE c 9 WAIT 0 ATTEMPT a -> waits")
	s.db = 1
	s.play("LOCK.ACQUIRE c 9 -> 3", "LOCK.ACQUIRE c 9 WAIT 0 ATTEMPT a -> waits")
	s.expectOutcomes("")
}

func TestALateEntryTakesDeadlinesInOrder(t *testing.T) {
	s := newSession(t)
	s.play("LOCK.ACQUIRE l 100 -> 1", "LOCK.ACQUIRE l 100 WAIT 90 -> waits", "LOCK.ACQUIRE l 100 WAIT 110 -> waits", "LOCK.ACQUIRE l 100 WAIT 120 -> waits")
	s.pass(500)
	s.expectOutcomes("2:nil 3:2 4:nil")
	if due, _ := s.NextDeadlineUs(); due != startUs+600_001 {
		t.Errorf("the new lease lapses after %d us", due-startUs)
	}
}

func TestLeasesThatAwaitRemovalHaveLapsed(t *testing.T) {
	s := newSession(t)
	for i := range store.ExpiriesPerAdvance {
		s.do(fmt.Sprintf("LOCK.ACQUIRE filler%d 1", i))
	}
	free, wanted := s.do("LOCK.ACQUIRE free 2 ATTEMPT a"), s.do("LOCK.ACQUIRE wanted 2")
	s.play("LOCK.ACQUIRE wanted 50 WAIT 0 -> waits")
	waiter := s.serial
	s.pass(3)
	if due, _ := s.NextDeadlineUs(); due > s.Now().ElapsedUs {
		t.Fatal("one entry removed every lease")
	}
	s.restore()
	s.play("LOCK.LIST -> []", "LOCK.INFO free -> nil", "LOCK.RENEW free "+free+" 9 -> 0", "LOCK.RELEASE free "+free+" -> 0",
		"LOCK.GUARD wanted "+wanted+" GET k -> !"+errFenced.Error(),
		"LOCK.ACQUIRE free 9 PERMITS 2 -> 1027", "LOCK.ACQUIRE free 9 PERMITS 2 ATTEMPT a -> 1028",
		"LOCK.ACQUIRE wanted 9 -> nil", "LOCK.ACQUIRE wanted 9 PERMITS 2 -> !ERR the lock is in use with PERMITS 1, not 2",
		"LOCK.INFO wanted -> [permits 1 holders [] waiters 1]")
	s.pass(0)
	s.expectOutcomes(fmt.Sprint(waiter, ":1029"))
}

func TestAMassLapseServesItsLineInBoundedSteps(t *testing.T) {
	const permits = store.ExpiriesPerAdvance + 10
	s := newSession(t)
	for range 2 * permits {
		s.do(fmt.Sprint("LOCK.ACQUIRE l 5 WAIT 0 PERMITS ", permits))
	}
	for _, step := range []struct{ ms, served int }{{6, store.ExpiriesPerAdvance}, {0, 10}} {
		if s.pass(int64(step.ms)); len(s.TakeOutcomes()) != step.served {
			t.Fatalf("an entry served other than %d", step.served)
		}
	}
}

func TestReadsOfLocksWaitForTheLog(t *testing.T) {
	s := newSession(t)
	s.play("LOCK.ACQUIRE short 10 -> 1", "LOCK.ACQUIRE long 90 -> 2", "LOCK.ACQUIRE long 90 WAIT 50 -> waits")
	for _, c := range []struct {
		ms         int64
		line, want string
	}{
		{10, "LOCK.INFO short", "[permits 1 holders [[owner  token 1 ttl-ms 0]] waiters 0]"},
		{10, "LOCK.LIST", "[long short]"},
		{11, "LOCK.INFO short", "needs the log"},
		{11, "LOCK.LIST", "needs the log"},
		{11, "LOCK.LIST l*", "[long]"},
		{49, "LOCK.INFO long", "[permits 1 holders [[owner  token 2 ttl-ms 41]] waiters 1]"},
		{50, "LOCK.INFO long", "needs the log"},
		{99, "LOCK.INFO other", "nil"},
	} {
		if got := s.readAfter(c.ms, c.line); got != c.want {
			t.Errorf("after %d ms, %s gives %s, want %s", c.ms, c.line, got, c.want)
		}
	}
}

// handOvers returns a step in which the oldest holder of a full semaphore releases
// it to the head of the line, and lines up at the back.
func handOvers(t testing.TB, permits, waiters int) (step func()) {
	s, token := newSession(t), 0
	acquire := func() {
		s.doArgs("LOCK.ACQUIRE", "l", "60000", "WAIT", "60000", "PERMITS", strconv.Itoa(permits), "ATTEMPT", strconv.FormatUint(s.serial, 10))
	}
	for range permits + waiters {
		acquire()
	}
	return func() {
		token++
		if s.doArgs("LOCK.RELEASE", "l", strconv.Itoa(token)) != "1" || len(s.TakeOutcomes()) != 1 {
			t.Fatalf("token %d was not handed over", token)
		}
		acquire()
	}
}

var crowds = []struct{ permits, waiters int }{{1, 10}, {1, 10_000}, {10_000, 10}, {10_000, 10_000}}

func TestAHandOverAllocatesNoMoreInACrowd(t *testing.T) {
	var alone float64
	for i, crowd := range crowds {
		allocations := testing.AllocsPerRun(2000, handOvers(t, crowd.permits, crowd.waiters))
		if i == 0 {
			alone = allocations
		}
		if t.Logf("%+v: %v allocations", crowd, allocations); allocations > alone+2 {
			t.Fail()
		}
	}
}

func BenchmarkLockHandOver(b *testing.B) {
	for _, crowd := range crowds {
		b.Run(fmt.Sprintf("permits=%d/waiters=%d", crowd.permits, crowd.waiters), func(b *testing.B) {
			step := handOvers(b, crowd.permits, crowd.waiters)
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
		})
	}
}

func TestLocksAndRequestsLeaveNothingBehind(t *testing.T) { checkNothingIsLeft(t, 20_000) }

func checkNothingIsLeft(t *testing.T, count int) {
	const noiseBytes = 128 << 10
	s := newSession(t)
	before := liveHeapBytes()
	check := func(what string) {
		t.Helper()
		for due, pending := s.NextDeadlineUs(); pending; due, pending = s.NextDeadlineUs() {
			s.Advance(Moment{ElapsedUs: max(due, s.Now().ElapsedUs)}, 0)
		}
		if grown := liveHeapBytes() - before; grown > noiseBytes || s.MemoryBytes() != 0 {
			t.Errorf("%s leave %d bytes live and %d accounted", what, grown, s.MemoryBytes())
		}
	}
	each := func(form, want string) {
		for i := 1; i <= count; i++ {
			n := strconv.Itoa(i)
			s.play(strings.ReplaceAll(form+" -> "+want, "#", n))
		}
	}
	each("LOCK.ACQUIRE lock# 1000 OWNER me ATTEMPT #", "#")
	each("LOCK.RELEASE lock# #", "1")
	check("released locks")
	each("ONCE take# LOCK.GUARD lock# # GET k", "!"+errFenced.Error())
	check("lapsed requests")
	for i := range count {
		s.doArgs("LOCK.ACQUIRE", strconv.Itoa(i), "1000")
	}
	check("lapsed locks")
}

func TestAMassLapseTimesOutNoWaiterWhoseLockWasFreeInTime(t *testing.T) {
	s := newSession(t)
	for i := range store.ExpiriesPerAdvance {
		s.do(fmt.Sprint("LOCK.ACQUIRE other", i, " 5"))
	}
	s.do("LOCK.ACQUIRE l 10")
	s.play("LOCK.ACQUIRE l 10 WAIT 12 -> waits")
	s.pass(13)
	s.pass(0)
	s.expectOutcomes(fmt.Sprintf("%d:%d", s.serial, store.ExpiriesPerAdvance+2))
}
