package cluster

import (
	"io"
	"net"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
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
	c := harness.Start(t, 1)
	// After a few election timeouts without a log, it would apply again with its true address.
	founder, joiner := c.Nodes[0], c.Add("--standby", "--cluster-secret", harness.Secret, "--election-timeout=1m")
	joiner.Start()
	founder.Do("RAFT", "JOIN", joiner.ID, onceOnly(t, joiner.PeerAddr))
	role := founder.Do("RAFT", "NODES").Items[1].Map()["role"].Text
	if role != "learner" {
		t.Errorf("it is a %s", role)
	}
	nodetest.ExpectInt(t, founder, 1, "INCR", "n")
}
