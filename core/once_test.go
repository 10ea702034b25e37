package core

import (
	"bytes"
	"fmt"
	"testing"

	"holdfast/core/store"
)

func TestASteadyFlowOfRequestsIsSweptOnceASecond(t *testing.T) {
	s := newSession(t)
	for i := range 1000 {
		s.do(fmt.Sprintf("ONCE %d GET k", i))
		s.pass(5)
	}
	ticks := 0
	for due, pending := s.NextDeadlineUs(); pending; due, pending = s.NextDeadlineUs() {
		s.Advance(Moment{ElapsedUs: due}, 0)
		ticks++
	}
	if ticks != 5 || s.MemoryBytes() != 0 {
		t.Errorf("five seconds of requests take %d entries, and leave %d bytes", ticks, s.MemoryBytes())
	}
}

func TestARequestThatAwaitsRemovalHasLapsed(t *testing.T) {
	s := newSession(t)
	for i := range store.ExpiriesPerAdvance {
		s.do(fmt.Sprintf("ONCE %d GET k", i))
	}
	s.pass(1)
	s.play("ONCE last INCR n -> 1")
	s.pass(onceWindowMs + 2000)
	if due, _ := s.NextDeadlineUs(); due > s.Now().ElapsedUs {
		t.Fatal("one entry removed every request")
	}
	s.play("ONCE last INCRBY n 5 -> 6")
	s.pass(1)
	s.play("ONCE last INCRBY n 5 -> 6")
}

func TestUnwrap(t *testing.T) {
	for line, want := range map[string]string{
		"GET k": "GET k", "once id LOCK.GUARD l 1 MSET a 1": "MSET a 1", "ONCE id NOPE": "NOPE", "ONCE id LOCK.GUARD l 1": "LOCK.GUARD l 1",
	} {
		if got := bytes.Join(Unwrap(bytes.Fields([]byte(line))), []byte(" ")); string(got) != want {
			t.Errorf("%s unwraps to %s", line, got)
		}
	}
}
