package main

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	smallSize = 10
	largeSize = 1_000_000

	stepsPerBatch = 2000
	timePerSample = 100 * time.Millisecond
)

// A family is a kind of collection, with steps that leave its size as it is. In
// a step ";" parts commands, {n} is the size, and {i} a random number below it.
type family struct {
	title string
	fill  func(store target, size int)
	steps []string
}

var growthTable = table{
	name:    "growth",
	labels:  []string{"Family", "Step"},
	figures: []string{"Leader, small", "Large", "Growth", "Redis, small", "Large", "Growth", "Growth / Redis's"},
	trials:  trialsOf(families),
}

var families = []family{
	{"strings", fillBytes, []string{"GETRANGE k {i} {i}", "SETRANGE k {i} x", "STRLEN k"}},
	{"bitmaps", fillBytes, []string{"GETBIT k {i}", "BITFIELD k INCRBY u8 #{i} 1", "SETBIT k {i} 1; SETBIT k {i} 0", "BITCOUNT k {i} {i}"}},
	{"hashes", fillWith("HSET k", "f{i} v", 100), []string{"HGET k f{i}", "HDEL k f{i}; HSET k f{i} v", "HRANDFIELD k"}},
	{"lists", fillWith("RPUSH k", "e{i}", 100), []string{"LPUSH k e; RPOP k", "LINDEX k {i}", "LSET k {i} e", "LRANGE k 0 9"}},
	{"sets", fillWith("SADD k", "m{i}", 100), []string{"SISMEMBER k m{i}", "SREM k m{i}; SADD k m{i}", "SRANDMEMBER k", "SINTERCARD 2 k k LIMIT 5"}},
	{"sorted sets", fillWith("ZADD k", "{i} m{i}", 100), []string{"ZRANK k m{i}", "ZRANGE k {i} +inf BYSCORE LIMIT 0 1", "ZREM k m{i}; ZADD k {i} m{i}"}},
	{"streams", fillWith("XADD k", "{i}-1 f v", 1), []string{"XRANGE k {i} + COUNT 1", "XREAD COUNT 1 STREAMS k {i}", "XADD k MAXLEN {n} * f v"}},
	{"SCAN", fillWith("MSET", "k{i} v", 100), []string{"SCAN 0 COUNT 10", "RANDOMKEY", "SET k{i} v"}},
}

// fillBytes makes a string of that many bytes.
func fillBytes(store target, size int) {
	store.do("SET", "k", strings.Repeat("x", size))
}

// fillWith adds numbered elements, so many to a command.
func fillWith(command, element string, perCommand int) func(target, int) {
	return func(store target, size int) {
		store.load((size+perCommand-1)/perCommand, func(nth int) []string {
			args := strings.Fields(command)
			for i := nth * perCommand; i < min((nth+1)*perCommand, size); i++ {
				args = append(args, expand(element, i, size)...)
			}
			return args
		})
	}
}

func expand(template string, i, size int) []string {
	return strings.Fields(strings.ReplaceAll(strings.ReplaceAll(template, "{i}", strconv.Itoa(i)), "{n}", strconv.Itoa(size)))
}

func (f family) trial() trial {
	return trial{f.title, func(run *session, report func(row)) {
		leader, redis := startLeader(run), startRedis(run)
		oursSmall, theirsSmall := f.measure(run, leader, redis, smallSize)
		oursLarge, theirsLarge := f.measure(run, leader, redis, max(run.scaled(largeSize), smallSize))
		for i, step := range f.steps {
			ours, theirs := oursLarge[i]/oursSmall[i], theirsLarge[i]/theirsSmall[i]
			cells := textRow{f.title, "`" + step + "`"}
			for _, figure := range []float64{oursSmall[i], oursLarge[i], ours, theirsSmall[i], theirsLarge[i], theirs, ours / theirs} {
				cells = append(cells, number(figure))
			}
			report(cells)
		}
	}}
}

// measure returns the microseconds that each step takes at one size. The targets take turns.
func (f family) measure(run *session, leader, redis target, size int) (oursUs, theirsUs []float64) {
	for _, store := range []target{leader, redis} {
		store.do("FLUSHALL")
		f.fill(store, size)
	}
	duration := run.scaledTime(timePerSample)
	for _, step := range f.steps {
		var ours, theirs []float64
		for range run.Rounds {
			ours = append(ours, timeStep(leader, step, size, duration))
			theirs = append(theirs, timeStep(redis, step, size, duration))
		}
		oursUs, theirsUs = append(oursUs, median(ours)), append(theirsUs, median(theirs))
	}
	return oursUs, theirsUs
}

// timeStep sends batches for that long, and returns microseconds a step. Making the commands is not timed.
func timeStep(store target, step string, size int, duration time.Duration) float64 {
	var (
		spent    time.Duration
		steps    int
		commands [][]string
	)
	templates := strings.Split(step, ";")
	for ; spent <= duration; steps += stepsPerBatch {
		commands = commands[:0]
		for range stepsPerBatch {
			i := rand.IntN(size)
			for _, template := range templates {
				commands = append(commands, expand(template, i, size))
			}
		}
		start := time.Now()
		store.load(len(commands), func(i int) []string { return commands[i] })
		spent += time.Since(start)
	}
	return float64(spent.Microseconds()) / float64(steps)
}
