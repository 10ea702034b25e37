//go:build long

package core

import (
	"strconv"
	"strings"
	"testing"
)

// Any step that took time in proportion to a collection's size would make this run for hours.
func TestCollectionsOfTenMillion(t *testing.T) {
	const size, rounds = 10_000_000, 20_000
	for _, c := range []struct {
		load  string
		item  func(string) []string
		round []string // with "#" for the round's number
		end   []string
	}{
		{"RPUSH k", once,
			[]string{"LINDEX k 0 -> #", "LMOVE k k LEFT RIGHT -> #", "LINDEX k -1 -> #"},
			[]string{"LINDEX k 5000000 -> 5020000", "LTRIM k 5000000 5000001 -> OK", "LRANGE k 0 -1 -> [5020000 5020001]"}},
		{"HSET k", twice,
			[]string{"HGET k # -> #", "HDEL k # -> 1"},
			[]string{"HGET k 9999999 -> 9999999", "HEXISTS k 0 -> 0"}},
		{"SADD k", once,
			[]string{"SREM k # -> 1", "SADD k # -> 1", "SISMEMBER k # -> 1"},
			[]string{"SCARD k -> 10000000"}},
		{"ZADD k", twice,
			[]string{"ZRANK k # -> #", "ZCOUNT k -inf (# -> #", "ZRANGE k 0 inf BYSCORE LIMIT # 1 -> [#]", "ZREM k # -> 1", "ZADD k # # -> 1"},
			[]string{"ZREMRANGEBYRANK k 1 999999 -> 999999", "ZRANGE k 0 1 -> [0 1000000]"}},
	} {
		s := newSession(t)
		s.fill(c.load, size, c.item)
		for i := range rounds {
			s.Freeze()
			for _, line := range c.round {
				s.play(strings.ReplaceAll(line, "#", strconv.Itoa(i)))
			}
		}
		before := s.MemoryBytes()
		if s.restore(); s.MemoryBytes() != before {
			t.Errorf("%s: %d bytes restore as %d", c.load, before, s.MemoryBytes())
		}
		s.play(c.end...)
		if s.play("DEL k -> 1"); s.MemoryBytes() != 0 {
			t.Errorf("%s: %d bytes are still accounted", c.load, s.MemoryBytes())
		}
	}
}

func TestAValueStopsAt512MiB(t *testing.T) {
	s := newSession(t)
	s.doArgs("SET", "k", strings.Repeat("x", maxValueBytes))
	s.play("APPEND k x -> !"+errValueTooLarge.Error(), "STRLEN k -> 536870912")
}

func TestAMillionLocksAndRequestsLeaveNothingBehind(t *testing.T) { checkNothingIsLeft(t, 1_000_000) }

func TestAChainOfMovesStopsCopyingAt1GiB(t *testing.T) {
	const elementBytes, served = 16 << 20, 1 << 30 / (16 << 20)
	s := newSession(t)
	for range served + 2 {
		s.play("BLMOVE q q LEFT LEFT 0 -> waits")
	}
	s.play("BLPOP q 0 -> waits")
	s.doArgs("RPUSH", "q", strings.Repeat("x", elementBytes))
	outcomes := s.TakeOutcomes()
	if len(outcomes) != served+3 {
		t.Fatalf("%d waiters were answered", len(outcomes))
	}
	for i, o := range outcomes {
		if refused := len(o.Reply) < elementBytes; refused != (i == served || i == served+1) || refused && show(o.Reply) != "!"+errServedTooMuch.Error() {
			t.Errorf("waiter %d gets %.40s", i, show(o.Reply))
		}
	}
}
