package main

import (
	"time"

	"github.com/prometheus/procfs"

	"holdfast/test/harness"
)

const (
	settleTime = 10 * time.Second
	idleTime   = 10 * time.Second
)

// measureAtRest reports the memory of a million keys, and then what holding
// them costs while nothing happens. Each figure is that of the worst node.
func measureAtRest(run *session, report func(row)) {
	cluster, redis := harness.Start(run, 3), startRedis(run)
	keys := run.scaled(million)
	load := loadWith(keys, set)
	load(redis)
	load(nodeTarget(run, cluster.Leader()))
	time.Sleep(settleTime)

	var settled []usage
	for _, node := range cluster.Nodes {
		settled = append(settled, readUsage(run, node.Process))
	}
	redisMiB := readUsage(run, redis.process).residentMiB
	idle := max(run.scaledTime(idleTime), time.Second)
	time.Sleep(idle)
	var worst usage
	for i, node := range cluster.Nodes {
		now := readUsage(run, node.Process)
		worst.residentMiB = max(worst.residentMiB, settled[i].residentMiB)
		worst.writtenBytes = max(worst.writtenBytes, now.writtenBytes-settled[i].writtenBytes)
		worst.cpuSeconds = max(worst.cpuSeconds, now.cpuSeconds-settled[i].cpuSeconds)
	}

	report(comparison{work: "Memory, " + withCommas(keys) + " keys", rival: "Redis", goal: atMost(2),
		ours: figure{value: worst.residentMiB, unit: " MiB"}, theirs: figure{value: redisMiB, unit: " MiB"}})
	report(comparison{work: "Idle, written to disk", ours: figure{value: worst.writtenBytes, unit: " bytes"}, goal: atMost(0)})
	report(comparison{work: "Idle, share of a core", ours: figure{value: 100 * worst.cpuSeconds / idle.Seconds(), unit: "%"}, goal: atMost(2)})
}

// usage is what a process holds now, and has spent since its start.
type usage struct{ residentMiB, writtenBytes, cpuSeconds float64 }

func readUsage(run *session, process *harness.Process) usage {
	proc, err := procfs.NewProc(process.Pid())
	run.check(err)
	stat, err := proc.Stat()
	run.check(err)
	io, err := proc.IO()
	run.check(err)
	return usage{residentMiB: float64(stat.ResidentMemory()) / (1 << 20), writtenBytes: float64(io.WriteBytes), cpuSeconds: stat.CPUTime()}
}
