package core

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"holdfast/core/command"
	"holdfast/core/record"
	"holdfast/core/reply"
	"holdfast/core/script"
	"holdfast/core/store"
)

var (
	someKeys    = strings.Fields("a b c d e f")
	someNumbers = strings.Fields("0 1 1 2 2 3 -1 -2 7 40 300 1.5 -inf inf (1 9223372036854775807 -9223372036854775808")
	someBounds  = strings.Fields("0 2 40 (1 -inf inf - + [x")
	someTexts   = []string{"", "x", "y", "z", "5", "[x", "-", "+", "*", strings.Repeat("long", 1100)}
)

// randomCommand follows a command's Syntax loosely, so that most are valid and some are not.
func randomCommand(chance *rand.Rand, info *command.Info) []string {
	pick := func(from []string) string { return from[chance.IntN(len(from))] }
	args, skipping := strings.Split(info.Name, "|"), 0
	for _, word := range strings.Fields(info.Syntax) {
		opens, closes := strings.Count(word, "["), strings.Count(word, "]")
		if skipping > 0 || opens > 0 && chance.IntN(3) > 0 {
			skipping += opens - closes
			continue
		}
		switch word = pick(strings.Split(strings.Trim(word, "[]"), "|")); word {
		case "...":
		case "key", "key1", "key2", "newkey", "destkey", "source", "destination":
			if info.Group == "stream" && chance.IntN(4) > 0 {
				args = append(args, "e")
			} else {
				args = append(args, pick(someKeys))
			}
		case "numkeys":
			args = append(args, "1")
		case "min", "max":
			args = append(args, pick(someBounds))
		case "bit":
			args = append(args, pick(someNumbers[:3]))
		case "group":
			args = append(args, "g")
		case "encoding":
			args = append(args, pick([]string{"u8", "i64"}))
		case "name":
			args = append(args, pick(someKeys[:2]))
		case "script":
			args = append(args, pick(someScripts))
		case "sha1":
			args = append(args, script.SHA(pick(someScripts)))
		case "token":
			args = append(args, pick(someNumbers[:6]))
		case "command":
			infos := dataCommands()
			return append(args, randomCommand(chance, infos[chance.IntN(len(infos))])...)
		case "value", "field", "member", "element", "pattern":
			args = append(args, pick(someTexts))
		case strings.ToUpper(word):
			args = append(args, word)
		default:
			args = append(args, pick(someNumbers))
		}
	}
	if chance.IntN(30) == 0 {
		args = append(args, pick(someNumbers))
	}
	return args
}

func dataCommands() (infos []*command.Info) {
	for _, info := range Commands() {
		switch {
		case info.Flags.Has(command.Local):
		case info.Subcommands == nil:
			infos = append(infos, info)
		default:
			for i := range info.Subcommands {
				infos = append(infos, &info.Subcommands[i])
			}
		}
	}
	return infos
}

// One state runs on and is frozen now and then. Its twin is restored before every entry.
func TestRandomCommandsAgreeWithARestoredTwin(t *testing.T) {
	infos, succeeded := dataCommands(), make(map[string]bool)
	for seed := range uint64(40) {
		chance := rand.New(rand.NewPCG(seed, 0))
		s, twin := newSession(t), newSession(t)
		for _, side := range []*session{s, twin} {
			side.fill("SADD a", 150, once)
			side.fill("ZADD b", 150, twice)
			side.fill("RPUSH c", 150, once)
			side.fill("HSET d", 150, twice)
			side.play("XADD e 1 f v -> 1-0", "XADD e 2 f v -> 2-0", "XGROUP CREATE e g 0 -> OK")
			side.do("XREADGROUP GROUP g 1 COUNT 1 STREAMS e >")
			side.doArgs("SCRIPT", "LOAD", unlockScript)
			side.play("LOCK.ACQUIRE a 1000 -> 1", "LOCK.ACQUIRE b 2000 PERMITS 2 -> 2")
		}
		frozen := make(map[*Frozen][]byte)
		for step := range 250 {
			twin.restore()
			ms := int64(chance.IntN(30))
			s.pass(ms)
			twin.pass(ms)
			s.db = chance.IntN(8) / 7
			twin.db = s.db
			// Those that have not yet succeeded get more turns.
			info := infos[chance.IntN(len(infos))]
			for tries := 0; succeeded[info.Name] && tries < 10; tries++ {
				info = infos[chance.IntN(len(infos))]
			}
			args := randomCommand(chance, info)
			got, want := s.doArgs(args...), twin.doArgs(args...)
			succeeded[info.Name] = succeeded[info.Name] || !strings.HasPrefix(got, "!")
			if got != want || s.outcomes() != twin.outcomes() || s.MemoryBytes() != twin.MemoryBytes() ||
				got == "!"+errPanicked.Error() || got == show(nil) {
				t.Fatalf("seed %d, step %d: %.20q gives %.80q and %d bytes; the twin, %.80q and %d",
					seed, step, args, got, s.MemoryBytes(), want, twin.MemoryBytes())
			}
			if step%10 == 0 {
				frozen[s.Freeze()] = snapshot(twin.Freeze())
			}
		}
		for f, want := range frozen {
			if !bytes.Equal(snapshot(f), want) {
				t.Fatalf("seed %d: a frozen state is not what the twin was then", seed)
			}
		}
		for _, id := range s.Waiters("n1") {
			s.Withdraw(id)
		}
		for s.db = range 16 {
			s.doArgs(append([]string{"DEL"}, someKeys...)...)
			s.do("SEQ.DROP a")
			s.do("SEQ.DROP b")
		}
		s.do("SCRIPT FLUSH")
		s.pass(onceWindowMs + 1)
		if _, pending := s.NextDeadlineUs(); s.MemoryBytes() != 0 || pending {
			t.Fatalf("seed %d: an emptied state accounts for %d bytes; has a deadline: %t", seed, s.MemoryBytes(), pending)
		}
	}
	for _, info := range infos {
		if !succeeded[info.Name] && info.Name != "script|kill" {
			t.Errorf("%s never succeeded", info.Name)
		}
	}
}

func filled(t testing.TB, count int) *session {
	s := newSession(t)
	s.fill("MSET", count, twice)
	s.fill("HSET hash", count, twice)
	s.fill("RPUSH list", count, once)
	s.fill("SADD set", count, once)
	s.fill("ZADD zset", count, twice)
	s.play("APPEND 0 tail -> 5", "SET lease x PX 500 -> OK", "BLPOP p q 1 -> waits",
		"LOCK.ACQUIRE job 500 OWNER me ATTEMPT a -> 1", "LOCK.ACQUIRE job 500 WAIT 0 ATTEMPT b -> waits", "ONCE id SEQ.NEXT ids -> 1")
	return s
}

func TestFrozenStateAndReadsRunSideBySide(t *testing.T) {
	s := filled(t, 5000)
	want, frozen := snapshot(s.Freeze()), s.Freeze()
	var group sync.WaitGroup
	group.Go(func() {
		if !bytes.Equal(snapshot(frozen), want) {
			t.Error("the frozen state changed")
		}
	})
	for i := range 2000 {
		for _, form := range []string{"DEL 1%d", "APPEND 0 %d", "HSET hash %d x", "LPUSH list %d", "SREM set %d", "ZADD zset -1 %d", "RPUSH q %d",
			"ONCE %d SEQ.NEXT ids", "LOCK.RELEASE job %d", "LOCK.ACQUIRE job 500 WAIT 0 ATTEMPT %d"} {
			s.do(fmt.Sprintf(form, i))
		}
	}
	for range 4 {
		group.Go(func() {
			var out reply.Writer
			if s.Read(toCommand(0, "SCARD", "set"), s.Now(), 0, &out); show(out.Buf) != "3000" {
				t.Errorf("SCARD gives %s", show(out.Buf))
			}
		})
	}
	group.Wait()
}

func TestLargeValuesSpanRecords(t *testing.T) {
	s := filled(t, 20000)
	long := strings.Repeat("0123456789", 30000)
	s.doArgs("SET", "long", long)
	for r := range s.Freeze().Records() {
		if len(r) == 0 || len(r) > record.Bytes {
			t.Fatalf("a record has %d bytes", len(r))
		}
	}
	before, bytesBefore := snapshot(s.Freeze()), s.MemoryBytes()
	s.restore()
	if !bytes.Equal(snapshot(s.Freeze()), before) || s.MemoryBytes() != bytesBefore {
		t.Error("the restored state differs")
	}
	s.play("GET long -> "+long, "ZRANK zset 12345 -> 12345", "LINDEX list -1 -> 19999", "PTTL lease -> 500")
	for range s.Freeze().Records() {
		break // yielding again would panic
	}
}

func TestRestoreRefusesACutOrLengthenedSnapshot(t *testing.T) {
	whole := snapshot(filled(t, 3).Freeze())
	for length := range whole {
		if _, err := restoreBytes(whole[:length]); err == nil {
			t.Errorf("%d of %d bytes were accepted", length, len(whole))
		}
	}
	if _, err := restoreBytes(append(whole, 0)); err == nil {
		t.Error("an extra byte was accepted")
	}
}

func FuzzRestore(f *testing.F) {
	f.Add(snapshot(New().Freeze()))
	f.Add(snapshot(filled(f, 3).Freeze()))
	f.Fuzz(func(t *testing.T, stream []byte) {
		state, err := restoreBytes(stream)
		if err != nil {
			return
		}
		s := &session{State: state, t: t}
		first := snapshot(s.Freeze())
		if s.restore(); !bytes.Equal(snapshot(s.Freeze()), first) {
			t.Fatal("an accepted snapshot does not survive a second round")
		}
		s.do("RPUSH q x")
		s.Advance(Moment{ElapsedUs: max(s.Now().ElapsedUs, 1<<62)}, 0)
		s.restore()
	})
}

func TestVersionsRiseWithChangesOnly(t *testing.T) {
	s := newSession(t)
	version := func() uint64 {
		view := s.store.View(0, s.Now(), 0)
		info, _ := view.Info("k")
		return info.Version
	}
	for _, step := range []struct {
		command string
		changes bool
	}{
		{"SADD k a", true}, {"SADD k a", false}, {"SREM k b", false}, {"SMOVE k k a", false}, {"LPUSH k a", false},
		{"PERSIST k", false}, {"EXPIRE k 9", true}, {"SADD k b", true}, {"SET other 1", false},
		{"SET k 1", true}, {"SET k 1", true}, {"SET k 2 NX", false}, {"INCR k", true}, {"APPEND k 0", true},
	} {
		before := version()
		s.do(step.command)
		if s.restore(); version() < before || version() > before != step.changes {
			t.Errorf("%s takes the version from %d to %d", step.command, before, version())
		}
	}
}

func TestAPanicBecomesAnErrorAndTheBooksBalance(t *testing.T) {
	table["explode"] = &group("generic", []spec{{Name: "explode", Arity: 1, Write: func(tx *store.Tx, _ []string, out *reply.Writer) error {
		set, _ := tx.EditSet("k", 1)
		set.Add("b")
		out.Array(2)
		panic("bug")
	}}})[0]
	defer delete(table, "explode")

	s := newSession(t)
	s.play("SADD k a -> 1", "EXPLODE -> !"+errPanicked.Error(), "SCARD k -> 2", "DEL k -> 1")
	if s.MemoryBytes() != 0 {
		t.Errorf("%d bytes are still accounted", s.MemoryBytes())
	}
}
