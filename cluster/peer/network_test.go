package peer_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/peer"
)

// start returns a node whose Control and Gate channels answer with the caller's id.
func start(t *testing.T, id peer.ID, cluster, secret string) *peer.Network {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return startOn(t, listener, new(net.Dialer).DialContext, id, cluster, secret)
}

type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

func startOn(t *testing.T, listener net.Listener, dial dialFunc, id peer.ID, cluster, secret string) *peer.Network {
	t.Helper()
	self := peer.Member{ID: id, PeerAddr: listener.Addr().String(), ClientAddr: "client:1"}
	key, err := peer.NewKey(secret)
	if err != nil {
		t.Fatal(err)
	}
	n := peer.New(peer.Config{
		Self: self, Key: key, Listener: listener, Dial: dial,
		HasLeader: func() bool { return true }, Misdirected: func(peer.Call) {}, WrongSecret: func(net.Addr) {},
		IsRemoved: func(id peer.ID) bool { return id == "gone/1" },
		ToldRemoved: func() {
			if id != "gone/1" {
				t.Errorf("%s was told that it was removed", id)
			}
		},
	})
	t.Cleanup(func() { _ = n.Close() })
	n.SetCluster(cluster)
	for _, channel := range []peer.Channel{peer.Control, peer.Gate} {
		n.Handle(channel, func(conn net.Conn, from peer.ID) {
			defer conn.Close()
			_, _ = io.WriteString(conn, string(from))
			_, _ = io.Copy(io.Discard, conn)
		})
	}
	return n
}

func TestWhoGetsALink(t *testing.T) {
	acceptor := start(t, "a/1", "c", "secret")
	for _, c := range []struct {
		name            string
		from, to        peer.ID
		cluster, secret string
		channel         peer.Channel
		want            error
	}{
		{"a member", "b/1", "a/1", "c", "secret", peer.Control, nil},
		{"another secret", "b/1", "a/1", "c", "other", peer.Gate, peer.ErrWrongSecret},
		{"another cluster", "b/1", "a/1", "d", "secret", peer.Control, peer.ErrOtherCluster},
		{"no cluster", "b/1", "a/1", "", "secret", peer.Control, peer.ErrOtherCluster},
		{"no cluster, at the gate", "b/1", "a/1", "", "secret", peer.Gate, nil},
		{"the acceptor's lost folder", "b/1", "a/0", "c", "secret", peer.Control, peer.ErrOtherInstance},
		{"a removed member", "gone/1", "a/1", "c", "secret", peer.Control, peer.ErrRemoved},
		{"a channel not yet open", "b/1", "a/1", "c", "secret", peer.Raft, peer.ErrNotReady},
	} {
		t.Run(c.name, func(t *testing.T) {
			to := peer.Member{ID: c.to, PeerAddr: acceptor.Self().PeerAddr}
			conn, err := start(t, c.from, c.cluster, c.secret).Dial(t.Context(), to, c.channel)
			if !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
			if err == nil {
				seen := make([]byte, len(c.from))
				if _, err := io.ReadFull(conn, seen); err != nil || peer.ID(seen) != c.from {
					t.Errorf("the acceptor saw %q (%v)", seen, err)
				}
			}
		})
	}
}

func TestAMemberThatMovedIsFoundOnceItHasCalled(t *testing.T) {
	a, b, usurper := start(t, "a/1", "c", "secret"), start(t, "b/1", "c", "secret"), start(t, "x/1", "c", "secret")
	recorded := peer.Member{ID: "b/1", PeerAddr: usurper.Self().PeerAddr}
	if _, err := a.Dial(t.Context(), recorded, peer.Control); !errors.Is(err, peer.ErrOtherInstance) {
		t.Fatalf("at the old address: %v", err)
	}
	if _, err := b.Knock(t.Context(), a.Self().PeerAddr); err != nil {
		t.Fatal(err)
	}
	if _, err := a.Dial(t.Context(), recorded, peer.Control); err != nil || a.WorkingAddr("b/1") != b.Self().PeerAddr {
		t.Fatalf("after it called: %v, found at %q", err, a.WorkingAddr("b/1"))
	}
}

func TestHostNamesAreKept(t *testing.T) {
	a, b := start(t, "a/1", "c", "secret"), start(t, "b/1", "c", "secret")
	_, port, _ := net.SplitHostPort(b.Self().PeerAddr)
	named := peer.Member{ID: "b/1", PeerAddr: "localhost:" + port, ClientAddr: "client:1"}
	if got := peer.Parse(named.Address()); got != named {
		t.Fatalf("got %v, want %v", got, named)
	}
	if _, err := a.Dial(t.Context(), named, peer.Control); err != nil || a.WorkingAddr("b/1") != named.PeerAddr {
		t.Fatalf("%v, found at %q", err, a.WorkingAddr("b/1"))
	}
}

func TestDropFreesAReader(t *testing.T) {
	a, b := start(t, "a/1", "c", "secret"), start(t, "b/1", "c", "secret")
	conn, err := a.Dial(t.Context(), b.Self(), peer.Control)
	if err != nil {
		t.Fatal(err)
	}
	go a.Drop("b/1")
	if _, err := io.ReadAll(conn); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("got %v", err)
	}
}

// A pipeListener is an address in memory, for tests in simulated time.
type pipeListener chan net.Conn

func (l pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: fmt.Sprintf("%p:1", l)} }

func (l pipeListener) Close() error {
	close(l)
	return nil
}

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestASilentOldAddressDoesNotHideTheNewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listeners := []pipeListener{make(pipeListener), make(pipeListener)}
		dial := func(_ context.Context, _, addr string) (net.Conn, error) {
			near, far := net.Pipe()
			for _, l := range listeners {
				if l.Addr().String() == addr {
					l <- far
				}
			}
			return near, nil // at any other address, nobody reads
		}
		a, b := startOn(t, listeners[0], dial, "a/1", "c", "secret"), startOn(t, listeners[1], dial, "b/1", "c", "secret")
		if _, err := b.Knock(t.Context(), a.Self().PeerAddr); err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		if _, err := a.Dial(t.Context(), peer.Member{ID: "b/1", PeerAddr: "silent:1"}, peer.Control); err != nil || time.Since(began) > 100*time.Millisecond {
			t.Fatalf("after %s: %v", time.Since(began), err)
		}
	})
}
