package core

import (
	"bytes"
	"strconv"
	"strings"
	"testing"
)

func TestHugeBlankStringsCostLittle(t *testing.T) {
	s := newSession(t)
	spent := allocatedBytes(func() {
		s.play(
			"SETBIT a 4294967295 1 -> 0",
			"SETRANGE b 536870911 x -> 536870912",
			"BITFIELD c SET u8 #536870911 3 -> [0]",
			"BITOP OR d a b c -> 536870912",
			"BITOP AND e a c -> 536870912",
			"COPY d f -> 1",
			"INCR a -> !"+errNotInteger.Error(),
			"INCRBYFLOAT a 1 -> !"+errNotFloat.Error(),
			"DELIFEQ a x -> 0",
			"LCS a b -> !"+errSubsequenceTooLong.Error(),
			"APPEND a x -> !"+errValueTooLarge.Error(),
			"BITFIELD a SET u2 4294967295 0 -> !"+errValueTooLarge.Error(),
			"MGET a b c -> !"+errReplyTooLarge.Error(),
		)
		s.restore()
		s.play("BITCOUNT f -> 6", "BITPOS e 1 -> 4294967295", "GETRANGE b -1 -1 -> x")
	})
	if spent > 2<<20 {
		t.Errorf("that allocated %d bytes", spent)
	}
	if spent = allocatedBytes(func() { s.play("BITOP NOT g a -> 536870912", "BITPOS g 0 -> 4294967295") }); spent > 32<<20 {
		t.Errorf("the inverse allocated %d bytes", spent)
	}
}

func TestALongStringChangesInPlaceUnseenBySnapshots(t *testing.T) {
	s := newSession(t)
	s.doArgs("SET", "k", strings.Repeat("x", 8<<20))
	frozen := s.Freeze()
	before := snapshot(frozen)
	spent := allocatedBytes(func() {
		for i := range 300 {
			s.play("SETBIT k "+strconv.Itoa(8*i)+" 1 -> 0", "SETRANGE k 5000000 y -> 8388608")
		}
	})
	if spent > 1<<20 {
		t.Errorf("600 small changes allocated %d bytes", spent)
	}
	if !bytes.Equal(before, snapshot(frozen)) {
		t.Error("the snapshot has changed")
	}
}

func TestWritesThatChangeNothingLeaveNoTrace(t *testing.T) {
	s := newSession(t)
	s.play("SET k a -> OK")
	before := snapshot(s.Freeze())
	s.play("SETBIT k 1 1 -> 1", "BITFIELD k SET u8 0 97 INCRBY u4 0 0 -> [97 6]", "BITFIELD none GET u8 0 -> [0]",
		"GETEX k PERSIST -> a", "RENAME k k -> OK", "MSETNX j b k b -> 0", "SWAPDB 0 0 -> OK", "SORT none STORE j -> 0")
	if s.doArgs("SETRANGE", "k", "9", ""); !bytes.Equal(before, snapshot(s.Freeze())) {
		t.Error("the state has changed")
	}
}
