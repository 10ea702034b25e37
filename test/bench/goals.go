package main

import (
	"slices"
	"time"
)

var goalsTable = table{
	name:    "goals",
	labels:  []string{"Work", "Beside"},
	figures: slices.Concat(comparisonHeadings, []string{"Goal", "Result"}),
	trials: append(trialsOf(lasting(1500*time.Millisecond, goalWorkloads)),
		trial{"memory, and idle", measureAtRest},
		trial{"ten million keys: snapshot, and restart", measureLargeData}),
}

const (
	zadd = "ZADD zset " + randomNumber + " member:" + randomNumber
	incr = "INCR counter:" + randomNumber
)

var goalWorkloads = []workload{
	{name: "SET, 1 client", drive: repeat(set), clients: 1, prepare: loadStrings,
		rivals: []rival{timesEtcd(1.8, startLoadedEtcd, etcdClients(etcdPut))}},
	{name: "SET, 50 clients", drive: repeat(set), prepare: loadStrings,
		rivals: []rival{timesEtcd(3, startLoadedEtcd, etcdClients(etcdPut)), timesRedis(0.5)}},
	{name: "GET, 50 clients", drive: repeat(get), prepare: loadStrings,
		rivals: []rival{timesEtcd(6, startLoadedEtcd, etcdClients(etcdGet)), timesRedis(0.7)}},
	{name: "Lock and release, 50 clients, a lock each", drive: cycleLocks(50), rivals: []rival{timesEtcd(6, startEtcd, etcdLocks(50))}},
	{name: "Lock and release, 50 clients, one lock", drive: cycleLocks(1), rivals: []rival{timesEtcd(6, startEtcd, etcdLocks(1))}},
	{name: "SET, 50 clients, pipelines of 16", drive: repeat(set), pipeline: 16, prepare: loadStrings, rivals: []rival{timesRedis(0.45)}},
	{name: "ZADD, 50 clients, pipelines of 16", drive: repeat(zadd), pipeline: 16, rivals: []rival{timesRedis(0.4)}},
	{name: "GET, 50 clients, pipelines of 16", drive: repeat(get), pipeline: 16, prepare: loadStrings, rivals: []rival{timesRedis(0.6)}},
	{name: "INCR, 50 clients, through a follower", drive: repeat(incr), start: startFollower, rivals: []rival{timesRedis(0.35)}},
	{name: "GET, 50 clients, through a follower", drive: repeat(get), start: startFollower, prepare: loadStrings, rivals: []rival{timesRedis(0.45)}},
}

func timesEtcd(ratio float64, start func(*session) target, drive driver) rival {
	return rival{name: "etcd", start: start, drive: drive, goal: atLeast(ratio)}
}

func timesRedis(ratio float64) rival {
	return rival{name: "Redis", start: startRedis, goal: atLeast(ratio)}
}

func lasting(duration time.Duration, workloads []workload) []workload {
	for i := range workloads {
		workloads[i].duration = duration
	}
	return workloads
}
