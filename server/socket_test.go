package server

import (
	"net"
	"strings"
	"testing"

	"holdfast/server/resp"
)

func TestPipelineWrittenBeforeAnyRead(t *testing.T) {
	f := start(t, Config{}, newBackend())
	text := strings.Repeat("x", 10_000)
	for _, c := range []*rawClient{f.pipe(), f.dial()} {
		// Enough to stall TCP too, with the usual kernel buffers.
		c.exchange(strings.Repeat(array("ECHO", text), 2000), strings.Repeat(bulk(text), 2000))
		c.exchange("PING\n", "+PONG\r\n")
	}
}

func TestPipelinePastTheLimitGetsItsRepliesAndAnError(t *testing.T) {
	for _, c := range []struct {
		config       Config
		reply, limit string
		atLeast      int
	}{
		{Config{MaxRequestBytes: 100_000}, "+PONG\r\n", "100000", 20_000},
		{Config{Password: "sesame"}, "-NOAUTH Authentication required.\r\n", "65536", 13_000},
	} {
		conn := start(t, c.config, newBackend()).pipe()
		conn.send(strings.Repeat("PING\n", 200_000))
		got := conn.rest()
		n := strings.Count(got, c.reply)
		want := "-ERR Protocol error: the commands sent ahead of their replies exceed the limit of " + c.limit + " bytes\r\n"
		if n < c.atLeast || n > 3*c.atLeast || got != strings.Repeat(c.reply, n)+want {
			t.Errorf("got %d replies, then %q", n, got[n*len(c.reply):])
		}
	}
}

func TestHalfClosedClientGetsItsReplies(t *testing.T) {
	c := start(t, Config{}, newBackend()).dial()
	c.send(lines("INCR n", "INCR n") + "*2\r\n$4\r\nINCR\r\n")
	if err := c.Conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	c.expectLast(lines(":1", ":2"))
}

func TestProtocolErrorFollowsEarlierRepliesAndSurvivesMoreInput(t *testing.T) {
	b := newBackend()
	c := start(t, Config{MaxValueBytes: 1 << 20}, b).dial()
	c.send("INCR n\n" + array("SET", "k", strings.Repeat("FLUSHALL\r\n", 1<<20)))
	c.expectLast(lines(":1", "-ERR Protocol error: invalid bulk length"))
	expectCalls(t, b, "write 0:INCR")
}

func TestNothingOfAnHTTPRequestRuns(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	for method := range strings.FieldsSeq("GET HEAD POST PUT PATCH DELETE OPTIONS PROPFIND MOVE DEL") {
		c := f.dial()
		c.send(lines(method+" /1 HTTP/1.1", "SET header 1", "", "SET body 1") + array("FLUSHALL"))
		c.expectLast(lines("-" + resp.ErrHTTP.Error()))
	}
	expectCalls(t, b)
}

func TestInputGrowsWithTheBytesReceived(t *testing.T) {
	const declared = 40 << 20
	var in input
	copied := 0
	for received := 0; received < declared; {
		before := cap(in.buf)
		n := min(len(in.room(declared)), 10_000, declared-received)
		if size := cap(in.buf); size != before {
			copied += received
			if size > max(smallBufferBytes, 4*received) || size > declared*3/2 {
				t.Fatalf("%d bytes of room after %d", size, received)
			}
		}
		in.received(n)
		received += n
	}
	if copied > 2*declared {
		t.Errorf("growing copied %d bytes", copied)
	}
}

func TestIdleConnectionGivesBuffersBack(t *testing.T) {
	s := New(Config{}, newBackend())
	ours, theirs := net.Pipe()
	peer, c := newRawClient(t, ours), newConn(s, newSocket(theirs, &s.stats), 1)
	shrunk := make(chan struct{})
	go func() {
		for c.err == nil && (s.stats.commands.Load() < 2 || c.hasLargeBuffer()) {
			// A read that returns nothing was woken, and the next would block.
			if c.serveOnce(); c.shrinkDue.Load() {
				c.shrinkWhenDue()
			}
		}
		close(shrunk)
		c.serve()
	}()
	value := strings.Repeat("v", 1<<20)
	peer.exchange(array("SET", "k", value)+"GET k\nECHO unfin", "+OK\r\n"+bulk(value))
	eventually(t, "the buffers are small", func() bool {
		select {
		case <-shrunk:
			return true
		default:
			return false
		}
	})
	peer.exchange("ished\n", bulk("unfinished"))
}
