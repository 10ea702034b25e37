package core

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/wire"
)

var value64 = strings.Repeat("v", 64)

// numbered makes count commands, with "#" replaced by a 16-byte name and "$" by a number.
func numbered(line string, count int) []wire.Command {
	commands := make([]wire.Command, count)
	for i := range commands {
		n := i * 7919 % count
		replacer := strings.NewReplacer("#", fmt.Sprintf("key:%012d", n), "$", fmt.Sprint(n))
		commands[i] = toCommand(0, strings.Fields(replacer.Replace(line))...)
	}
	return commands
}

func liveHeapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// footprint applies a command for count different names, and returns what each costs.
func footprint(t testing.TB, line string, count int) (s *session, liveBytes, accountedBytes int64) {
	before := liveHeapBytes()
	s = newSession(t)
	for i := range count {
		s.do(strings.ReplaceAll(line, "#", fmt.Sprintf("key:%012d", i)))
	}
	return s, (liveHeapBytes() - before) / int64(count), s.MemoryBytes() / int64(count)
}

func TestAccountingIsCloseToLiveMemory(t *testing.T) {
	for _, line := range []string{
		"SET # " + value64, "SETEX # 100 " + value64,
		"HSET # f v", "RPUSH # e", "SADD # m", "ZADD # 1 m",
		"HSET k # v", "RPUSH k #", "SADD k #", "ZADD k 1 #", "BLPOP # 100",
		"LOCK.ACQUIRE # 100", "LOCK.ACQUIRE # 100 ATTEMPT #", "LOCK.ACQUIRE l 100 PERMITS 99999", "LOCK.ACQUIRE l 100 WAIT 100 ATTEMPT #",
		"SEQ.NEXT #", "ONCE # INCR n",
	} {
		_, live, accounted := footprint(t, line, 20000)
		if t.Logf("%.14s: %d bytes live, %d accounted", line, live, accounted); live > accounted*3/2 || live < accounted*2/3 {
			t.Fail()
		}
	}
}

func TestASmallKeyTakesUnder150Bytes(t *testing.T) {
	if _, live, _ := footprint(t, "SET # "+value64, 50000); live >= 150 {
		t.Errorf("a key takes %d bytes", live)
	}
}

func TestCommonCommandsAllocateOnlyWhatTheyStore(t *testing.T) {
	s := newSession(t)
	s.play("HSET h f 1 -> 1", "SADD s m -> 1", "ZADD z 1 m -> 1")
	var out reply.Writer
	for line, want := range map[string]float64{
		"SET k " + value64: 1, "SET k v KEEPTTL": 1, "GET k": 0, "INCRBY n 12345": 1,
		"HINCRBY h f 1": 1, "HGET h f": 0, "SADD s m": 0, "ZADD z 1 m": 0, "ZSCORE z m": 0,
	} {
		cmd := toCommand(0, strings.Fields(line)...)
		got := testing.AllocsPerRun(100, func() {
			out.Buf = out.Buf[:0]
			Lookup(cmd.Args[0])
			s.Apply(cmd, Ticket{}, &out)
		})
		if got > want {
			t.Errorf("%s allocates %v times, want %v", line, got, want)
		}
	}
}

func BenchmarkCommands(b *testing.B) {
	const keys = 100_000
	for _, c := range []struct{ name, load, line string }{
		{"SET", "SET # v", "SET # " + value64},
		{"SETEX", "SET # v", "SETEX # 1$ " + value64},
		{"GET", "SET # " + value64, "GET #"},
		{"INCR", "INCR #", "INCR #"},
		{"HSET", "HSET k # v", "HSET k # " + value64},
		{"LMOVE", "RPUSH k #", "LMOVE k k LEFT RIGHT"},
		{"LRANGE100", "RPUSH k #", "LRANGE k 0 99"},
		{"ZINCRBY", "ZADD k $ #", "ZINCRBY k $ #"},
		{"ZRANK", "ZADD k $ #", "ZRANK k #"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s, commands := newSession(b), numbered(c.line, keys)
			var out reply.Writer
			for _, cmd := range numbered(c.load, keys) {
				s.Apply(cmd, Ticket{}, &out)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				out.Buf = out.Buf[:0]
				s.Apply(commands[i%keys], Ticket{}, &out)
			}
		})
	}
}

func BenchmarkHandOver(b *testing.B) {
	for _, waiting := range []uint64{10, 10000} {
		b.Run(fmt.Sprint(waiting), func(b *testing.B) {
			s, pop, push := newSession(b), toCommand(0, "BLPOP", "k", "0"), toCommand(0, "RPUSH", "k", "x")
			for range waiting {
				s.do("BLPOP k 0")
			}
			var out reply.Writer
			for serial := uint64(0); b.Loop(); serial++ {
				out.Buf = out.Buf[:0]
				s.Apply(pop, Ticket{ID: WaiterID{Serial: serial}}, &out)
				s.Apply(push, Ticket{}, &out)
				s.TakeOutcomes()
			}
		})
	}
}

func BenchmarkMillionKeys(b *testing.B) {
	s, live, _ := footprint(b, "SET # "+value64, 1_000_000)
	b.Run("Records", func(b *testing.B) {
		for b.Loop() {
			for record := range s.Freeze().Records() {
				_ = record
			}
		}
		b.ReportMetric(float64(live), "live-B/key")
	})
	b.Run("RecordsAndRestore", func(b *testing.B) {
		for b.Loop() {
			s.restore()
		}
	})
}
