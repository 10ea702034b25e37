package core

import (
	"bytes"
	"strings"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/wire"
)

func TestStreamIDsRiseWhenWallTimeStepsBack(t *testing.T) {
	s := newSession(t)
	s.play("XADD s * f v -> 1700000000000-0", "XGROUP CREATE s g 0 -> OK",
		"XREADGROUP GROUP g c STREAMS s > -> [s [[1700000000000-0 [f v]]]]")
	s.Advance(Moment{ElapsedUs: startUs + 5000, WallOffsetUs: -60_000_000}, 1)
	s.play("XADD s * f v -> 1700000000000-1", "XPENDING s g - + 9 -> [[1700000000000-0 c 5 1]]")
}

func TestRoughTrimsRemoveWholeBlocks(t *testing.T) {
	s := newSession(t)
	for range 10_750 {
		s.do("XADD s 1-* f v")
	}
	s.play(
		"XTRIM s MAXLEN ~ 1 -> 10000",
		"XTRIM s MAXLEN ~ 651 -> 0",
		"XTRIM s MAXLEN ~ 1 LIMIT 99 -> 0",
		"XTRIM s MAXLEN ~ 1 LIMIT 250 -> 200",
		"XTRIM s MINID ~ 1-10399 -> 100",
		"XTRIM s MAXLEN ~ 1 LIMIT 0 -> 400",
		"XTRIM s MAXLEN ~ 0 -> 50",
		"TYPE s -> stream",
	)
}

func TestOneEntryServesEveryReaderThatItSatisfies(t *testing.T) {
	s := newSession(t)
	s.play("XADD s 1 f old -> 1-0", "XREAD BLOCK 0 STREAMS s 9 -> waits",
		"XREAD BLOCK 0 STREAMS s $ -> waits", "XREAD BLOCK 0 STREAMS other s $ 1 -> waits")
	s.restore()
	s.play("XADD s 2 f new -> 2-0")
	s.expectOutcomes("3:[s [[2-0 [f new]]]] 4:[s [[2-0 [f new]]]]")
	s.play("SET s text -> OK", "DEL s -> 1", "XADD s 10 f v -> 10-0")
	s.expectOutcomes("2:[s [[10-0 [f v]]]]")
}

func TestAPinnedReaderMissesNothingWhileOutOfLine(t *testing.T) {
	s := newSession(t)
	s.db = 3
	s.play("XADD s 1 f old -> 1-0", "XREAD BLOCK 0 STREAMS s $ -> waits")
	id := WaiterID{Origin: "n1", Serial: s.serial}
	in := wire.NewReader(s.PinnedCommand(id))
	s.Withdraw(id)
	s.play("XADD s 2 f new -> 2-0")
	var cmd wire.Command
	var out reply.Writer
	in.Command(&cmd)
	if s.Apply(cmd, Ticket{ID: id, WaitedMs: 1}, &out); show(out.Buf) != "[s [[2-0 [f new]]]]" {
		t.Errorf("it got %s", show(out.Buf))
	}
}

func TestAConsumerHearsThatItsGroupIsGone(t *testing.T) {
	const noGroup = "2:!NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option"
	for _, c := range []struct{ command, want string }{
		{"XGROUP DESTROY s g", noGroup}, {"DEL s", noGroup}, {"FLUSHDB", noGroup}, {"FLUSHALL", noGroup},
		{"MOVE s 1", noGroup}, {"RENAME s t", noGroup}, {"SWAPDB 0 1", noGroup}, {"SWAPDB 1 0", noGroup},
		{"PEXPIRE s 5", noGroup}, {"PEXPIRE s -1", noGroup},
		{"SET s v", "2:!WRONGTYPE Operation against a key holding the wrong kind of value"},
		{"XTRIM s MAXLEN 0", ""}, {"PEXPIRE s 50", ""},
	} {
		t.Run(c.command, func(t *testing.T) {
			s := newSession(t)
			s.play("XGROUP CREATE s g $ MKSTREAM -> OK", "XREADGROUP GROUP g c BLOCK 0 STREAMS s > -> waits")
			s.do(c.command)
			s.pass(10)
			s.expectOutcomes(c.want)
		})
	}
}

func TestXreadWithoutBlockNeedsNoLog(t *testing.T) {
	for line, want := range map[string]bool{
		"XREAD STREAMS block 0": false, "XREAD COUNT 1 STREAMS s 0": false, "xread count 1 block 0 streams s 0": true,
		"XREADGROUP GROUP g c STREAMS s >": true, "GET k": false,
	} {
		if args := toCommand(0, strings.Fields(line)...).Args; NeedsLog(Lookup(args[0]), args) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
	s := newSession(t)
	s.do("XADD s 1 f v")
	var out reply.Writer
	if s.Read(toCommand(0, "XREAD", "STREAMS", "s", "0"), s.Now(), 0, &out); show(out.Buf) != "[s [[1-0 [f v]]]]" {
		t.Errorf("it got %s", show(out.Buf))
	}
}

func consumedStream(t *testing.T, entries int) *session {
	s := newSession(t)
	for range entries {
		s.do("XADD s 1-* f v")
	}
	s.play("XGROUP CREATE s g 0 -> OK", "XGROUP CREATE empty g $ MKSTREAM -> OK", "XGROUP CREATECONSUMER s g idle -> 1")
	s.do("XREADGROUP GROUP g a COUNT 2 STREAMS s >")
	s.do("XREADGROUP GROUP g b STREAMS s >")
	s.play("XDEL s 1-1 -> 1")
	return s
}

func TestStreamsAreFrozenRestoredAndAccounted(t *testing.T) {
	s := consumedStream(t, 500)
	frozen := s.Freeze()
	before := snapshot(frozen)
	for _, line := range []string{
		"XACK s g 1-7", "XAUTOCLAIM s g c 0 - COUNT 200", "XGROUP DELCONSUMER s g b", "XTRIM s MAXLEN 9", "XGROUP DESTROY s g",
	} {
		s.do(line)
		info, accounted := s.do("XINFO STREAM s FULL COUNT 0"), s.MemoryBytes()
		if !bytes.Equal(snapshot(frozen), before) {
			t.Fatalf("%s changed a snapshot", line)
		}
		restored := &session{State: s.State, t: t}
		if restored.restore(); restored.do("XINFO STREAM s FULL COUNT 0") != info || restored.MemoryBytes() != accounted {
			t.Fatalf("after %s, a restored state differs", line)
		}
	}
	if s.play("DEL s empty -> 2"); s.MemoryBytes() != 0 {
		t.Errorf("%d bytes remain", s.MemoryBytes())
	}
}

func TestACopyOfAStreamIsIndependent(t *testing.T) {
	s := consumedStream(t, 5)
	info := s.do("XINFO STREAM s FULL")
	s.play("COPY s t -> 1", "XACK s g 1-0 -> 1", "XADD s 2 f v -> 2-0", "XINFO STREAM t FULL -> "+info,
		"COPY empty e -> 1", "RENAME e f -> OK", "TYPE f -> stream")
}

func TestADamagedStreamIsRefusedOrUsable(t *testing.T) {
	whole := snapshot(consumedStream(t, 4).Freeze())
	for i := range len(whole) * 8 {
		damaged := bytes.Clone(whole)
		damaged[i/8] ^= 1 << (i % 8)
		if state, err := restoreBytes(damaged); err == nil {
			state.OnPanic(func(p Panic) { t.Errorf("with bit %d flipped: %+v", i, p) })
			s := &session{State: state, t: t}
			s.do("XINFO STREAM s FULL")
			s.do("XAUTOCLAIM s g c 0 -")
			s.do("XADD s * f v")
			s.restore()
		}
	}
}

func TestAStreamReplyPastTheLimitChangesNothing(t *testing.T) {
	s := newSession(t)
	s.doArgs("XADD", "s", "1", "f", strings.Repeat("v", 1<<20))
	s.do("XGROUP CREATE s g 0")
	s.do("XREADGROUP GROUP g a STREAMS s >")
	streams, tooLarge := "STREAMS"+strings.Repeat(" s", 1024)+strings.Repeat(" 0", 1024), " -> !"+errReplyTooLarge.Error()
	s.play("XREAD "+streams+tooLarge, "XREADGROUP GROUP g a "+streams+tooLarge,
		"XCLAIM s g b 0"+strings.Repeat(" 1", 1024)+tooLarge, "XPENDING s g - + 9 -> [[1-0 a 0 1]]")
}
