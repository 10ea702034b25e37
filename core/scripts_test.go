package core

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/script"
	"holdfast/core/wire"
)

const unlockScript = `if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) else return 0 end`

// someScripts are what random commands run.
var someScripts = []string{
	unlockScript,
	`return redis.pcall("scard", KEYS[1])`,
	`return {redis.pcall("spop", "a"), redis.pcall("rpush", "c", math.random(100), tostring({}))}`,
}

// stepsOf applies a command, and returns its reply and the steps that it has added.
func (s *session) stepsOf(args ...string) (answer string, steps int) {
	var out reply.Writer
	s.Apply(toCommand(s.db, args...), Ticket{}, &out)
	return show(out.Buf), out.Steps
}

func TestAScriptCostsTheSameWhateverRanBefore(t *testing.T) {
	const source = `local function depth(n) return n > 0 and depth(n - 1) + 1 or 0 end
		local s = ("x"):rep(300) for i = 1, 50 do s = s .. i end
		return {depth(300), #s, select("#", s:byte(1, -1)), tostring({}), tostring(collectgarbage("count")), math.random(1e6)}`
	s := newSession(t)
	sha := s.doArgs("SCRIPT", "LOAD", source)
	s.Advance(s.Now(), 7)
	want, wantSteps := s.stepsOf("EVALSHA", sha, "0")
	for _, before := range []string{
		`math.randomseed(1) redis.setresp(3) return tostring({}) .. tostring({})`,
		`table.sort({1, 2}, function() ("x"):gsub(".", function() error("deep in libraries") end) end)`,
		`coroutine.wrap(function() coroutine.yield() end)() local function f() f() end f()`,
		`pcall(table.sort, {1, 2}, function() string.rep("x", 2^30) end)`,
		"", // a restore, after which nothing is compiled
	} {
		if s.doArgs("EVAL", before, "0"); before == "" {
			s.restore()
		}
		s.Advance(s.Now(), 7)
		if got, steps := s.stepsOf("EVALSHA", sha, "0"); got != want || steps != wantSteps {
			t.Errorf("after %q: %s in %d steps, want %s in %d", before, got, steps, want, wantSteps)
		}
	}
}

func TestAScriptPaysForTheDataThatItsCommandsGoThrough(t *testing.T) {
	const size = 20_000
	s := filled(t, size)
	s.doArgs("SET", "text", strings.Repeat("x", 16*size))
	s.fill("SADD set2", size, once)
	for i := range size {
		s.do(fmt.Sprintf("SEQ.NEXT n%d", i))
		s.do("XADD stream * f v")
	}
	s.do("XGROUP CREATE stream g 0")
	s.do("XREADGROUP GROUP g c STREAMS stream >")
	for _, line := range []string{
		"LREM list 0 none", "LPOS list none", "LINSERT list BEFORE none x", "SINTERCARD 2 set set2", "SDIFF set set2",
		"SUNIONSTORE to set", "ZUNIONSTORE to 1 zset", "ZRANGESTORE to zset 0 -1", "SORT list LIMIT 0 1", "KEYS none",
		"SCAN 0 MATCH none COUNT 50000", "SSCAN set 0 MATCH none COUNT 50000", "BITCOUNT text", "BITPOS text 1 0 -1",
		"SEQ.LIST none", "LOCK.GUARD none 1 LPOS list none", "XAUTOCLAIM stream g c 999999 0 COUNT 50000",
	} {
		args := slices.Concat([]string{"EVAL", "redis.pcall(unpack(ARGV))", "0"}, strings.Fields(line))
		s.stepsOf(args...)
		if got, steps := s.stepsOf(args...); got != "nil" || steps < size {
			t.Errorf("%s: %s in %d steps", line, got, steps)
		}
	}
}

func TestAScriptPaysForWorkThatSizesUnderstate(t *testing.T) {
	const size = 1000
	s := filled(t, size)
	for range size {
		s.do("XADD stream * f v")
	}
	s.do("XGROUP CREATE stream g 0")
	s.do("XREADGROUP GROUP g c STREAMS stream >")
	s.do(fmt.Sprintf("SETRANGE blank %d x", size*4096))
	for line, stepsEach := range map[string]int{
		"XPENDING stream g IDLE 999999 - + 1 c": 20, "XREADGROUP GROUP g c STREAMS stream 0": 300,
		"BITOP NOT to blank": 25, "ZUNIONSTORE to 1 set": 250,
	} {
		args := slices.Concat([]string{"EVAL", "redis.call(unpack(ARGV))", "0"}, strings.Fields(line))
		s.stepsOf(args...)
		if got, steps := s.stepsOf(args...); got != "nil" || steps < size*stepsEach {
			t.Errorf("%s: %s in %d steps", line, got, steps)
		}
	}
}

func TestATransactionRefusesScriptsPastItsLimit(t *testing.T) {
	s := newSession(t)
	s.fill("RPUSH list", 100_000, once)
	var commands []byte
	for _, args := range [][]string{
		{"EVAL", `while true do redis.call("lpos", "list", "0") end`, "0"},
		{"EVAL", "return 1", "0"}, {"ONCE", "id", "EVAL", "return 1", "0"}, {"SET", "k", "v"},
	} {
		commands = wire.AppendCommand(commands, toCommand(0, args...))
	}
	got := s.doArgs(transactionName, "", string(commands))
	if !strings.HasPrefix(got, "[!ERR the script exceeded its budget") || strings.Count(got, errTransactionCostly.Error()) != 2 || !strings.HasSuffix(got, " OK]") {
		t.Error(got)
	}
}

func TestOnceTakesEvalAndEvalshaForOneRequest(t *testing.T) {
	const source = "return(redis.call('incr','n'))"
	const forger = "redis.call('incr','n')return{err=ARGV[1]}"
	s, sha := newSession(t), script.SHA(source)
	s.play(
		"ONCE a EVALSHA "+sha+" 0 -> !"+errNoScript.Error(),
		"ONCE a EVAL "+source+" 0 -> 1",
		"ONCE a EVALSHA "+strings.ToUpper(sha)+" 0 -> 1",
		"SCRIPT FLUSH -> OK",
		"ONCE a EVALSHA "+sha+" 0 -> 1",
		"ONCE a EVALSHA "+sha+" 0 more -> !"+errRequestIDReused.Error(),
		"SCRIPT LOAD "+forger+" -> "+script.SHA(forger),
	)
	for range 2 {
		s.doArgs("ONCE", "b", "EVALSHA", script.SHA(forger), "0", errNoScript.Error())
	}
	s.play("GET n -> 2")
}

func TestEvaluatedScriptsDisplaceOnlyEachOther(t *testing.T) {
	numbered := func(i int) string { return fmt.Sprintf("return %d --%s", i, strings.Repeat("x", 200<<10)) }
	s := newSession(t)
	loaded := s.doArgs("SCRIPT", "LOAD", "return 'loaded'")
	for i := range 15 {
		s.doArgs("EVAL", numbered(i), "0")
		if i == 12 {
			s.restore()
		}
	}
	if got := s.doArgs("SCRIPT", "EXISTS", loaded, script.SHA(numbered(4)), script.SHA(numbered(5)), script.SHA(numbered(14))); got != "[1 0 1 1]" {
		t.Errorf("known: %s", got)
	}
	if bytes := s.MemoryBytes(); bytes < 30<<20 || bytes > 32<<20 {
		t.Errorf("%d bytes are accounted", bytes)
	}
	if got := s.doArgs("SCRIPT", "LOAD", strings.Repeat(" ", script.MaxSourceBytes+1)); !strings.Contains(got, "limit of 1 MiB") {
		t.Error(got)
	}
}

func TestEvaluatedScriptsLeaveRoomForData(t *testing.T) {
	s := newSession(t)
	s.setMaxMemory("2mb")
	for i := range 2000 {
		s.doArgs("EVAL", fmt.Sprint("return ", i), "0")
	}
	s.play("SET room left -> OK")
}

func TestScriptsAreAccountedCloseToLiveMemory(t *testing.T) {
	const count = 2000
	before, s := liveHeapBytes(), newSession(t)
	for i := range count {
		s.doArgs("SCRIPT", "LOAD", fmt.Sprint(unlockScript, " --", i))
	}
	if live, accounted := liveHeapBytes()-before, s.MemoryBytes(); live > accounted*3/2 || live < accounted/2 {
		t.Errorf("a script takes %d bytes, and %d are accounted", live/count, accounted/count)
	}
}

func TestAReadingScriptLeavesNewScriptsAndDeadlinesToTheLog(t *testing.T) {
	const source = `return redis.call("get", "k")`
	s := newSession(t)
	s.play("SET k v PX 100 -> OK")
	read := func(afterMs int64) (out reply.Writer, ok bool) {
		ok = s.Read(toCommand(0, "EVAL_RO", source, "0"), s.after(afterMs), 1, &out)
		return out, ok
	}
	if out, ok := read(0); !ok || !WantsLog(out.Buf) {
		t.Errorf("a new script gives %s", show(out.Buf))
	}
	s.doArgs("EVAL_RO", source, "0")
	if out, ok := read(50); !ok || show(out.Buf) != "v" {
		t.Errorf("a known script gives %s", show(out.Buf))
	}
	if _, ok := read(200); ok {
		t.Error("a script saw a key expire before the log had")
	}
}

func BenchmarkUnlockScript(b *testing.B) {
	s := newSession(b)
	lock := toCommand(0, "SET", "lock", value64)
	unlock := toCommand(0, "EVALSHA", s.doArgs("SCRIPT", "LOAD", unlockScript), "1", "lock", value64)
	var out reply.Writer
	b.ReportAllocs()
	for b.Loop() {
		out.Buf = out.Buf[:0]
		s.Apply(lock, Ticket{}, &out)
		s.Apply(unlock, Ticket{}, &out)
	}
}
