package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"

	"holdfast/test/harness"
)

// startEtcd starts three members with default settings, and returns their leader.
func startEtcd(run *session) (leader target) {
	first := harness.Ports(run)
	peerURL := func(i int) string { return "http://" + harness.Loopback(first+i+harness.PeerPortOffset) }
	members := make([]target, 3)
	var founders []string
	for i := range members {
		founders = append(founders, fmt.Sprintf("e%d=%s", i, peerURL(i)))
	}
	for i := range members {
		name, addr := fmt.Sprint("e", i), harness.Loopback(first+i)
		cmd := exec.Command("etcd", "--name", name, "--data-dir", run.TempDir(), "--initial-cluster", strings.Join(founders, ","),
			"--listen-client-urls", "http://"+addr, "--advertise-client-urls", "http://"+addr,
			"--listen-peer-urls", peerURL(i), "--initial-advertise-peer-urls", peerURL(i))
		members[i] = target{run: run, product: isEtcd, addr: addr, process: harness.Spawn(run, "etcd "+name, cmd)}
	}
	for _, member := range members {
		member.process.AwaitOutput("ready to serve client requests")
	}
	harness.Eventually(run, "etcd's leader", func() error {
		for _, leader = range members {
			if leadsEtcd(leader) {
				return nil
			}
		}
		return errors.New("no member leads")
	})
	return leader
}

func leadsEtcd(member target) bool {
	conn := dialEtcd(member)
	ctx, cancel := context.WithTimeout(conn.Ctx(), time.Second)
	defer cancel()
	status, err := conn.Status(ctx, member.addr)
	return err == nil && status.Leader == status.Header.MemberId
}

func dialEtcd(member target) *etcd.Client {
	conn, err := etcd.New(etcd.Config{Endpoints: []string{member.addr}, Logger: zap.NewNop()})
	member.run.check(err)
	member.run.Cleanup(func() { _ = conn.Close() })
	return conn
}

// etcdClients makes clients that share one connection, which gRPC serves faster than one for each.
func etcdClients(newClient func(run *session, conn *etcd.Client, nth int) operation) driver {
	return func(leader target, w workload) meter {
		conn := dialEtcd(leader)
		return clients(func(_ target, _ workload, nth int) operation { return newClient(leader.run, conn, nth) })(leader, w)
	}
}

func loadEtcd(leader target, keys int) {
	const perTransaction = 128 // etcd's limit
	conn := dialEtcd(leader)
	for first := 0; first < keys; first += perTransaction {
		var puts []etcd.Op
		for i := first; i < min(first+perTransaction, keys); i++ {
			puts = append(puts, etcd.OpPut(key(i), value))
		}
		_, err := conn.Txn(conn.Ctx()).Then(puts...).Commit()
		leader.run.check(err)
	}
}

func etcdPut(_ *session, conn *etcd.Client, _ int) operation {
	return func() error {
		_, err := conn.Put(conn.Ctx(), key(rand.IntN(keyCount)), value)
		return err
	}
}

// etcdGet is linearizable, as etcd's reads are by default.
func etcdGet(_ *session, conn *etcd.Client, _ int) operation {
	return func() error {
		reply, err := conn.Get(conn.Ctx(), key(rand.IntN(keyCount)))
		if err == nil && len(reply.Kvs) != 1 {
			return errors.New("etcd lacks a key that was loaded")
		}
		return err
	}
}

// etcdLocks has each client, with a session of its own, take and release one of so many mutexes.
func etcdLocks(locks int) driver {
	return etcdClients(func(run *session, conn *etcd.Client, nth int) operation {
		lease, err := concurrency.NewSession(conn)
		run.check(err)
		mutex := concurrency.NewMutex(lease, lockName(nth, locks))
		return func() error {
			if err := mutex.Lock(conn.Ctx()); err != nil {
				return err
			}
			return mutex.Unlock(conn.Ctx())
		}
	})
}
