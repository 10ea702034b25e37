package server

import (
	"bytes"
	"crypto/tls"
	"io"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"holdfast/test/harness"
)

// startSecure returns a server with TLS, and the way to connect to it.
func startSecure(t *testing.T, config Config, backend Backend) (*fixture, func() *rawClient) {
	authority := harness.NewAuthority(t)
	listener := tls.NewListener(listen(t), &tls.Config{Certificates: []tls.Certificate{authority.Issue().Certificate}})
	f := startOn(t, listener, config, backend)
	return f, func() *rawClient { return newRawClient(t, tls.Client(f.dial().Conn, authority.ClientConfig())) }
}

func TestStalledHandshakesHoldUpNeitherClientsNorShutdown(t *testing.T) {
	t.Parallel()
	f, connect := startSecure(t, Config{}, newBackend())
	silent, halting := f.dial(), f.dial()
	halting.send("\x16\x03\x01\x02") // most of a record's header
	connect().exchange(lines("INCR n"), lines(":1"))
	if err := f.stop(); err != nil {
		t.Fatal(err)
	}
	silent.expectLast("")
}

func TestPlainClientIsToldOfTLSAndLoggedOnce(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	b := newBackend()
	f, _ := startSecure(t, Config{Logger: hclog.New(&hclog.LoggerOptions{Output: &log})}, b)
	for range 3 {
		c := f.dial()
		c.exchange(array("AUTH", "sesame")+array("FLUSHALL"), "-ERR this port speaks TLS")
		_ = c.Close()
	}
	if err := f.stop(); err != nil {
		t.Fatal(err)
	}
	expectCalls(t, b)
	if got := log.String(); strings.Count(got, "\n") != 1 || strings.Contains(got, "sesame") {
		t.Errorf("the log has %q", got)
	}
}

func TestBlockedTLSClientIsServedOrNoticedLeaving(t *testing.T) {
	t.Parallel()
	b := newBackend()
	_, connect := startSecure(t, Config{}, b)
	for _, leave := range []func(*tls.Conn) error{(*tls.Conn).Close, func(c *tls.Conn) error { return c.NetConn().Close() }} {
		c := connect()
		c.send(lines("BLPOP q 0"))
		eventually(t, "it waits", func() bool { return b.waiting() == 1 })
		connect().exchange(lines("RPUSH q a"), lines(":1"))
		c.expect(array("q", "a")) // which has woken a read, and TLS has to go on after that

		c.send(lines("BLPOP q 0"))
		eventually(t, "it waits again", func() bool { return b.waiting() == 1 })
		if err := leave(c.Conn.(*tls.Conn)); err != nil {
			t.Fatal(err)
		}
		eventually(t, "it has left the line", func() bool { return b.waiting() == 0 })
	}
}

func TestTLSClientMayWriteAWholePipelineBeforeItReads(t *testing.T) {
	t.Parallel()
	_, connect := startSecure(t, Config{}, newBackend())
	c, text := connect(), strings.Repeat("x", 10_000)
	c.exchange(strings.Repeat(array("ECHO", text), 2000)+lines("QUIT"), strings.Repeat(bulk(text), 2000)+lines("+OK"))
	if n, err := c.Read(make([]byte, 1)); n != 0 || err != io.EOF { //nolint:errorlint // a cut would be io.ErrUnexpectedEOF
		t.Errorf("after QUIT: %d bytes, %v", n, err)
	}
}
