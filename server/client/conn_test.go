package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// scripted serves one connection, answering each command, written with spaces,
// with the bytes given for it.
func scripted(t *testing.T, answers map[string]string) (addr string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for in := bufio.NewReader(conn); err == nil; {
			var command Value
			command, err = readValue(in, 0)
			var words []string
			for _, item := range command.Items {
				words = append(words, item.Text)
			}
			_, _ = io.WriteString(conn, answers[strings.Join(words, " ")])
		}
	}()
	return listener.Addr().String()
}

func dial(t *testing.T, options Options, answers map[string]string) *Conn {
	c, err := Dial(t.Context(), scripted(t, answers), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestHandshakeAndErrorReply(t *testing.T) {
	c := dial(t, Options{Password: "pw", Protocol: 3}, map[string]string{
		"AUTH pw": "+OK\r\n", "HELLO 3": "%0\r\n", "BAD": "-TRYAGAIN later\r\n", "MAP": "%1\r\n+a\r\n:1\r\n",
	})
	_, err := c.Do(t.Context(), "BAD")
	if refusal, ok := errors.AsType[Error](err); !ok || refusal.Code() != "TRYAGAIN" {
		t.Errorf("got %v; want TRYAGAIN", err)
	}
	if v, err := c.Do(t.Context(), "MAP"); err != nil || v.Map()["a"].Int != 1 {
		t.Errorf("got %v, %v", v, err)
	}
}

func TestWrongPasswordFailsDial(t *testing.T) {
	addr := scripted(t, map[string]string{"AUTH pw": "-WRONGPASS no\r\n"})
	if _, err := Dial(t.Context(), addr, Options{Password: "pw"}); !errors.Is(err, Error("WRONGPASS no")) {
		t.Errorf("got %v", err)
	}
}

func TestReceiveCanBeRepeatedAfterItsContextEnds(t *testing.T) {
	c := dial(t, Options{}, map[string]string{"PING": "+PONG\r\n"})
	if _, err := c.Receive(soon(t)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v; want the context's error", err)
	}
	if v, err := c.Do(t.Context(), "PING"); err != nil || v.Text != "PONG" {
		t.Errorf("got %v, %v", v, err)
	}
}

func TestNoReplyGoesToTheWrongCommand(t *testing.T) {
	for _, first := range []string{"SILENT", "HALF", "JUNK"} {
		c := dial(t, Options{}, map[string]string{"HALF": "*2\r\n:1\r\n", "JUNK": "?\r\n+OK\r\n", "PING": "+PONG\r\n"})
		if v, err := c.Do(soon(t), first); err == nil {
			t.Errorf("%s: got %v; want an error", first, v)
		}
		if v, err := c.Do(t.Context(), "PING"); !errors.Is(err, net.ErrClosed) {
			t.Errorf("after %s: got %v, %v; want a closed connection", first, v, err)
		}
	}
}

func TestAnEndedContextLeavesABufferedReply(t *testing.T) {
	const replies = "+first\r\n+QUEUED\r\n"
	c := dial(t, Options{}, map[string]string{"TWO": replies})
	ctx, cancel := context.WithCancel(t.Context())
	first, err := c.Do(ctx, "TWO")
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Receive(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want the context's error", err)
	}
	if second, err := c.Receive(t.Context()); err != nil || first.Text != "first" || second.Text != "QUEUED" {
		t.Errorf("got %v and %v, %v", first, second, err)
	}
	if got := c.BytesRead(); got != int64(len(replies)) {
		t.Errorf("%d bytes were read; want %d", got, len(replies))
	}
}
