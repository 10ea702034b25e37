package core

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"holdfast/core/store"
)

func allocatedBytes(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func repeated(command, arg string, times int) []string {
	return append(strings.Fields(command), slices.Repeat([]string{arg}, times)...)
}

func TestSmallCommandsCannotAskForUnboundedWork(t *testing.T) {
	s := newSession(t)
	large := strings.Repeat("x", 1<<20)
	s.doArgs("SET", "text", large)
	s.doArgs("SADD", "large", large)
	s.doArgs("HSET", "hash", "large", large)
	s.doArgs("ZADD", "sorted", "1", large)
	s.doArgs("SET", large, "v")
	s.fill("SADD set", 2000, once)
	for _, c := range []struct {
		args []string
		want string
	}{
		{repeated("MGET", "text", 2000), "!" + errReplyTooLarge.Error()},
		{[]string{"KEYS", "*" + large[:1<<19] + "y"}, "!" + errPatternTooCostly.Error()},
		{strings.Fields("SRANDMEMBER large -2000"), "!" + errReplyTooLarge.Error()},
		{strings.Fields("SRANDMEMBER set -1000000000"), "!" + errTooManyDraws.Error()},
		{strings.Fields("SRANDMEMBER missing -1000000000"), "[]"},
		{repeated("ZUNIONSTORE out 5000", "set", 5000), "!" + errTooManyRepeats.Error()},
		{repeated("ZINTERSTORE out 5000", "set", 5000), "!" + errTooManyRepeats.Error()},
		{strings.Fields("ZUNIONSTORE out 9223372036854775807 set"), "!ERR syntax error"},
		{repeated("HMGET hash", "large", 2000), "!" + errReplyTooLarge.Error()},
		{strings.Fields("HRANDFIELD hash -2000 WITHVALUES"), "!" + errReplyTooLarge.Error()},
		{strings.Fields("HRANDFIELD hash -1000000000"), "!" + errTooManyDraws.Error()},
		{strings.Fields("ZRANDMEMBER sorted -2000"), "!" + errReplyTooLarge.Error()},
		{strings.Fields("ZRANDMEMBER sorted -1000000000"), "!" + errTooManyDraws.Error()},
		{repeated("ZUNION 5000", "set", 5000), "!" + errTooManyRepeats.Error()},
		{repeated("ZINTERCARD 20000", "set", 20000), "2000"},
		{repeated("SINTERCARD 20000", "set", 20000), "2000"},
		{repeated("ZDIFFSTORE out 20000", "set", 20000), "0"},
		{strings.Fields("LMPOP 9223372036854775807 list LEFT"), "!ERR syntax error"},
		{repeated("SUNIONSTORE out", "set", 20000), "2000"},
		{repeated("SINTERSTORE out", "set", 20000), "2000"},
		{repeated("SDIFFSTORE out", "set", 20000), "0"},
	} {
		var got string
		if spent := allocatedBytes(func() { got = s.doArgs(c.args...) }); got != c.want || spent > 16<<20 {
			t.Errorf("%.20s gives %.80s for %d bytes, want %s", c.args[:2], got, spent, c.want)
		}
	}
}

// A copy shares its original's memory until a restore, which no reply may show.
func TestCopiesCountAsOtherInputsWithOrWithoutARestore(t *testing.T) {
	s := newSession(t)
	s.fill("SADD set", 2000, once)
	const copies = 600 // as repeats of one key, they would pass maxRepeatedMembers
	args := []string{"ZINTERSTORE", "out", strconv.Itoa(copies)}
	for i := range copies {
		args = append(args, "copy"+strconv.Itoa(i))
		s.play("COPY set copy" + strconv.Itoa(i) + " -> 1")
	}
	if got := s.doArgs(args...); got != "2000" {
		t.Errorf("an intersection of copies gives %s", got)
	}

	s.play("FLUSHALL -> OK", "ZADD a 1 x 2 y 3 z -> 3", "COPY a b -> 1")
	s.SetCapacity(Capacity{NodeBytes: 1000}) // room to combine four members
	for range 2 {
		s.play("ZUNIONSTORE out 2 a b -> !" + errTooManyToCombine.Error())
		s.restore()
	}
}

func TestAppendCopiesLittle(t *testing.T) {
	s := newSession(t)
	const pieces, pieceBytes = 4000, 1000
	piece := strings.Repeat("x", pieceBytes)
	spent := allocatedBytes(func() {
		for range pieces {
			s.doArgs("APPEND", "k", piece)
			s.Freeze()
		}
	})
	if s.play("STRLEN k -> 4000000"); spent > 15*pieces*pieceBytes {
		t.Errorf("appending allocated %d bytes", spent)
	}
}

func TestACollectionRefusesWhatMightNotFit(t *testing.T) {
	s := newSession(t)
	s.play("RPUSH k a b -> 2")
	s.tx.Begin(s.store, 0)
	if _, err := s.tx.EditList("k", store.MaxElements-1); !errors.Is(err, store.ErrTooManyElements) {
		t.Errorf("one too many gives %v", err)
	}
	if _, err := s.tx.EditList("k", store.MaxElements-2); err != nil {
		t.Errorf("filling it gives %v", err)
	}
	s.tx.End()
	s.play("LRANGE k 0 -1 -> [a b]")
}
