package core

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"holdfast/core/reply"
	"holdfast/core/topics"
	"holdfast/core/wire"
)

// take runs a command that does not wait, and returns what would revoke it.
func (s *session) take(line string) Revocation {
	var out reply.Writer
	s.Apply(toCommand(s.db, strings.Fields(line)...), Ticket{PopReceipts: true}, &out)
	return Revocation{Receipt: bytes.Clone(s.PopReceipt()), Reply: out.Buf}
}

// served returns what would revoke the outcomes so far.
func (s *session) served() (all []Revocation) {
	for _, o := range s.TakeOutcomes() {
		all = append(all, Revocation{Receipt: o.Receipt, Reply: o.Reply})
	}
	return all
}

const fillList, fillSortedSet = "RPUSH k a b c", "ZADD k -inf a 0.1 b 7 c"

var blockingPops = map[string]string{
	"BLPOP none k 0": fillList, "BRPOP none k 0": fillList,
	"BLMPOP 0 2 none k LEFT COUNT 2": fillList, "BLMPOP 0 1 k RIGHT COUNT 2": fillList, "BLMPOP 0 1 k RIGHT COUNT 9": fillList,
	"BZPOPMIN none k 0": fillSortedSet, "BZPOPMAX none k 0": fillSortedSet,
	"BZMPOP 0 2 none k MIN COUNT 2": fillSortedSet, "BZMPOP 0 1 k MAX COUNT 9": fillSortedSet,
}

func TestARevokedPopLeavesTheKeyAsItWas(t *testing.T) {
	for pop, fill := range blockingPops {
		for _, waits := range []bool{false, true} {
			t.Run(fmt.Sprint(pop, " ", waits), func(t *testing.T) {
				s, untouched := newSession(t), newSession(t)
				s.db, untouched.db = 3, 3
				untouched.do(fill)
				if waits {
					s.play(pop + " -> waits")
					s.do(fill)
					s.Revoke(s.served()...)
				} else {
					s.do(fill)
					s.Revoke(s.take(pop))
				}
				for _, look := range []string{"LRANGE k 0 -1", "ZRANGE k 0 -1 WITHSCORES", "PTTL k", "DBSIZE"} {
					s.play(look + " -> " + untouched.do(look))
				}
				if got, want := s.MemoryBytes(), untouched.MemoryBytes(); got != want {
					t.Errorf("%d bytes are accounted, want %d", got, want)
				}
			})
		}
	}
}

func TestARevokedPopMeetsWhatHasHappenedSince(t *testing.T) {
	const list, sortedSet = "RPUSH k a; PEXPIRE k 100; BLPOP k 0", "ZADD k 1 a; PEXPIRE k 100; BZPOPMIN k 0"
	for name, c := range map[string]struct {
		before    string
		passMs    int64
		meanwhile string
		after     []string
	}{
		"emptied":            {list, 40, "", []string{"LRANGE k 0 -1 -> [a]", "PTTL k -> 60"}},
		"emptied sorted set": {sortedSet, 40, "", []string{"ZSCORE k a -> 1", "PTTL k -> 60"}},
		"expired":            {list, 101, "", []string{"DBSIZE -> 0"}},
		"made anew":          {list, 101, "RPUSH k b", []string{"LRANGE k 0 -1 -> [a b]", "PTTL k -> -1"}},
		"another type":       {list, 0, "SET k v", []string{"GET k -> v", "PTTL k -> -1"}},
		"a list instead":     {sortedSet, 0, "RPUSH k b", []string{"LRANGE k 0 -1 -> [b]"}},
		"added again":        {sortedSet, 0, "ZADD k 5 a", []string{"ZSCORE k a -> 5"}},
		"past maxmemory":     {list, 0, "RPUSH other x; holdfast.setmaxmemory 1", []string{"LLEN k -> 1", "RPUSH k b -> !" + errOutOfMemory.Error()}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			var pop Revocation
			for line := range strings.SplitSeq(c.before, ";") {
				pop = s.take(line)
			}
			s.pass(c.passMs)
			for line := range strings.FieldsFuncSeq(c.meanwhile, func(r rune) bool { return r == ';' }) {
				s.do(line)
			}
			s.Revoke(pop)
			s.play(c.after...)
		})
	}
}

func TestOnlyABlockingPopOnItsOwnHasAReceipt(t *testing.T) {
	for _, line := range []string{
		"LPOP k", "LMPOP 1 k LEFT", "BLMOVE k to LEFT LEFT 0", "BRPOPLPUSH k to 0", "XREADGROUP GROUP g c BLOCK 0 STREAMS s >",
		"ONCE id BLPOP k 0", "LOCK.GUARD l 1 BLPOP k 0", "EVAL return(redis.call('BLPOP','k',0)) 0", "BZPOPMIN k 0", "BLPOP none 0",
	} {
		s := newSession(t)
		s.play(fillList+" -> 3", "LOCK.ACQUIRE l 100 -> 1", "XADD s 1 f v -> 1-0", "XGROUP CREATE s g 0 -> OK", "BLPOP k 0 -> [k a]")
		if r := s.take(line); len(r.Receipt) > 0 {
			t.Errorf("%s -> %s has a receipt", line, show(r.Reply))
		}
	}
}

func TestElementsThatGoBackServeWaitersInOrder(t *testing.T) {
	s := newSession(t)
	s.play("BLPOP k 0 -> waits", "BLPOP k 0 -> waits", "BLPOP k 0 -> waits", "RPUSH k a b -> 2")
	s.Revoke(s.served()...)
	s.expectOutcomes("3:[k a]")
	s.play("LRANGE k 0 -1 -> [b]")
}

func TestPuttingBackIsAChangeLikeAnyOther(t *testing.T) {
	for _, c := range []struct{ fill, pop, event string }{
		{"RPUSH k a", "BLPOP k 0", "lpush"}, {"RPUSH k a", "BRPOP k 0", "rpush"}, {"ZADD k 1 a", "BZPOPMAX k 0", "zadd"},
	} {
		a := newAudience(t)
		a.do(c.fill)
		pop := a.take(c.pop)
		var watch, exec reply.Writer
		a.Apply(Watch(0, [][]byte{[]byte("k")}), Ticket{}, &watch)
		a.Apply(SetNotifications([]byte("KAn")), Ticket{}, new(reply.Writer))
		a.subscribe(1, topics.Channel, "__keyspace@0__:k")
		a.subscribe(2, topics.Changes, "n1")
		var heard []string
		a.OnNotice(func(n topics.Notice) { heard = append(heard, n.Payload+n.Key) })

		a.Revoke(pop)
		if got, want := strings.Join(heard, " "), "new "+c.event+" k"; got != want {
			t.Errorf("subscribers and trackers heard %q, want %q", got, want)
		}
		in := wire.NewReader(watch.Buf)
		if a.Apply(Transaction(reply.Next(&in).Text, nil), Ticket{}, &exec); show(exec.Buf) != "nil[]" {
			t.Error("WATCH saw no change")
		}
	}
}

// Clients that have gone pop and put back in any order, and may pop what has just come back.
func TestAListRegainsItsOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := newSession(t)
		end := rapid.SampledFrom([]string{"LEFT", "RIGHT"}).Draw(r, "end")
		s.do("RPUSH k a b c d e f g h")
		var out []Revocation
		putBack := func() {
			i := rapid.IntRange(0, len(out)-1).Draw(r, "which")
			s.Revoke(out[i])
			out = append(out[:i], out[i+1:]...)
			s.restore()
		}
		for _, pops := range rapid.SliceOfN(rapid.Bool(), 0, 60).Draw(r, "steps") {
			if pops && s.do("LLEN k") != "0" {
				out = append(out, s.take("BLMPOP 0 1 k "+end))
			} else if len(out) > 0 {
				putBack()
			}
		}
		for len(out) > 0 {
			putBack()
		}
		if got := s.do("LRANGE k 0 -1"); got != "[a b c d e f g h]" {
			r.Fatalf("the list is %s", got)
		}
	})
}

func TestEqualElementsAndBatchesOfThemRegainTheirOrder(t *testing.T) {
	s := newSession(t)
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		s.do("RPUSH k x y z x y x")
		pops := []Revocation{s.take("BLPOP k 0"), s.take("BLMPOP 0 1 k LEFT COUNT 2"), s.take("BLMPOP 0 1 k LEFT COUNT 2")}
		for _, i := range order {
			s.Revoke(pops[i])
		}
		s.play("LPOP k 9 -> [x y z x y x]")
	}
}

func TestAnyNumberOfPopsThatComeBackTogetherKeepTheirOrder(t *testing.T) {
	const count = 1000
	s := newSession(t)
	for range count {
		s.do("BLPOP k 0")
	}
	s.fill("RPUSH k", count, once)
	s.Revoke(s.served()...)
	for i := range count {
		s.play("LPOP k -> " + strconv.Itoa(i))
	}
}

func FuzzRevoke(f *testing.F) {
	for pop, fill := range blockingPops {
		s := newSession(f)
		s.do(fill)
		r := s.take(pop)
		f.Add(r.Receipt, r.Reply)
	}
	f.Fuzz(func(t *testing.T, receipt, answer []byte) {
		s := newSession(t)
		s.do(fillList)
		s.Revoke(Revocation{receipt, answer}, Revocation{receipt, answer})
		s.restore()
	})
}
