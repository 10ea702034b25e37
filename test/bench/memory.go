package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"holdfast/test/harness"
)

const (
	memoryName = "memory"
	memoryKeys = 1_000_000
	settleTime = 10 * time.Second
)

// compareMemory uses new servers, so that no earlier workload counts.
func compareMemory(run *session, opts *options) {
	cluster, redis := harness.Start(run, 3), startRedis(run)
	keys := opts.scaled(memoryKeys)
	progress("loading %s keys", withCommas(keys))
	redis.load(keys, setNumbered)
	leader := cluster.Leader()
	nodeTarget(run, leader).load(keys, setNumbered)
	time.Sleep(settleTime)

	fmt.Printf("\nResident memory %s after loading %s keys of 16 bytes with values of %d.\n\n", settleTime, withCommas(keys), len(value))
	fmt.Println("| Process | MiB | Bytes a key | / Redis |")
	fmt.Println("|---|--:|--:|--:|")
	base := redis.residentBytes()
	printRow := func(name string, bytes int) {
		fmt.Printf("| %s | %d | %d | %.2f |\n", name, bytes>>20, bytes/keys, float64(bytes)/float64(base))
	}
	printRow("Leader", nodeTarget(run, leader).residentBytes())
	for _, follower := range cluster.Except(leader) {
		printRow("Follower", nodeTarget(run, follower).residentBytes())
	}
	printRow("Redis", base)
}

func (t target) residentBytes() int {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(t.pid)).Output()
	t.run.check(err)
	kib, err := strconv.Atoi(strings.TrimSpace(string(output)))
	t.run.check(err)
	return kib << 10
}
