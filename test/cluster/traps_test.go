package cluster

import (
	"errors"
	"io"
	"net"
	"testing"

	"holdfast/test/harness"
)

// onceOnly returns an address that leads to addr for one connection.
func onceOnly(t *testing.T, addr string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		near, err := listener.Accept() // later ones wait in its backlog
		if err != nil {
			return
		}
		defer near.Close()
		far, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		defer far.Close()
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}()
	return listener.Addr().String()
}

// Raft's AddVoter would count it toward the majority at once.
func TestAJoinerThatGetsNoLogHasNoVote(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 1, timing)
	// After a few election timeouts without a log, it would apply again with its true address.
	founder, joiner := c.Nodes[0], c.Add("--standby", "--cluster-secret", harness.Secret, "--election-timeout=1m")
	joiner.Start()
	founder.Do("RAFT", "JOIN", joiner.ID, onceOnly(t, joiner.PeerAddr))
	role := founder.Do("RAFT", "NODES").Items[1].Map()["role"].Text
	if role != "learner" {
		t.Errorf("it is a %s", role)
	}
	expectInt(t, founder, 1, "INCR", "n")
}

// Raft's LeadershipTransfer can leave such a node rejecting every write.
func TestALeaderDeposedInATransferCanLeadAgain(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	followers := c.Except(leader)
	transfer := send(t, leader, "RAFT", "TRANSFER", followers[0].ID)
	for _, follower := range followers {
		follower.Pause()
	}
	_, _ = receive(t, transfer) // it may have been in time
	harness.Eventually(t, "the leader steps down", func() error {
		if leader.Info("raft", "raft_role") == "leader" {
			return errors.New("it leads")
		}
		return nil
	})
	for _, follower := range followers {
		follower.Resume()
	}
	harness.Eventually(t, "it leads again", func() error {
		_, err := leader.Try("RAFT", "TRANSFER", leader.ID)
		return err
	})
	expectInt(t, leader, 1, "INCR", "n")
}
