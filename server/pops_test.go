package server

import (
	"crypto/tls"
	"net"
	"slices"
	"strings"
	"testing"

	"holdfast/cluster/api"
	"holdfast/core/reply"
)

// awaitHangUp returns once the first client's hang-up has reached the server's socket.
func (f *fixture) awaitHangUp() {
	f.t.Helper()
	eventually(f.t, "the hang-up has arrived", f.connection(1).socket.hungUp)
}

// expectPutBack waits for the first client's end, and checks the commands whose elements went back.
func (f *fixture) expectPutBack(b *fakeBackend, want ...string) {
	f.t.Helper()
	eventually(f.t, "it is gone", func() (gone bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.conns[1] == nil
	})
	var got []string
	for _, call := range b.takeCalls() {
		if command, ok := strings.CutPrefix(call, "put back,"); ok {
			got = append(got, command)
		}
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("put back the elements of %q, want those of %q", got, want)
	}
}

func TestAPopServedAtOnceGoesBackIfItsClientHasGone(t *testing.T) {
	pipeline := lines("RPUSH q a b c", "BLPOP q 0", "LPOP q", "BRPOP q 0")
	for name, leave := range map[string]func(*fixture, *rawClient){
		"closed":              func(f *fixture, c *rawClient) { _ = c.Close(); f.awaitHangUp() },
		"closed behind input": func(f *fixture, c *rawClient) { c.send("PI"); _ = c.Close(); f.awaitHangUp() },
		"killed":              func(f *fixture, _ *rawClient) { f.dial().exchange(lines("CLIENT KILL ID 1"), lines(":1")) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBackend()
			entered, release := hold(b)
			f := start(t, Config{}, b)
			c := f.dial()
			c.send(pipeline)
			<-entered
			leave(f, c)
			close(release)
			f.expectPutBack(b, "BLPOP", "BRPOP")
		})
	}
}

func TestAPopGoesBackIfItsTLSClientHasGone(t *testing.T) {
	b := newBackend()
	entered, release := hold(b)
	f, connect := startSecure(t, Config{}, b)
	c := connect()
	c.send(lines("RPUSH q a", "BLPOP q 0"))
	<-entered
	_ = c.Conn.(*tls.Conn).Close()
	f.awaitHangUp()
	close(release)
	f.expectPutBack(b, "BLPOP")
}

func TestAHalfClosedClientGetsWhatIsThereAndDoesNotWait(t *testing.T) {
	b := newBackend()
	entered, release := hold(b)
	f := start(t, Config{}, b)
	c := f.dial()
	c.send(lines("RPUSH q a", "BLPOP q 0", "BLPOP q 0"))
	<-entered
	if err := c.Conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	f.awaitHangUp()
	close(release)
	c.expectLast(lines(":1") + array("q", "a"))
	f.expectPutBack(b)
}

func TestOnlyPopsBeyondAFailedWriteGoBack(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.pipe()
	c.exchange(lines("RPUSH q a b", "BLPOP q 0", "BRPOP q 0"), lines(":2", "*2"))
	_ = c.Close()
	f.expectPutBack(b, "BRPOP")
}

func TestAPopWhoseReplyWasDeclinedStaysOut(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.pipe()
	c.send(lines("RPUSH q a", "CLIENT REPLY SKIP", "BLPOP q 0"))
	_ = c.Close()
	f.expectPutBack(b)
}

func TestAWaiterWhoseReplyWasPartlyWrittenIsNotAbandoned(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.pipe()
	c.send(lines("BLPOP q 0"))
	eventually(t, "it waits", func() bool { return b.waiting() == 1 })
	f.pipe().exchange(lines("RPUSH q x"), lines(":1"))
	c.expect("*2")
	_ = c.Close()
	eventually(t, "it is gone", func() bool { return f.clients() == 1 })
	expectCalls(t, b, "write 0:BLPOP", "write 0:RPUSH")
}

// The waiter is served within its own batch, before the connection has read any further.
func TestAnOutcomeIsNotWrittenPastAHangUpThatIsStillUnread(t *testing.T) {
	b := newBackend()
	entered, release := hold(b)
	f := start(t, Config{}, servingAtOnce{b})
	c := f.dial()
	c.send(lines("BLPOP q 0"))
	<-entered
	_ = c.Close()
	f.awaitHangUp()
	close(release)
	eventually(t, "it is gone", func() bool { return f.clients() == 0 })
	expectCalls(t, b, "write 0:BLPOP", "abandon")
}

type servingAtOnce struct{ *fakeBackend }

func (b servingAtOnce) Execute(request api.Request) (api.Result, error) {
	result, err := b.fakeBackend.Execute(request)
	if w, ok := result.Waiter.(*fakeWaiter); ok {
		var out reply.Writer
		out.BulkString("x")
		b.locked(func() { b.state.Withdraw(w.id); w.finish(out.Buf, nil) })
	}
	return result, err
}
