package core

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestATransactionRefusesReadsOnceItHasWorkedTooLong(t *testing.T) {
	s := newSession(t)
	s.do("SET k " + strings.Repeat("x", 8191))
	lines := append(slices.Repeat([]string{"LCS k k LEN"}, maxTransactionSteps/maxSubsequenceCells), "INCR n", "ONCE id GET n")
	got := s.send(Transaction(nil, queue(0, lines...)))
	if !strings.Contains(got, "8191 1 ") || !strings.Contains(got, errTransactionCostly.Error()) {
		t.Errorf("got %s", got)
	}
}

func TestSwappingAgainAndAgainWakesEachLineOnce(t *testing.T) {
	s := newSession(t)
	var keys []string
	for i := range 1000 {
		keys = append(keys, fmt.Sprint(i))
	}
	s.play("BLPOP " + strings.Join(keys, " ") + " 0 -> waits")
	exec := Transaction(nil, queue(0, slices.Repeat([]string{"SWAPDB 0 1"}, 1000)...))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s.send(exec)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 { // a million lines take over 32 MiB
		t.Errorf("it allocated %d bytes", allocated)
	}
}

func TestBitopRefusesCopiesBeyondItsLimit(t *testing.T) {
	s := newSession(t)
	s.play("SETBIT blank 4294967295 0 -> 0", "BITOP NOT ones blank -> 536870912")
	inputs := "ones"
	for i := range maxBitopBytes / maxValueBytes {
		s.play(fmt.Sprint("COPY ones copy", i, " -> 1"))
		inputs += fmt.Sprint(" copy", i)
	}
	if got := s.do("BITOP OR all " + inputs); !strings.Contains(got, errBitopTooLarge.Error()) {
		t.Errorf("got %s", got)
	}
}
