package server

import (
	"testing"

	"holdfast/cluster/api"
)

func TestOnlyWritesAreUncertain(t *testing.T) {
	t.Parallel()
	b := newBackend()
	b.before = func(request api.Request) error {
		if request.Write {
			return api.ErrUncertain
		}
		return api.ErrTryAgain
	}
	c := start(t, Config{}, b).pipe()
	uncertain, tryAgain := "-"+api.ErrUncertain.Error(), "-"+api.ErrTryAgain.Error()

	c.exchange(lines("GET k", "INCR n", "GET k", "EVAL_RO x 0", "EVAL x 0", "XREAD BLOCK 0 STREAMS s $", "BLPOP q 0"),
		lines("-TRYAGAIN", uncertain, tryAgain, tryAgain, uncertain, tryAgain, uncertain))
	for _, second := range []string{"TTL k", "PING"} { // with PING, EXEC makes a trip of its own
		c.exchange(lines("MULTI", "GET k", second, "EXEC"), lines("+OK", "+QUEUED", "+QUEUED", tryAgain))
		c.exchange(lines("MULTI", "INCR n", second, "EXEC"), lines("+OK", "+QUEUED", "+QUEUED", uncertain))
	}
}

func TestPingFailsOnANodeThatRefusesCommands(t *testing.T) {
	t.Parallel()
	for refusal, want := range map[error]error{api.ErrTryAgain: errMasterDown, api.ErrStopping: errMasterDown, api.ErrLoading: api.ErrLoading} {
		b := newBackend()
		b.refusal = refusal
		c := start(t, Config{}, b).dial()
		c.converse("PING", "-"+want.Error(), "PING a", "-"+want.Error())
		expectCalls(t, b)
		c.converse("MULTI", "+OK", "PING", "+QUEUED", "EXEC", "*1\r\n+PONG", "SUBSCRIBE a", confirmed("subscribe", "a", 1))
		c.exchange(lines("PING"), array("pong", ""))
	}
}

func TestPingSendsSentinelsClientsAway(t *testing.T) {
	t.Parallel()
	b := newBackend()
	b.status.Serving, b.status.Listed = false, true
	f := start(t, Config{}, b)
	c := f.dial()
	c.converse("PING", "+PONG") // during an election
	b.locked(func() { b.refusal = api.ErrTryAgain })
	c.send(lines("PING"))
	c.expectLast(lines("-" + errMasterDown.Error()))
}
