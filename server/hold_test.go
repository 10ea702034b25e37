package server

import (
	"testing"
	"testing/synctest"

	"holdfast/cluster/api"
)

// startHeld returns a server whose node is starting, and the way to make it serve. It needs a synctest bubble.
func startHeld(t *testing.T, config Config) (f *fixture, b *fakeBackend, serve func()) {
	b = newBackend()
	serving := b.status
	b.status, b.refusal, b.held = api.Status{ID: "n1", Loading: true}, api.ErrLoading, make(chan struct{})
	f = &fixture{Server: New(config, b), t: t}
	t.Cleanup(func() {
		if err := f.stop(); err != nil {
			t.Errorf("stopping: %v", err)
		}
	})
	return f, b, func() {
		synctest.Wait()
		expectCalls(t, b)
		b.locked(func() {
			close(b.held)
			b.status, b.refusal, b.held = serving, nil, nil
		})
	}
}

func TestAStartingNodeHoldsWhatNeedsTheCluster(t *testing.T) {
	for request, want := range map[string]string{
		"INCR n":           ":1",
		"RAFT TRANSFER n2": "+OK",
		"RAFT NODES":       "*2",
		"WAIT 0 0":         ":0",
		"AUTH new pw":      wrongPassword,
	} {
		synctest.Test(t, func(t *testing.T) {
			f, _, serve := startHeld(t, Config{})
			c := f.pipe()
			c.exchange(lines("PING", "SELECT 1", request), lines("-"+api.ErrLoading.Error(), "+OK"))
			serve()
			c.expect(lines(want))
		})
	}
}

func TestAStartingNodeAnswersWhatItKnowsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, _ := startHeld(t, Config{Password: "pw"})
		c := f.pipe()
		c.converse("GET k", noAuth, "AUTH pw", "+OK", "RAFT LEADER", "$-1")
		c.exchange(lines("INFO cluster"), bulk(lines("# Cluster", "cluster_enabled:0")))
	})
}

func TestAHeldCommandWhoseClientHasGoneDoesNotRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, b, serve := startHeld(t, Config{})
		for _, request := range []string{"INCR n", "RAFT LEAVE n2"} {
			c := f.pipe()
			c.send(lines(request, "INCR n"))
			c.send(lines("INCR n"))
			_ = c.Close()
		}
		serve()
		synctest.Wait()
		expectCalls(t, b)
	})
}

func TestShutdownEndsTheHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, _ := startHeld(t, Config{})
		c := f.pipe()
		c.send(lines("WAIT 0 0"))
		synctest.Wait()
		f.drain()
		c.expect(lines("-" + api.ErrLoading.Error()))
	})
}
