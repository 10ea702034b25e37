package web

import (
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
)

// A pipeListener is a port in memory, whose deadlines follow a test's clock.
type pipeListener struct {
	net.Listener
	backlog chan net.Conn
}

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.backlog; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error {
	close(l.backlog)
	return nil
}

func servePipes(t *testing.T) pipeListener {
	t.Helper()
	l, s := pipeListener{backlog: make(chan net.Conn, 1)}, New(nil, nil, hclog.NewNullLogger())
	go func() { _ = s.Serve(l, nil) }()
	t.Cleanup(func() { _ = s.Close() })
	return l
}

func (l pipeListener) send(request string) net.Conn {
	near, far := net.Pipe()
	l.backlog <- far
	go func() { _, _ = io.WriteString(near, request) }()
	return near
}

const probe = "GET /livez HTTP/1.1\r\nHost: node\r\n"

func TestSlowAndIdleConnectionsAreClosed(t *testing.T) {
	for request, limit := range map[string]time.Duration{
		"":                                   readLimit,
		probe:                                readLimit,
		probe + "Content-Length: 9\r\n\r\nx": readLimit,
		probe + "\r\n":                       idleLimit,
	} {
		synctest.Test(t, func(t *testing.T) {
			conn, began := servePipes(t).send(request), time.Now()
			if _, err := io.ReadAll(conn); err != nil || time.Since(began).Truncate(time.Second) != limit {
				t.Errorf("%q: closed after %s (%v), want %s", request, time.Since(began), err, limit)
			}
		})
	}
}

func TestAClientThatDoesNotReadIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := servePipes(t).send(probe + "\r\n")
		time.Sleep(writeLimit + time.Second)
		if answer, _ := io.ReadAll(conn); len(answer) > 0 {
			t.Errorf("the node still held %q", answer)
		}
	})
}

func TestAConnectionPastTheLimitWaitsForItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := servePipes(t), time.Now()
		ask := func(wantAfter time.Duration) {
			answer, _ := io.ReadAll(l.send(probe + "Connection: close\r\n\r\n"))
			if !strings.HasPrefix(string(answer), "HTTP/1.1 200") || time.Since(began) != wantAfter {
				t.Errorf("got %q after %s, want %s", answer, time.Since(began), wantAfter)
			}
		}
		for range maxConnections - 1 {
			l.send("")
		}
		ask(0)
		l.send("")
		ask(readLimit)
	})
}
