package main

import (
	"fmt"
	"strings"
)

const (
	keyCount     = 100_000
	noEquivalent = "none"
)

var value = strings.Repeat("v", 64)

// A workload is one row of the table. Each run starts from an empty store.
type workload struct {
	command  string // for redis-benchmark, which puts one of keyCount numbers for __rand_int__
	clients  int
	pipeline int
	requests int
	prepare  func(store target, requests int) // nil if there is nothing to load

	onRedis string // Redis's nearest command, if it lacks this one; or noEquivalent
	locks   int    // if not 0, there is no command: the clients take and release this many locks
}

var (
	set = "SET key:__rand_int__ " + value
	get = "GET key:__rand_int__"

	// As in redis-benchmark's own tests, a collection's commands go to one key.
	workloads = []workload{
		{command: set, clients: 1, pipeline: 1, requests: 5_000, prepare: loadStrings},
		{command: set, clients: 1, pipeline: 16, requests: 50_000, prepare: loadStrings},
		{command: set, clients: 50, pipeline: 1, requests: 100_000, prepare: loadStrings},
		{command: set, clients: 50, pipeline: 16, requests: 500_000, prepare: loadStrings},
		{command: get, clients: 1, pipeline: 1, requests: 20_000, prepare: loadStrings},
		{command: get, clients: 1, pipeline: 16, requests: 200_000, prepare: loadStrings},
		{command: get, clients: 50, pipeline: 1, requests: 150_000, prepare: loadStrings},
		{command: get, clients: 50, pipeline: 16, requests: 1_000_000, prepare: loadStrings},
		{command: "INCR counter:__rand_int__", clients: 50, pipeline: 1, requests: 100_000},
		{command: "LPUSH list " + value, clients: 50, pipeline: 1, requests: 100_000},
		{command: "LPOP list", clients: 50, pipeline: 1, requests: 100_000, prepare: loadList},
		{command: "SADD set member:__rand_int__", clients: 50, pipeline: 1, requests: 100_000},
		{command: "HSET hash field:__rand_int__ " + value, clients: 50, pipeline: 1, requests: 100_000},
		{command: "ZADD zset __rand_int__ member:__rand_int__", clients: 50, pipeline: 1, requests: 100_000},

		{locks: 50, clients: 50, pipeline: 1, requests: 50_000},
		{locks: 1, clients: 50, pipeline: 1, requests: 5_000},
		{command: unlock, clients: 50, pipeline: 1, requests: 100_000, prepare: loadUnlockScript},
		{command: "SEQ.NEXT ids", onRedis: "INCR ids", clients: 50, pipeline: 1, requests: 100_000},
		{command: "CL.THROTTLE user:__rand_int__ 15 30 60", onRedis: noEquivalent, clients: 50, pipeline: 1, requests: 100_000},
	}
)

func (w workload) name() string {
	switch {
	case w.locks == 1:
		return fmt.Sprintf("Lock and release, %d clients, one lock", w.clients)
	case w.locks > 1:
		return fmt.Sprintf("Lock and release, %d clients, %d locks", w.clients, w.locks)
	}
	name := fmt.Sprintf("%s, %d client", strings.Fields(w.command)[0], w.clients)
	if w.clients > 1 {
		name += "s"
	}
	if w.pipeline > 1 {
		name += fmt.Sprintf(", pipeline %d", w.pipeline)
	}
	return name
}

// footnote says what Redis did in place of the workload, if it did otherwise.
func (w workload) footnote() string {
	switch {
	case w.locks > 0:
		return fmt.Sprintf("A request is LOCK.ACQUIRE with WAIT, then LOCK.RELEASE. On Redis it is SET NX PX, again every %s while the lock is taken, then DEL.", pollPause)
	case w.command == unlock:
		return "The usual unlock script: GET, and DEL if the value matches. Some 63% of the calls find their key."
	case w.onRedis == noEquivalent:
		return "Redis has no such command."
	case w.onRedis != "":
		return fmt.Sprintf("Redis runs %s.", strings.Fields(w.onRedis)[0])
	}
	return ""
}

// setNumbered writes the 16-byte key that redis-benchmark makes of a number.
func setNumbered(i int) []string { return []string{"SET", fmt.Sprintf("key:%012d", i), value} }

func loadStrings(store target, _ int) { store.load(keyCount, setNumbered) }

func loadList(store target, requests int) {
	store.load(requests, func(int) []string { return []string{"RPUSH", "list", value} })
}
