package lease

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/redcon"
)

// fakeNode answers each command with the RESP that reply makes of its name.
// The empty string is silence.
func fakeNode(t *testing.T, reply func(command string) string) (addr string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		_ = redcon.Serve(listener, func(conn redcon.Conn, cmd redcon.Command) {
			conn.WriteRaw([]byte(reply(string(cmd.Args[0]))))
		}, nil, nil)
	}()
	return listener.Addr().String()
}

func always(reply string) func(string) string { return func(string) string { return reply } }

func testConfig(addrs ...string) Config {
	return Config{Addrs: addrs, Timeout: time.Hour, Name: "job", Permits: 1, TTL: time.Hour, Wait: Endless}
}

func mustAcquire(t *testing.T, config Config) *Lease {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	l, err := Acquire(ctx, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l
}

func TestTermEndsBeforeTheLease(t *testing.T) {
	sent := time.Now()
	for ttl := time.Millisecond; ttl < 10_000*time.Hour; ttl *= 3 {
		term := newTerm(sent, ttl)
		if term.StopAt.Sub(term.renewAt) < ttl/2 || term.Grace() <= 0 || term.Grace() > maxGrace || term.EndAt.After(sent.Add(ttl-ttl/10)) {
			t.Errorf("a lease of %s: renew at %s, stop at %s, end at %s", ttl, term.renewAt.Sub(sent), term.StopAt.Sub(sent), term.EndAt.Sub(sent))
		}
	}
}

func TestTermCountsFromTheSendingOfTheRenewal(t *testing.T) {
	var granted, renewalArrived atomic.Pointer[time.Time]
	config := testConfig(fakeNode(t, func(command string) string {
		now := time.Now()
		switch command {
		case "LOCK.ACQUIRE":
			granted.CompareAndSwap(nil, &now)
		case "LOCK.RENEW":
			if !renewalArrived.CompareAndSwap(nil, &now) {
				return ""
			}
			time.Sleep(50 * time.Millisecond)
		}
		return ":1\r\n"
	}))
	end := mustAcquire(t, config).Term.EndAt
	earliest, latest := newTerm(*granted.Load(), config.TTL).EndAt, newTerm(*renewalArrived.Load(), config.TTL).EndAt
	if end.Before(earliest) || end.After(latest) {
		t.Fatalf("the term ends at %s, want from %s to %s", end, earliest, latest)
	}
}

func TestUnhelpfulNodesArePassedOver(t *testing.T) {
	l := mustAcquire(t, testConfig(
		fakeNode(t, always("")), fakeNode(t, always("-LOADING\r\n")), fakeNode(t, always("-TRYAGAIN\r\n")),
		fakeNode(t, always("-ERR max number of clients reached\r\n")), fakeNode(t, always("garbage\r\n")),
		fakeNode(t, always(":1\r\n")),
	))
	if err := l.Release(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestRenewalIsGivenUpAtStopAt(t *testing.T) {
	for _, reply := range []string{"", "-UNCERTAIN\r\n", "-NOAUTH\r\n"} {
		config := testConfig(fakeNode(t, always(reply)))
		config.TTL = 100 * time.Millisecond
		term := newTerm(time.Now(), config.TTL)
		l := Lease{Token: 1, Term: term, config: config, nodes: newNodes(config)}
		if err := l.Renew(t.Context()); err == nil || !term.Over() || l.Term != term {
			t.Errorf("after %q: %v, with %s left", reply, err, time.Until(l.Term.StopAt))
		}
	}
}

func TestNilBeforeTheWaitIsOverIsAskedAgain(t *testing.T) {
	var asked atomic.Int64
	config := testConfig(fakeNode(t, func(command string) string {
		if command == "LOCK.ACQUIRE" && asked.Add(1) < 3 {
			return "$-1\r\n"
		}
		return ":1\r\n"
	}))
	config.Wait = time.Hour
	mustAcquire(t, config)

	asked.Store(0)
	config.Wait = 0
	if _, err := Acquire(t.Context(), config); !errors.Is(err, ErrBusy) {
		t.Fatalf("without a wait: %v, want ErrBusy", err)
	}
}

func TestLeaseThatAlwaysLapsesIsGivenUp(t *testing.T) {
	config := testConfig(fakeNode(t, func(command string) string {
		if command == "LOCK.RENEW" {
			return ":0\r\n"
		}
		return ":1\r\n"
	}))
	if _, err := Acquire(t.Context(), config); !errors.Is(err, errTooShort) {
		t.Fatalf("got %v, want errTooShort", err)
	}
}
