package fsm_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"holdfast/core/wire"
	"holdfast/fsm"
	"holdfast/fsm/fsmtest"
)

var set64 = "SET # " + strings.Repeat("v", 64)

// appendLine appends a command, with "#" replaced by a 16-byte name and "$" by a number.
func appendLine(commands []byte, line string, name, number int) []byte {
	line = strings.ReplaceAll(line, "#", fmt.Sprintf("key:%012d", name))
	line = strings.ReplaceAll(line, "$", fmt.Sprint(number))
	return wire.AppendCommand(commands, wire.Command{Args: bytes.Fields([]byte(line))})
}

// BenchmarkLoad times what a restart does: loading a snapshot, and replaying writes of new keys.
func BenchmarkLoad(b *testing.B) {
	const keys, perEntry = 2_000_000, 1000
	entries := make([][]byte, keys/perEntry)
	for name := range keys {
		entries[name/perEntry] = appendLine(entries[name/perEntry], set64, name, 0)
	}
	var m *fsmtest.Machine
	var snapshot bytes.Buffer
	step := func(name string, do func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := do(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*keys), "ns/key")
		})
	}
	step("Replay", func() error {
		m = fsmtest.New(false)
		for _, entry := range entries {
			m.Execute(entry, true)
		}
		return nil
	})
	step("Write", func() error { return m.Snapshot().Write(io.Discard) })
	if err := m.Snapshot().Write(&snapshot); err != nil {
		b.Fatal(err)
	}
	m = nil
	step("Restore", func() error {
		_, err := fsm.Restore(bytes.NewReader(snapshot.Bytes()), nil)
		return err
	})
}

// BenchmarkLock times two entries: one that takes a lock, and one that releases it.
func BenchmarkLock(b *testing.B) {
	m, acquire := fsmtest.New(false), appendLine(nil, "LOCK.ACQUIRE job 1000 WAIT 1000", 0, 0)
	release := wire.Command{Args: bytes.Fields([]byte("LOCK.RELEASE job 0"))}
	b.ReportAllocs()
	for token := int64(1); b.Loop(); token++ {
		m.Execute(acquire, true)
		release.Args[2] = strconv.AppendInt(release.Args[2][:0], token, 10)
		m.Execute(wire.AppendCommand(nil, release), true)
	}
}

// BenchmarkEntries times commands on random keys, as they come in entries.
func BenchmarkEntries(b *testing.B) {
	for _, c := range []struct {
		name, load, line string
		keys, perEntry   int
	}{
		{"SET", set64, set64, 100_000, 1},
		{"SET", set64, set64, 100_000, 400},
		{"SET", set64, set64, 2_000_000, 400},
		{"GET", set64, "GET #", 100_000, 400},
		{"GET", set64, "GET #", 2_000_000, 400},
		{"HSET", "HSET h # v", "HSET h # $", 100_000, 400},
		{"HSET", "HSET h # v", "HSET h # $", 1_000_000, 400},
		{"ZADD", "ZADD z $ #", "ZADD z $ #", 100_000, 400},
		{"ZADD", "ZADD z $ #", "ZADD z $ #", 1_000_000, 400},
	} {
		b.Run(fmt.Sprintf("%s/keys=%d/batch=%d", c.name, c.keys, c.perEntry), func(b *testing.B) {
			m, chance := fsmtest.New(false), rand.New(rand.NewPCG(1, 2))
			for first := 0; first < c.keys; first += 1000 {
				var commands []byte
				for name := first; name < min(first+1000, c.keys); name++ {
					commands = appendLine(commands, c.load, name, name)
				}
				m.Execute(commands, true)
			}
			entries := make([][]byte, 300_000/c.perEntry)
			for i := range entries {
				for range c.perEntry {
					entries[i] = appendLine(entries[i], c.line, chance.IntN(c.keys), chance.IntN(c.keys))
				}
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				m.Execute(entries[i%len(entries)], c.name != "GET")
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.perEntry), "ns/command")
		})
	}
}
