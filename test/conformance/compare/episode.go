package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"holdfast/core/wire"
	"holdfast/server/client"
	"holdfast/test/conformance/target"
)

const (
	// EpisodeLength is the number of commands that one seed stands for.
	EpisodeLength = 2000

	commandsPerStateCheck = 500
	commandsShown         = 5
)

// A Tally counts, by command name, what was compared.
type Tally struct {
	Sent      map[string]int
	Succeeded map[string]int // those not answered with an error
}

// An episode is the run of one seed.
type episode struct {
	*Suite
	ours, oracle *side
	started      time.Time
}

// Run empties the oracle, and compares it with a new Holdfast on a virtual
// clock over the commands of one seed: under RESP2 if it is even, else RESP3.
// Half of the seeds compare the keyspace events too.
func (s *Suite) Run(t *testing.T, ours, oracle target.Target, seed uint64, tally Tally) {
	t.Helper()
	protocol := 2 + int(seed%2)
	e := &episode{Suite: s, ours: newSide(t, ours, protocol), oracle: newSide(t, oracle, protocol), started: time.Now()}
	e.oracle.do("FLUSHALL")
	e.oracle.do("SCRIPT", "FLUSH")
	if seed%4 >= 2 {
		e.ours.listen()
		e.oracle.listen()
	}

	r := rand.New(rand.NewPCG(seed, 0))
	var history []string
	for n := 1; n <= EpisodeLength; n++ {
		args := s.draw(r)
		history = append(history, fmt.Sprintf("db %s> %s", e.ours.db, show(args)))
		compare := e.compareWithEvents
		if r.IntN(100) < wrappedPercent {
			compare = e.compareWrapped
		}
		reply, err := compare(args...)
		if err == nil && r.IntN(100) < groupedPercent {
			err = e.compareTransaction(r)
		}
		if err == nil && n%commandsPerStateCheck == 0 {
			err = e.compareState()
		}
		if err != nil {
			t.Fatalf("RESP%d, at command %d, the last of\n%s\n\n%v",
				protocol, n, strings.Join(history[max(0, n-commandsShown):], "\n"), err)
		}
		if reply.Kind == 0 {
			continue // its tolerance left it out
		}
		tally.Sent[nameOf(args)]++
		if reply.Kind != client.KindError {
			tally.Succeeded[nameOf(args)]++
		}
	}
}

// compare sends a command to both sides, and returns our reply.
func (e *episode) compare(args ...string) (client.Value, error) {
	check := e.tolerances[nameOf(args)]
	if check == nil {
		check = exactly
	}
	reply, err := check(e, args)
	if err != nil {
		err = fmt.Errorf("db %s> %s\n%w", e.ours.db, show(args), err)
	}
	return reply, err
}

// dumpCommands gives, by type, the command that shows all of a value, less the key.
var dumpCommands = map[string][]string{
	"string": {"GET"},
	"hash":   {"HGETALL"},
	"list":   {"LRANGE", "0", "-1"},
	"set":    {"SMEMBERS"},
	"stream": {"XRANGE", "-", "+"},
	"zset":   {"ZRANGE", "0", "-1", "WITHSCORES"},
}

func (e *episode) compareState() error {
	selected := e.ours.db
	for db := range wire.Databases {
		e.both("SELECT", strconv.Itoa(db))
		keys, err := e.compare("KEYS", "*")
		for i := 0; err == nil && i < len(keys.Items); i++ {
			err = e.compareKey(keys.Items[i].Text)
		}
		if err != nil {
			return fmt.Errorf("the states differ: %w", err)
		}
	}
	e.both("SELECT", selected)
	return nil
}

func (e *episode) compareKey(key string) error {
	kind, err := e.compare("TYPE", key)
	if err != nil {
		return err
	}
	dump, ok := dumpCommands[kind.Text]
	if !ok {
		return fmt.Errorf("no way to show %q, whose type is %s", key, kind)
	}
	if _, err = e.compare(slices.Concat(dump[:1], []string{key}, dump[1:])...); err == nil {
		_, err = e.compare("PTTL", key)
	}
	if err == nil && kind.Text == "stream" {
		_, err = e.compare("XINFO", "STREAM", key, "FULL", "COUNT", "0")
	}
	return err
}

func (e *episode) both(args ...string) (ours, theirs client.Value) {
	return e.ours.do(args...), e.oracle.do(args...)
}

func nameOf(args []string) string { return strings.ToLower(args[0]) }

// show prints a command as redis-cli would take it, cut short if it is long.
func show(args []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if quoted := client.Quote(word); word == "" || quoted != `"`+word+`"` || strings.ContainsAny(word, " '") {
			words[i] = quoted
		}
	}
	return fmt.Sprintf("%.300s", strings.Join(words, " "))
}
