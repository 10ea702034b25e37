package fsm_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"holdfast/fsm/fsmtest"
)

// A command that comes alone is never prefetched for.
func TestPrefetchingChangesNoReply(t *testing.T) {
	lines := []string{
		"SET # " + strings.Repeat("v", 300), "GET #", "DEL #", "APPEND text " + strings.Repeat("v", 100), "DBSIZE", "GET", "NOSUCH # $",
		"HSET h # $", "HDEL h #", "SADD s #", "SREM s #", "RPUSH l #", "ZADD z $ #", "ZADD z NX $ #", "ZADD z nan #", "ZREM z #", "ZRANK z #",
	}
	together, alone, chance := fsmtest.New(false), fsmtest.New(false), rand.New(rand.NewPCG(1, 2))
	for range 400 {
		var commands, want []byte
		for range 1 + chance.IntN(200) {
			command := appendLine(nil, lines[chance.IntN(len(lines))], chance.IntN(5000), chance.IntN(100))
			result, _ := alone.Execute(command, true)
			commands, want = append(commands, command...), append(want, result.Replies...)
		}
		if result, _ := together.Execute(commands, true); !bytes.Equal(result.Replies, want) {
			t.Fatalf("got %q, want %q", result.Replies, want)
		}
	}
	if size := together.MemoryBytes(); size < 1<<20 {
		t.Errorf("%d bytes are too few to be prefetched for long", size)
	}
}
