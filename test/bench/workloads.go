package main

import (
	"fmt"
	"strings"
)

const keyCount = 100_000

var value = strings.Repeat("v", 64)

// A workload is one row of the table. Each run starts from an empty store.
type workload struct {
	command  string // for redis-benchmark, which puts one of keyCount numbers for __rand_int__
	clients  int
	pipeline int
	requests int
	prepare  func(store target, requests int) // nil if there is nothing to load
}

var (
	set = "SET key:__rand_int__ " + value
	get = "GET key:__rand_int__"

	// As in redis-benchmark's own tests, a collection's commands go to one key.
	workloads = []workload{
		{set, 1, 1, 5_000, loadStrings},
		{set, 1, 16, 50_000, loadStrings},
		{set, 50, 1, 100_000, loadStrings},
		{set, 50, 16, 500_000, loadStrings},
		{get, 1, 1, 20_000, loadStrings},
		{get, 1, 16, 200_000, loadStrings},
		{get, 50, 1, 150_000, loadStrings},
		{get, 50, 16, 1_000_000, loadStrings},
		{"INCR counter:__rand_int__", 50, 1, 100_000, nil},
		{"LPUSH list " + value, 50, 1, 100_000, nil},
		{"LPOP list", 50, 1, 100_000, loadList},
		{"SADD set member:__rand_int__", 50, 1, 100_000, nil},
		{"HSET hash field:__rand_int__ " + value, 50, 1, 100_000, nil},
		{"ZADD zset __rand_int__ member:__rand_int__", 50, 1, 100_000, nil},
	}
)

func (w workload) name() string {
	name := fmt.Sprintf("%s, %d client", strings.Fields(w.command)[0], w.clients)
	if w.clients > 1 {
		name += "s"
	}
	if w.pipeline > 1 {
		name += fmt.Sprintf(", pipeline %d", w.pipeline)
	}
	return name
}

// setNumbered writes the 16-byte key that redis-benchmark makes of a number.
func setNumbered(i int) []string { return []string{"SET", fmt.Sprintf("key:%012d", i), value} }

func loadStrings(store target, _ int) { store.load(keyCount, setNumbered) }

func loadList(store target, requests int) {
	store.load(requests, func(int) []string { return []string{"RPUSH", "list", value} })
}
