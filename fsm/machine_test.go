package fsm_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/wire"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

var (
	a = batch.Origin{Member: "a", Boot: 1}
	b = batch.Origin{Member: "b", Boot: 1}
)

// A rig is a machine with members a and b. It is restored from a snapshot of
// itself after every entry, so each test also shows that snapshots hold all that matters.
type rig struct {
	testing.TB
	machine *fsm.Machine
	at      fsm.Position
	nowUs   int64
	heard   []string
}

func newRig(tb testing.TB) *rig {
	tb.Helper()
	r := &rig{TB: tb, at: fsm.Position{Term: 1}, nowUs: 1e15}
	r.machine = fsm.New(r)
	r.setMembers("a", "b")
	return r
}

func (r *rig) setMembers(ids ...string) {
	r.at.Index++
	r.machine.SetMembers(r.at, ids)
}

func (r *rig) apply(entry fsm.Entry) {
	r.Helper()
	r.at.Index++
	entry.ElapsedUs = r.nowUs
	err := r.machine.Apply(r.at, entry.Encode())
	if err == nil {
		r.machine, err = fsm.Restore(bytes.NewReader(r.snapshot()), r)
	}
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) snapshot() []byte {
	var buffer bytes.Buffer
	if err := r.machine.Snapshot().Write(&buffer); err != nil {
		r.Fatal(err)
	}
	return buffer.Bytes()
}

// encode makes a run of each string, whose commands are separated by ";".
func encode(dst []byte, runs ...string) []byte {
	for _, run := range runs {
		var commands []byte
		for line := range strings.SplitSeq(run, ";") {
			commands = wire.AppendCommand(commands, wire.Command{Args: bytes.Fields([]byte(line))})
		}
		dst = batch.AppendRun(dst, batch.Run{Commands: commands})
	}
	return dst
}

func parts(from batch.Origin, number uint64, header batch.Header, runs ...string) []fsm.Part {
	return slices.Collect(fsm.Parts(from, number, encode(batch.AppendHeader(nil, header), runs...)))
}

func (r *rig) applyParts(parts ...fsm.Part) {
	r.Helper()
	for _, part := range parts {
		r.apply(fsm.Entry{Op: fsm.OpPart, Part: part})
	}
}

func (r *rig) send(from batch.Origin, number uint64, runs ...string) {
	r.Helper()
	r.applyParts(parts(from, number, batch.Header{}, runs...)...)
}

// expect checks all that the origins have been told since the last call.
func (r *rig) expect(want ...string) {
	r.Helper()
	if !slices.Equal(r.heard, want) {
		r.Fatalf("heard %q, want %q", r.heard, want)
	}
	r.heard = nil
}

func (r *rig) Marked(uint64, *fsm.Snapshot)                {}
func (r *rig) Receiver(origin batch.Origin) batch.Receiver { return ear{r, origin.Member} }

type ear struct {
	rig    *rig
	member string
}

func (e ear) Answered(number uint64, results []byte) {
	e.rig.heard = append(e.rig.heard, fmt.Sprintf("%s#%d: %s", e.member, number, describeResults(results)))
}

func (e ear) Decided(o batch.Outcome) {
	e.rig.heard = append(e.rig.heard, fmt.Sprintf("%s!%d: %s", e.member, o.Number, strings.Join(describe(o.Reply), " ")))
}

func describeResults(results []byte) string {
	var runs []string
	for in := wire.NewReader(results); in.More(); {
		result := batch.ReadResult(&in)
		words := describe(result.Replies)
		if result.Waiting {
			words = append(words, "waits")
		}
		runs = append(runs, strings.Join(words, " "))
	}
	return strings.Join(runs, " | ")
}

func describe(replies []byte) (words []string) {
	for in := wire.NewReader(replies); in.More(); {
		switch e := reply.Next(&in); {
		case e.Kind == reply.Int:
			words = append(words, fmt.Sprint(e.Int))
		case e.Kind == reply.Null || e.Kind == reply.NullArray:
			words = append(words, "nil")
		case len(e.Text) > 100:
			words = append(words, "large")
		case e.Len == 0:
			words = append(words, string(e.Text))
		}
	}
	return words
}

func TestABatchAppliesOnce(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "INCR n", "INCR n; GET n")
	r.send(a, 1, "INCR n", "INCR n; GET n")
	r.send(b, 1, "INCR n")
	r.expect("a#1: 1 | 2 2", "b#1: 3")

	if err := r.machine.Replay(a, r.Receiver(a)); err != nil {
		t.Fatal(err)
	}
	r.expect("a#1: 1 | 2 2")
}

func TestALaterBatchBuriesOneThatWasGivenUp(t *testing.T) {
	r := newRig(t)
	r.send(a, 2, "GET n")
	r.send(a, 1, "INCR n")
	r.send(a, 3, "GET n")
	r.expect("a#2: nil", "a#3: nil")
}

func TestOldBootsAndStrangersAreRefused(t *testing.T) {
	r := newRig(t)
	restarted := batch.Origin{Member: "a", Boot: 2}
	r.send(a, 7, "INCR n")
	r.send(restarted, 1, "INCR n")
	r.send(a, 8, "INCR n")
	r.send(batch.Origin{Member: "c", Boot: 1}, 1, "INCR n")
	r.expect("a#7: 1", "a#1: 2")
	if err := r.machine.Replay(a, r.Receiver(a)); !errors.Is(err, fsm.ErrOldBoot) {
		t.Errorf("replay for an old boot: %v", err)
	}
}

func TestARemovedMemberNeverReturns(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "INCR n", "BLPOP q 0")
	r.setMembers("b")
	r.setMembers("a", "b")
	r.send(a, 1, "INCR n", "BLPOP q 0")
	r.send(b, 1, "GET n; LPUSH q x; LLEN q")
	r.expect("a#1: 1 | waits", "a!1: ", "b#1: 1 1 1")
	if removed := r.machine.Removed(); !slices.Equal(removed, []string{"a"}) {
		t.Errorf("removed: %q", removed)
	}
}

func TestALargeBatchAppliesWithItsLastPart(t *testing.T) {
	large := parts(a, 1, batch.Header{}, "APPEND k "+strings.Repeat("x", 2*fsm.MaxPartBytes))
	applied := fmt.Sprint("a#1: ", 2*fsm.MaxPartBytes)
	t.Run("between the batches of others", func(t *testing.T) {
		r := newRig(t)
		r.applyParts(large[0], large[1])
		r.send(b, 1, "EXISTS k")
		r.applyParts(large[2])
		r.expect("b#1: 0", applied)
	})
	t.Run("not across a gap", func(t *testing.T) {
		r := newRig(t)
		r.applyParts(large[0], large[2], large[1], large[2])
		r.expect()
	})
	t.Run("not across terms, until it is sent again", func(t *testing.T) {
		r := newRig(t)
		r.applyParts(large[0], large[1])
		r.at.Term++
		r.applyParts(large[2])
		r.expect()
		r.applyParts(large[0])
		r.applyParts(large...)
		r.applyParts(large...)
		r.expect(applied)
	})
}

func TestLargeRepliesEndARun(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "SET k "+strings.Repeat("x", 600<<10))
	r.send(a, 2, "GET k; GET k; INCR n", "INCR n")
	r.expect("a#1: OK", "a#2: large large | 1")
}

func TestCostlyCommandsEndABatch(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "SET k "+strings.Repeat("x", 6000)+"; LCS k k LEN; LCS k k LEN", "INCR n")
	r.expect("a#1: OK 6000 | ")
}

func TestOutcomesAreKeptUntilAcknowledged(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "INCR n; BLPOP q 0; INCR n", "BLPOP q 0", "RPUSH q x")
	r.send(b, 1, "RPUSH q y")
	r.expect("a#1: 1 waits | waits | 1", "a!1: q x", "b#1: 1", "a!2: q y")

	r.applyParts(parts(a, 2, batch.Header{SeenOutcomes: 1})...)
	if err := r.machine.Replay(a, r.Receiver(a)); err != nil {
		t.Fatal(err)
	}
	r.expect("a#2: ", "a#2: ", "a!2: q y")
}

func TestWaitersLeaveTheLine(t *testing.T) {
	withdraw := func(gone bool) func(*rig) {
		return func(r *rig) {
			header := batch.Header{Withdrawals: []batch.Withdrawal{{Waiter: batch.Waiter(1, 0), ClientGone: gone}}}
			r.applyParts(parts(a, 2, header)...)
		}
	}
	for name, c := range map[string]struct {
		leave func(*rig)
		heard []string
	}{
		"client gone": {withdraw(true), []string{"a#2: "}},
		"interrupted": {withdraw(false), []string{"a#2: ", "a!1: "}},
		"evicted":     {func(r *rig) { r.apply(fsm.Entry{Op: fsm.OpEvict, Member: "a"}) }, []string{"a!1: "}},
		"restarted":   {func(r *rig) { r.send(batch.Origin{Member: "a", Boot: 2}, 1) }, []string{"a#1: "}},
		"timed out":   {func(r *rig) { r.nowUs += 6e6; r.apply(fsm.Entry{Op: fsm.OpTick}) }, []string{"a!1: nil"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.send(a, 1, "BLPOP q 5")
			r.send(b, 1, "BLPOP q 0")
			r.expect("a#1: waits", "b#1: waits")
			c.leave(r)
			r.expect(c.heard...)
			r.send(b, 2, "LPUSH q x")
			r.expect("b#2: 1", "b!1: q x")
		})
	}
}

func TestTimeNeverFalls(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "SET k v PX 5000")
	r.nowUs -= 3600e6
	r.send(a, 2, "PTTL k")
	r.apply(fsm.Entry{Op: fsm.OpWallOffset, WallOffsetUs: 7200e6})
	r.send(a, 3, "PTTL k")
	r.expect("a#1: OK", "a#2: 5000", "a#3: 5000")
}

func TestAReadNeverSeesAnExpiryBeforeTheLogDoes(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "SET k v PX 100; SET other w")
	var reader fsm.Reader
	read := func(afterUs int64, run string) string {
		results, ok, err := reader.Read(r.machine, encode(nil, run), r.nowUs+afterUs, 0)
		if err != nil || !ok {
			return fmt.Sprint("refused ", err)
		}
		return describeResults(results)
	}
	got := []string{read(40e3, "PTTL k"), read(200e3, "GET other"), read(200e3, "GET other; GET k"), read(200e3, "DBSIZE")}
	r.nowUs += 200e3
	r.apply(fsm.Entry{Op: fsm.OpTick})
	got = append(got, read(0, "GET k"))
	if want := []string{"60", "w", "refused <nil>", "refused <nil>", "nil"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDoubtAboutWallTimeIsReplicated(t *testing.T) {
	r := newRig(t)
	r.apply(fsm.Entry{Op: fsm.OpWallOffset, WallDoubtUs: 3600e6})
	r.apply(fsm.Entry{Op: fsm.OpTick})
	if got := r.machine.WallDoubtUs(); got != 3600e6 {
		t.Errorf("got %d", got)
	}
}

// Raft's own figure counts what is only queued, and is not in a snapshot of ours.
func TestTheAppliedPositionFollowsEveryEntryAndOutlivesARestore(t *testing.T) {
	r := newRig(t)
	r.at = fsm.Position{Index: 7, Term: 2} // past no-ops, which never arrive
	r.setMembers("a")
	afterConfiguration := r.machine.Applied()
	r.apply(fsm.Entry{Op: fsm.OpTick})
	if got := fmt.Sprint(afterConfiguration, r.machine.Applied()); got != "{8 2} {9 2}" {
		t.Errorf("got %s", got)
	}
}
