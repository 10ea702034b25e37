package proxy

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

const patience, moment = time.Minute, 30 * time.Millisecond

// A pair is a proxy between node a, which dials, and node b.
type pair struct {
	*Proxy
	t *testing.T
	b net.Listener
}

func newPair(t *testing.T) pair {
	p, err := New()
	if err != nil {
		t.Fatal(err)
	}
	b, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close(); _ = b.Close() })
	p.Register("b", b.Addr().String())
	return pair{p, t, b}
}

func (p pair) dial(timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), timeout)
	defer cancel()
	return Dial(ctx, p.Addr(), "a", p.b.Addr().String())
}

func (p pair) connect() (a, b net.Conn) {
	a, err := p.dial(patience)
	if err == nil {
		b, err = p.b.Accept()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	return a, b
}

func receive(conn net.Conn, within time.Duration) error {
	conn.SetReadDeadline(time.Now().Add(within))
	_, err := conn.Read(make([]byte, 1))
	return err
}

func send(from, to net.Conn, within time.Duration) error {
	_, _ = from.Write([]byte{0})
	return receive(to, within)
}

func (p pair) want(what string, got, want error) {
	p.t.Helper()
	if !errors.Is(got, want) {
		p.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func fromA(r Route) bool { return r.From == "a" }

func TestHoldStopsOneDirectionUntilItHeals(t *testing.T) {
	p := newPair(t)
	a, b := p.connect()
	p.Impose(Rule{Match: fromA, Hold: true})
	p.want("a to b", send(a, b, moment), os.ErrDeadlineExceeded)
	p.want("b to a", send(b, a, patience), nil)
	if _, err := p.dial(moment); !os.IsTimeout(err) { // of either kind, if it ends while TCP connects
		t.Fatalf("a new connection: got %v, want a time-out", err)
	}
	p.Heal()
	p.want("the byte that was held", receive(b, patience), nil)
}

func TestRefuseBreaksOldAndNewConnections(t *testing.T) {
	p := newPair(t)
	a, _ := p.connect()
	p.Impose(Rule{Match: fromA, Refuse: true})
	p.want("the old connection", receive(a, patience), syscall.ECONNRESET)
	_, err := p.dial(patience)
	p.want("a new connection", err, syscall.ECONNREFUSED)
}

func TestSilenceSparesNewConnections(t *testing.T) {
	p := newPair(t)
	a, b := p.connect()
	p.Silence(fromA)
	p.want("the old connection", send(b, a, moment), os.ErrDeadlineExceeded)
	a, b = p.connect()
	p.want("a new connection", send(a, b, patience), nil)
}

func TestDelay(t *testing.T) {
	p := newPair(t)
	a, b := p.connect()
	p.Impose(Rule{Match: fromA, Delay: moment})
	began := time.Now()
	p.want("a to b", send(a, b, patience), nil)
	if took := time.Since(began); took < moment {
		t.Errorf("it took only %s", took)
	}
}
