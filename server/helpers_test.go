package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"holdfast/server/client"
)

const patience = 30 * time.Second

// A fixture is a server on a loopback port, which stops with the test.
type fixture struct {
	*Server
	t    testing.TB
	addr string
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func start(t testing.TB, config Config, backend Backend) *fixture {
	return startOn(t, listen(t), config, backend)
}

func startOn(t testing.TB, listener net.Listener, config Config, backend Backend) *fixture {
	f := &fixture{Server: New(config, backend), t: t, addr: listener.Addr().String()}
	served := make(chan error, 1)
	go func() { served <- f.Serve(listener) }()
	t.Cleanup(func() {
		if err := errors.Join(f.stop(), <-served); err != nil {
			t.Errorf("stopping: %v", err)
		}
	})
	return f
}

func (f *fixture) stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return f.Shutdown(ctx)
}

// A rawClient deals in the protocol's bytes.
type rawClient struct {
	net.Conn
	t testing.TB
}

func (f *fixture) dial() *rawClient { return dial(f.t, "tcp", f.addr) }

func dial(t testing.TB, network, addr string) *rawClient {
	t.Helper()
	conn, err := net.Dial(network, addr)
	if err != nil {
		t.Fatal(err)
	}
	return newRawClient(t, conn)
}

func newRawClient(t testing.TB, conn net.Conn) *rawClient {
	conn.SetDeadline(time.Now().Add(patience))
	t.Cleanup(func() { _ = conn.Close() })
	return &rawClient{conn, t}
}

// pipe connects without any buffer between client and server: a write stalls
// until the other side reads, and one small write arrives as one read.
func (f *fixture) pipe() *rawClient {
	ourOutput, theirInput := net.Pipe()
	ourInput, theirOutput := net.Pipe()
	f.admit(duplex{theirInput, theirOutput}, nil)
	return newRawClient(f.t, duplex{ourInput, ourOutput})
}

// A duplex has a pipe for each direction, so that it can close one, as TCP can.
type duplex struct {
	net.Conn
	output net.Conn
}

func (d duplex) Write(p []byte) (int, error) { return d.output.Write(p) }
func (d duplex) CloseWrite() error           { return d.output.Close() }
func (d duplex) Close() error                { return errors.Join(d.Conn.Close(), d.output.Close()) }
func (d duplex) SetDeadline(t time.Time) error {
	return errors.Join(d.Conn.SetDeadline(t), d.output.SetDeadline(t))
}

func (c *rawClient) send(input string) {
	c.t.Helper()
	if _, err := io.WriteString(c, input); err != nil {
		c.t.Fatalf("sending %.60q: %v", input, err)
	}
}

func (c *rawClient) expect(want string) {
	c.t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(c, got); string(got[:n]) != want {
		c.t.Fatalf("got %.400q, %v; want %.400q", got[:n], err, want)
	}
}

func (c *rawClient) exchange(input, want string) {
	c.t.Helper()
	c.send(input)
	c.expect(want)
}

// rest returns what comes before a clean end of the connection.
func (c *rawClient) rest() string {
	c.t.Helper()
	got, err := io.ReadAll(c)
	if err != nil {
		c.t.Fatalf("after %.200q: %v", got, err)
	}
	return string(got)
}

func (c *rawClient) expectLast(want string) {
	c.t.Helper()
	if got := c.rest(); got != want {
		c.t.Fatalf("got %.400q; want %.400q", got, want)
	}
}

// do sends one command on a new connection.
func (f *fixture) do(args ...string) client.Value {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	conn, err := client.Dial(ctx, f.addr, client.Options{Password: f.config.Password})
	if err != nil {
		f.t.Fatal(err)
	}
	defer conn.Close()
	value, err := conn.Do(ctx, args...)
	if err != nil {
		f.t.Fatalf("%q: %v", args, err)
	}
	return value
}

// lines joins protocol lines, or inline commands.
func lines(each ...string) string { return strings.Join(each, "\r\n") + "\r\n" }

func bulk(text string) string { return fmt.Sprintf("$%d\r\n%s\r\n", len(text), text) }

// array is a request, or a reply of bulk strings.
func array(items ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "*%d\r\n", len(items))
	for _, item := range items {
		b.WriteString(bulk(item))
	}
	return b.String()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func expectCalls(t testing.TB, b *fakeBackend, want ...string) {
	t.Helper()
	if got := b.takeCalls(); !slices.Equal(got, want) {
		t.Fatalf("the backend got %.200q; want %.200q", got, want)
	}
}
