package core

import (
	"fmt"
	"testing"

	"holdfast/core/locks"
)

func (s *session) skip(steps int64) Skip {
	s.t.Helper()
	skip, err := s.Skip(steps)
	if err == nil {
		s.State, err = Restore(s.Freeze().Records())
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return skip
}

func TestSkipPassesWhatALostHistoryGaveOut(t *testing.T) {
	s := newSession(t)
	s.play("LOCK.ACQUIRE held 1000 -> 1", "SEQ.NEXT used COUNT 5 -> 1", "SEQ.CREATE unused START -50 STEP 10 -> OK", "SEQ.CREATE small MAX 99 -> OK")
	skip := s.skip(1000)
	if skip.NextToken != 1002 || skip.Sequences != 3 || len(skip.Exhausted) != 1 || skip.Exhausted[0].Name != "small" {
		t.Errorf("got %+v", skip)
	}
	s.play(
		"LOCK.RENEW held 1 1000 -> 1", "LOCK.ACQUIRE other 1000 -> 1002",
		"SEQ.NEXT used -> 1006", "SEQ.NEXT unused -> 9950", "SEQ.NEXT small -> !"+errSkippedPast.Error(),
		"SEQ.NEXT unknown -> 1001",
		"SEQ.CREATE later START 5000 STEP 2 -> OK", "SEQ.NEXT later -> 7000", "SEQ.CREATE later START 5000 STEP 2 -> OK",
		"SEQ.CREATE tiny MAX 10 -> OK", "SEQ.NEXT tiny -> !"+errSkippedPast.Error(),
		"SEQ.DROP small -> 1", "SEQ.CREATE small START 40 MAX 99 NOSKIP -> OK", "SEQ.NEXT small -> 40",
		"SEQ.CREATE small START 40 MAX 99 NOSKIP -> OK", "SEQ.NEXT small -> 41",
	)

	// A name that both histories lack has to pass both skips.
	s.skip(10)
	s.db = 3
	s.play("SEQ.NEXT unknown -> 1011")
}

func TestSkipKeepsTimedSequencesOnTheClock(t *testing.T) {
	const now, steps = startUs / 1000 << 20, 1 << 40
	s := newSession(t)
	s.play("SEQ.CREATE used TIME -> OK", fmt.Sprint("SEQ.NEXT used -> ", now), "SEQ.CREATE unused TIME -> OK")
	s.skip(steps)
	s.play(fmt.Sprint("SEQ.NEXT used -> ", now+steps+1), fmt.Sprint("SEQ.NEXT unused -> ", now),
		"SEQ.CREATE later TIME -> OK", fmt.Sprint("SEQ.NEXT later -> ", now))
}

func TestASkipThatLeavesNoTokenChangesNothing(t *testing.T) {
	s := newSession(t)
	s.play("LOCK.ACQUIRE a 1000 -> 1")
	if _, err := s.Skip(locks.MaxToken - 1); err == nil {
		t.Fatal("skipped every token")
	}
	s.play("SEQ.NEXT ids -> 1")
	s.skip(locks.MaxToken - 2)
	s.play(fmt.Sprint("LOCK.ACQUIRE b 1000 -> ", locks.MaxToken))
}
