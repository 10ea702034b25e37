package main

import (
	"path/filepath"
	"strconv"
	"time"

	"holdfast/test/harness"
)

// aftermath is how long the bystander stays after a job, for work that a store has put off.
const aftermath = 500 * time.Millisecond

var bulkTable = table{
	name:    "bulk",
	labels:  []string{"Job", "Redis does"},
	figures: []string{"Holdfast, s", "Longest wait, ms", "Redis, s", "Longest wait, ms", "Time / Redis's"},
	trials:  trialsOf(bulkJobs),
}

// A bulkJob is something done once to a million keys, while another client writes.
type bulkJob struct {
	name, onRedis string
	ours, theirs  stager
}

// A stager readies a store, and returns the work that is timed.
type stager func(s stage) (work func())

// A stage is an empty store, and the number of keys that a job is to have.
type stage struct {
	target
	cluster *harness.Cluster // nil for Redis
	keys    int
}

var bulkJobs = []bulkJob{
	{"`FLUSHALL ASYNC`", "the same", flushAll, flushAll},
	{"`DEL`, 100 keys each, pipelined", "the same", deleteAll, deleteAll},
	{"All keys expire in one millisecond", "the same", expireAll, expireAll},
	{"`holdfast backup`", "`BGSAVE`", backUp, saveRedis},
	{"`holdfast import`", "a new replica's sync", importAll, syncReplica},
	{"`holdfast export`", "a new replica's sync", exportAll, syncReplica},
	{"A fourth node joins", "a new replica's sync", joinNode, syncReplica},
}

func (j bulkJob) trial() trial {
	return trial{j.name, func(run *session, report func(row)) {
		cluster, keys := harness.Start(run, 3), run.scaled(million)
		ours, ourWaitMs := stage{nodeTarget(run, cluster.Leader()), cluster, keys}.measure(j.ours)
		run.release() // so that nothing of it runs on beside Redis
		theirs, theirWaitMs := stage{startRedis(run), nil, keys}.measure(j.theirs)
		report(textRow{j.name, j.onRedis, number(ours), number(ourWaitMs), number(theirs), number(theirWaitMs), number(ours / theirs)})
	}}
}

// measure returns the seconds that the work takes, and the longest that a bystander waits for a write meanwhile.
func (s stage) measure(ready stager) (took, waitMs float64) {
	bystander := inTurn("MULTI; SET bystander 1; DEL bystander; EXEC").connect(s.target, workload{clients: 1, keys: 1})
	work := ready(s)
	waits := repeatDuring(s.run, bystander, func() {
		took = seconds(work)
		time.Sleep(s.run.scaledTime(aftermath))
	})
	return took, waits.worstMs()
}

// fill loads the keys, and lets Redis finish the rewrite that this sets off.
func (s stage) fill() {
	s.loadKeys(s.keys)
	if s.product == isRedis {
		s.awaitRewrite()
	}
}

func (s stage) runHoldfast(args ...string) {
	if output, status := harness.Run(s.run, append(args, "--addr", s.addr)...); status != 0 {
		s.run.Fatalf("holdfast %s exited with %d: %s", args[0], status, output)
	}
}

func flushAll(s stage) func() {
	s.fill()
	return func() { s.do("FLUSHALL", "ASYNC") }
}

func deleteAll(s stage) func() {
	s.fill()
	return func() { s.forEachKey(s.keys, "DEL") }
}

func expireAll(s stage) func() {
	s.fill()
	expireAt := func(keys int, moment time.Time) {
		loadWith(keys, "PEXPIREAT "+anyKey+" "+strconv.FormatInt(moment.UnixMilli(), 10))(s.target)
	}
	// A rehearsal with a tenth of the keys tells how far off the moment must be, with as much again to spare.
	began := time.Now()
	expireAt(s.keys/10, began.Add(time.Hour))
	moment := time.Now().Add(20*time.Since(began) + time.Second)
	expireAt(s.keys, moment)
	if time.Now().After(moment) {
		s.run.Fatalf("the keys began to expire before all had their deadline")
	}
	time.Sleep(time.Until(moment))
	return func() { s.awaitInfo("expired_keys:" + strconv.Itoa(s.keys)) } // DBSIZE may be 0 before they are freed
}

func backUp(s stage) func() {
	s.fill()
	return func() { s.runHoldfast("backup", filepath.Join(s.run.TempDir(), "backup")) }
}

func saveRedis(s stage) func() {
	s.fill()
	return func() {
		s.do("BGSAVE")
		s.awaitInfo("rdb_bgsave_in_progress:0", "rdb_last_bgsave_status:ok")
	}
}

func importAll(s stage) func() {
	source := stage{target: startRedis(s.run), keys: s.keys}
	source.fill()
	return func() { s.runHoldfast("import", "redis://"+source.addr) }
}

func exportAll(s stage) func() {
	s.fill()
	destination := startRedis(s.run)
	return func() { s.runHoldfast("export", "redis://"+destination.addr) }
}

func joinNode(s stage) func() {
	s.fill()
	leader := s.cluster.Leader()
	return func() {
		awaitCaughtUp(s.run, s.cluster.Join(leader), leader)
		s.cluster.AwaitVoters(s.cluster.Nodes...)
	}
}

func syncReplica(s stage) func() {
	s.fill()
	return s.replicate
}
