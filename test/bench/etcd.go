package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"holdfast/test/harness"
)

func startEtcd(run *session) target {
	return launchEtcd(run, harness.Ports(run), run.TempDir()).leader()
}

// startLoadedEtcd restarts the members once they have the keys, so that
// nothing that the fast load has left in their memory counts against them.
func startLoadedEtcd(run *session) target {
	port, dir := harness.Ports(run), run.TempDir()
	members := launchEtcd(run, port, dir)
	loadEtcd(members.leader(), keyCount)
	for _, member := range members {
		member.process.Signal(syscall.SIGKILL)
		member.process.Wait()
	}
	return launchEtcd(run, port, dir).leader()
}

type etcdCluster [3]target

// launchEtcd runs members with default settings, on the ports from first on.
func launchEtcd(run *session, first int, dir string) (members etcdCluster) {
	peerURL := func(i int) string { return "http://" + harness.Loopback(first+i+harness.PeerPortOffset) }
	var founders []string
	for i := range members {
		founders = append(founders, fmt.Sprintf("e%d=%s", i, peerURL(i)))
	}
	for i := range members {
		name, addr := fmt.Sprint("e", i), harness.Loopback(first+i)
		cmd := exec.Command("etcd", "--name", name, "--data-dir", filepath.Join(dir, name), "--initial-cluster", strings.Join(founders, ","),
			"--listen-client-urls", "http://"+addr, "--advertise-client-urls", "http://"+addr,
			"--listen-peer-urls", peerURL(i), "--initial-advertise-peer-urls", peerURL(i))
		members[i] = target{run: run, product: isEtcd, addr: addr, process: harness.Spawn(run, "etcd "+name, cmd)}
	}
	return members
}

func (members etcdCluster) leader() (leader target) {
	for _, member := range members {
		member.process.AwaitOutput("ready to serve client requests")
	}
	harness.Eventually(members[0].run, "etcd's leader", func() error {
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
