package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"holdfast/test/harness"
)

const (
	smallSize = 10
	largeSize = 1_000_000

	stepsPerBatch = 2000
	timePerSample = 150 * time.Millisecond
)

// A family is a kind of collection, with steps that leave its size as it is. In
// a step ";" parts commands, {n} is the size, and {i} a random number below it.
type family struct {
	title string
	fill  func(store target, size int)
	steps []string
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

func (f family) name() string { return "growth of " + f.title }

// fillBytes makes a string of that many bytes.
func fillBytes(store target, size int) {
	store.load(1, func(int) []string { return []string{"SET", "k", strings.Repeat("x", size)} })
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

func compareGrowth(run *session, opts *options, chosen []family) {
	cluster, redis := harness.Start(run, 3), startRedis(run)
	large := max(opts.scaled(largeSize), smallSize)

	fmt.Printf("\nMicroseconds a step on collections of %d and of %s, from one pipelining client: the median of the rounds (%d).\n", smallSize, withCommas(large), opts.Rounds)
	fmt.Print("The size is in bytes for strings and bitmaps, and in keys for SCAN. {i} is a random number below the size {n}.\n\n")
	fmt.Println("| Family | Step | Leader, small | Large | Growth | Redis, small | Large | Growth | Growth / Redis's |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, f := range chosen {
		progress("%s", f.name())
		leader := nodeTarget(run, cluster.Leader())
		oursSmall, theirsSmall := f.measure(opts, leader, redis, smallSize)
		oursLarge, theirsLarge := f.measure(opts, leader, redis, large)
		for i, step := range f.steps {
			ours, theirs := oursLarge[i]/oursSmall[i], theirsLarge[i]/theirsSmall[i]
			fmt.Printf("| %s | `%s` | %.2f | %.2f | %.1f | %.2f | %.2f | %.1f | %.2f |\n", f.title, step,
				oursSmall[i], oursLarge[i], ours, theirsSmall[i], theirsLarge[i], theirs, ours/theirs)
		}
	}
}

// measure returns the microseconds that each step takes at one size. The targets take turns.
func (f family) measure(opts *options, leader, redis target, size int) (oursUs, theirsUs []float64) {
	for _, store := range []target{leader, redis} {
		store.flush()
		f.fill(store, size)
	}
	duration := time.Duration(float64(timePerSample) * opts.Scale)
	for _, step := range f.steps {
		var ours, theirs []float64
		for range opts.Rounds {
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
