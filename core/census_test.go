package core

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"holdfast/core/store"
)

func TestCensusListsLocksOfAllDatabasesByTheirWaiters(t *testing.T) {
	s := newSession(t)
	s.play(
		"LOCK.ACQUIRE calm 5000 -> 1",
		"LOCK.ACQUIRE job 1000 OWNER ann -> 2",
		"LOCK.ACQUIRE job 1000 WAIT 0 OWNER bob -> waits",
		"BLPOP job 0 -> waits",
	)
	s.db = 9
	s.play(
		"LOCK.ACQUIRE job 3000 PERMITS 3 OWNER c -> 3",
		"LOCK.ACQUIRE job 100 PERMITS 3 OWNER d -> 4",
		"LOCK.ACQUIRE job 2000 PERMITS 3 OWNER e -> 5",
		"LOCK.ACQUIRE job 1 owner f PERMITS 3 WAIT 0 -> waits",
		"LOCK.ACQUIRE job 1 PERMITS 3 WAIT 0 ATTEMPT OWNER -> waits",
		"LOCK.ACQUIRE job 1 PERMITS 3 WAIT 0 OWNER g -> waits",
	)
	all := []ListedLock{
		{9, "job", 3, 3, 3, []ListedHolder{{"d", 4, -100e3}, {"e", 5, 1800e3}}, []ListedWaiter{{"f", "n1"}, {"", "n1"}}},
		{0, "job", 1, 1, 1, []ListedHolder{{"ann", 2, 800e3}}, []ListedWaiter{{"bob", "n1"}}},
		{0, "calm", 1, 1, 0, []ListedHolder{{"", 1, 4800e3}}, nil},
	}
	for limit := range 5 {
		want := LockCensus{Locks: 3, Holders: 5, Waiters: 4, Listed: all[:min(limit, len(all))]}
		if limit == 0 {
			want.Listed = nil
		}
		if got := s.LockCensus(s.after(200).ElapsedUs, CensusLimits{Locks: limit, PerLock: 2}); !reflect.DeepEqual(got, want) {
			t.Errorf("with room for %d:\n got %+v\nwant %+v", limit, got, want)
		}
	}
}

func TestCensusFindsTheLongestLinesAmongManyLocks(t *testing.T) {
	s := newSession(t)
	for i := range 20_000 {
		s.do(fmt.Sprintf("LOCK.ACQUIRE l%d 1000", i))
	}
	for i := range 30 {
		for range i {
			s.do(fmt.Sprintf("LOCK.ACQUIRE l%d 1000 WAIT 0", i))
		}
	}
	census := s.LockCensus(0, CensusLimits{Locks: 3, PerLock: 1})
	var names []string
	for _, lock := range census.Listed {
		names = append(names, lock.Name)
	}
	if census.Locks != 20_000 || census.Waiters != 435 || !slices.Equal(names, []string{"l29", "l28", "l27"}) {
		t.Errorf("%d locks, %d waiters, listed %v", census.Locks, census.Waiters, names)
	}
}

func TestEachExpiredKeyIsCountedOnce(t *testing.T) {
	const keys = 3 * store.ExpiriesPerAdvance
	s := newSession(t)
	for i := range keys {
		s.do(fmt.Sprintf("SET k%d v PX %d", i, 10+i))
	}
	s.play("SET deleted v PX 10 -> OK", "DEL deleted -> 1", "SET renewed v PX 10 -> OK", "SET renewed v -> OK")
	s.pass(keys + 10)
	// These have expired, and are yet to be removed.
	s.play(fmt.Sprintf("SET k%d v -> OK", keys-1), fmt.Sprintf("RPUSH k%d v -> 1", keys-2), fmt.Sprintf("DEL k%d -> 0", keys-3))
	s.pass(1)
	s.pass(1)
	if got, want := s.TakeCounts(), (Counts{Keys: 3, ExpiredKeys: keys}); got != want {
		t.Errorf("%+v, want %+v", got, want)
	}
	if again := s.TakeCounts().ExpiredKeys; again != 0 {
		t.Errorf("%d were counted again", again)
	}
}

func BenchmarkCensusOfAMillionLocks(b *testing.B) {
	s := newSession(b)
	for i := range 1_000_000 {
		s.do(fmt.Sprintf("LOCK.ACQUIRE l%d 1000", i))
	}
	for b.Loop() {
		s.LockCensus(0, CensusLimits{Locks: 100, PerLock: 4})
	}
}
