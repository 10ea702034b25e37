package server

import (
	"context"
	"errors"
	"net"
	"strings"
	"syscall"
	"testing"

	"holdfast/cluster/api"
)

func TestClientLimit(t *testing.T) {
	f := start(t, Config{MaxClients: 2}, newBackend())
	first, second := f.dial(), f.dial()
	first.exchange("PING\n", "+PONG\r\n")
	second.exchange("PING\n", "+PONG\r\n")
	for range maxRefusals + 1 {
		extra := f.dial()
		extra.expectLast("-ERR max number of clients reached\r\n")
		_ = extra.Close()
	}
	_ = first.Close()
	eventually(t, "there is room", func() bool { return f.clients() == 1 })
	if info := f.do("INFO", "stats").Text; !strings.Contains(info, "rejected_connections:257\r\n") {
		t.Errorf("INFO says %q", info)
	}
}

// An exhaustedListener is out of descriptors at first.
type exhaustedListener struct {
	net.Listener
	failures int
}

func (l *exhaustedListener) Accept() (net.Conn, error) {
	if l.failures--; l.failures >= 0 {
		return nil, &net.OpError{Op: "accept", Err: syscall.EMFILE}
	}
	return l.Listener.Accept()
}

func TestAcceptingSurvivesALackOfDescriptors(t *testing.T) {
	f := startOn(t, &exhaustedListener{listen(t), 3}, Config{}, newBackend())
	f.dial().exchange("PING\n", "+PONG\r\n")
}

func TestServeEndsWithItsListener(t *testing.T) {
	s, closed := New(Config{}, newBackend()), listen(t)
	_ = closed.Close()
	if err := s.Serve(closed); !errors.Is(err, net.ErrClosed) {
		t.Errorf("on a closed listener: got %v", err)
	}
	if err := errors.Join(s.Shutdown(t.Context()), s.Serve(listen(t))); err != nil {
		t.Errorf("after Shutdown: got %v", err)
	}
}

// hold makes each run stop in the backend until release is closed.
func hold(b *fakeBackend) (entered, release chan struct{}) {
	entered, release = make(chan struct{}, 100), make(chan struct{})
	b.before = func(api.Request) error {
		entered <- struct{}{}
		<-release
		return nil
	}
	return entered, release
}

func (f *fixture) beginShutdown() <-chan error {
	stopped := make(chan error, 1)
	go func() { stopped <- f.stop() }()
	<-f.draining.Done()
	return stopped
}

func TestShutdownAnswersWhatWasRead(t *testing.T) {
	b := newBackend()
	entered, release := hold(b)
	f := start(t, Config{}, b)
	idle, busy := f.dial(), f.pipe()
	idle.exchange("PING\n", "+PONG\r\n")
	busy.send(lines("INCR n", "PING", "INCR n"))
	<-entered
	stopped := f.beginShutdown()
	idle.expectLast("")
	close(release)
	busy.expectLast(lines(":1", "+PONG", ":2"))
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestShutdownInterruptsWaiters(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.pipe()
	c.send("BLPOP q 0\n")
	c.send(lines("INCR n", "BLPOP q 0"))
	c.send("") // returns once the read before it has been put away
	stopped := f.beginShutdown()
	stopping := "-" + api.ErrStopping.Error()
	c.expectLast(lines(stopping, ":1", stopping))
	if err := <-stopped; err != nil {
		t.Error(err)
	}
	expectCalls(t, b, "write 0:BLPOP", "interrupt", "write 0:INCR 0:BLPOP", "interrupt")
}

func TestShutdownLetsAPipelineBeWrittenToItsEnd(t *testing.T) {
	f := start(t, Config{}, newBackend())
	c := f.pipe()
	c.send("PING\n")
	f.eachSocket((*socket).stopReading)
	c.send(strings.Repeat("PING\n", 100_000))
	c.expectLast("+PONG\r\n")
}

func TestShutdownIsBoundedByItsContext(t *testing.T) {
	b := newBackend()
	entered, release := hold(b)
	defer close(release)
	f := start(t, Config{}, b)
	stuck, deaf := f.dial(), f.pipe()
	stuck.send("INCR n\n")
	<-entered
	deaf.send("PING\n")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	stuck.expectLast("")
	eventually(t, "only the stuck command is left", func() bool { return f.clients() == 1 })
}
