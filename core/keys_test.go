package core

import (
	"strconv"
	"strings"
	"testing"

	"holdfast/core/tree"
)

func TestACopySharesNothingThatShows(t *testing.T) {
	s := newSession(t)
	s.fill("SADD set", 20_000, once)
	s.play("SETRANGE text 9000 a -> 9001")
	if spent := allocatedBytes(func() { s.play("COPY set set2 -> 1", "COPY text text2 -> 1") }); spent > 64<<10 {
		t.Errorf("copying allocated %d bytes", spent)
	}
	s.play("SREM set 1 -> 1", "SREM set2 2 -> 1", "SISMEMBER set 2 -> 1", "SISMEMBER set2 1 -> 1",
		"APPEND text b -> 9002", "APPEND text2 c -> 9002", "GETRANGE text -2 -1 -> ab", "GETRANGE text2 -2 -1 -> ac")
	before := s.MemoryBytes()
	if s.restore(); s.MemoryBytes() != before {
		t.Errorf("%d bytes restore as %d", before, s.MemoryBytes())
	}
}

func TestScanFindsWhatStaysThroughChangesAndRestores(t *testing.T) {
	const staying = 2000
	s := newSession(t)
	s.fill("MSET", staying, twice)
	s.fill("MSET", staying, func(n string) []string { return []string{"going" + n, n} })
	seen := map[string]int{}
	for cursor, round := "0", 0; cursor != "0" || round == 0; round++ {
		page := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(s.do("SCAN " + cursor + " COUNT 200")))
		if n, err := strconv.ParseUint(page[0], 10, 53); err != nil || len(page) > 201 {
			t.Fatalf("the cursor is %d (%v), after %d keys", n, err, len(page)-1)
		}
		cursor = page[0]
		for _, name := range page[1:] {
			seen[name]++
		}
		for i := 100 * round; i < 100*(round+1); i++ {
			s.doArgs("DEL", "going"+strconv.Itoa(i))
			s.doArgs("SET", "coming"+strconv.Itoa(i), "v")
		}
		s.restore()
	}
	for i := range staying {
		if times := seen[strconv.Itoa(i)]; times != 1 {
			t.Fatalf("key %d came %d times", i, times)
		}
	}
}

func TestScanKeepsTogetherWhatNoCursorTellsApart(t *testing.T) {
	const a, b = "mxcrd63aj4a", "iv4fvoovahd"
	if tree.Hash(a)>>11 != tree.Hash(b)>>11 {
		t.Fatal("the names do not collide")
	}
	s := newSession(t)
	s.play("MSET " + a + " v " + b + " v -> OK")
	if got := s.do("SCAN 0 COUNT 1"); !strings.Contains(got, a) || !strings.Contains(got, b) || !strings.HasPrefix(got, "[0 ") {
		t.Errorf("the scan gives %s", got)
	}
}

func TestRandomKeySkipsWhatHasExpired(t *testing.T) {
	s := newSession(t)
	for i := range 5000 {
		s.doArgs("SET", strconv.Itoa(i), "v", "PX", "1")
	}
	s.play("SET stays v -> OK")
	s.pass(5)
	s.play("RANDOMKEY -> stays", "EXPIRE stays 9 -> 1", "RANDOMKEY -> stays", "DEL stays -> 1", "RANDOMKEY -> nil")
}

func TestExpireTimeGivesBackTheDate(t *testing.T) {
	for _, offsetUs := range []int64{0, 1, 999, -1, -1500, 123_456_789} {
		s := newSession(t)
		s.Advance(Moment{ElapsedUs: startUs + 777, WallOffsetUs: offsetUs}, 1)
		s.play("SET k v -> OK", "PEXPIREAT k 5000000000123 -> 1")
		s.pass(1234)
		s.play("PEXPIRETIME k -> 5000000000123", "EXPIREAT k 5000000001 -> 1", "EXPIRETIME k -> 5000000001")
	}
}

func TestCostlyPatternsAreRefused(t *testing.T) {
	s := newSession(t)
	name, costly := strings.Repeat("x", 1<<20), "*["+strings.Repeat("x", 200)+"]y"
	s.doArgs("HSET", name, name, "v")
	s.doArgs("SADD", "set", name)
	s.doArgs("ZADD", "zset", "1", name)
	for _, start := range [][]string{{"KEYS"}, {"SCAN", "0", "MATCH"}, {"HSCAN", name, "0", "MATCH"}, {"SSCAN", "set", "0", "MATCH"}, {"ZSCAN", "zset", "0", "MATCH"}} {
		if got := s.doArgs(append(start, costly)...); got != "!"+errPatternTooCostly.Error() {
			t.Errorf("%s gives %.80s", start[0], got)
		}
	}
	s.play("KEYS *xxy* -> []")
}

func TestSortIsBounded(t *testing.T) {
	s := newSession(t)
	s.fill("RPUSH list", 10_000, once)
	manyGets := strings.Fields("SORT list" + strings.Repeat(" GET #", 1000))
	longName := []string{"SORT", "list", "BY", "*" + strings.Repeat("x", 1<<20)}
	for _, args := range [][]string{manyGets, longName} {
		if got := s.doArgs(args...); got != "!"+errSortTooLarge.Error() {
			t.Errorf("%.20s gives %.80s", args[:4], got)
		}
	}
}
