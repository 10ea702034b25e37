package main

import (
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"holdfast/test/harness"
)

// usualTime is how long writes are watched without a snapshot.
const usualTime = 5 * time.Second

// measureLargeData loads ten million keys once, for the snapshot and the restart.
func measureLargeData(run *session, report func(row)) {
	keys := run.scaled(10 * million)
	size := withCommas(keys) + " keys"
	cluster := harness.Start(run, 3)
	nodeTarget(run, cluster.Leader()).loadKeys(keys)
	snapshot := func() { snapshotAll(run, cluster) }
	snapshot() // so that none falls due among the usual writes

	writers := inTurn(set).connect(nodeTarget(run, cluster.Leader()), workload{clients: 50, keys: keys})
	usual := repeatDuring(run, writers, func() { time.Sleep(run.scaledTime(usualTime)) })
	during := repeatDuring(run, writers, snapshot)
	report(comparison{work: "SET through a snapshot of " + size + ", p99", rival: "the usual", goal: atMost(3),
		ours: figure{value: during.p99Ms(), unit: " ms"}, theirs: figure{value: usual.p99Ms(), unit: " ms"}})
	report(comparison{work: "SET through a snapshot of " + size + ", worst", ours: figure{value: during.worstMs(), unit: " ms"}, goal: atMost(100)})

	ours := timeRestart(run, cluster)
	for _, node := range cluster.Nodes {
		node.Kill()
	}
	report(comparison{work: "Restart with " + size, rival: "Redis", goal: atMost(1.5),
		ours: figure{value: ours, unit: " s"}, theirs: figure{value: timeRedisRestart(run, keys), unit: " s"}})
}

// snapshotAll has the nodes write their snapshots at once, as they may by themselves, since their logs grow alike.
func snapshotAll(run *session, cluster *harness.Cluster) {
	var group errgroup.Group
	for _, node := range cluster.Nodes {
		group.Go(func() error {
			_, err := node.Try("RAFT", "SNAPSHOT")
			return err
		})
	}
	run.check(group.Wait())
}

// timeRestart returns the seconds from a follower's start until it has caught up and serves.
func timeRestart(run *session, cluster *harness.Cluster) float64 {
	leader := cluster.Leader()
	follower := cluster.Except(leader)[0]
	follower.Stop()
	return seconds(func() {
		follower.Start()
		awaitCaughtUp(run, follower, leader)
		follower.AwaitServing()
	})
}

// awaitCaughtUp waits until a node's own replica has what the leader has now.
// A read would not show that, since the leader answers it.
func awaitCaughtUp(run *session, node, leader *harness.Node) {
	wanted := leader.InfoInt("raft", "raft_applied_index")
	harness.Eventually(run, node.ID+" to catch up", func() error {
		if applied := node.InfoInt("raft", "raft_applied_index"); applied < wanted {
			return fmt.Errorf("it has applied %d of %d", applied, wanted)
		}
		return nil
	})
}

// timeRedisRestart returns the seconds that Redis takes to load the keys from a log just rewritten, its fastest form.
func timeRedisRestart(run *session, keys int) float64 {
	dir := run.TempDir()
	redis := startRedisIn(run, dir, nil)
	redis.do("CONFIG", "SET", "appendonly", "no")
	redis.loadKeys(keys)
	redis.do("CONFIG", "SET", "appendonly", "yes")
	redis.awaitRewrite()
	redis.process.Signal(syscall.SIGTERM)
	redis.process.Wait()
	took := seconds(func() { redis = startRedisIn(run, dir, nil) })
	if loaded := redis.do("DBSIZE").Int; loaded != int64(keys) {
		run.Fatalf("Redis has loaded %d keys of %d", loaded, keys)
	}
	return took
}

func seconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}
