package server

import (
	"strings"
	"sync/atomic"
	"testing"

	"holdfast/cluster/api"
	"holdfast/core"
)

var (
	execCall  = "0:" + string(core.Transaction(nil, nil).Args[0])
	watchCall = "0:" + string(core.Watch(0, nil).Args[0])
)

// failFirstRun makes the backend refuse its first request.
func failFirstRun(b *fakeBackend) *fakeBackend {
	var runs atomic.Int64
	b.before = func(api.Request) error {
		if runs.Add(1) == 1 {
			return api.ErrTryAgain
		}
		return nil
	}
	return b
}

var tryAgain = "-" + api.ErrTryAgain.Error()

func TestPipelinedTransactionsShareARun(t *testing.T) {
	b := newBackend()
	start(t, Config{}, b).pipe().exchange(
		lines("INCR n", "MULTI", "INCR n", "INCR n", "EXEC", "MULTI", "INCR n", "DISCARD", "MULTI", "INCR n", "EXEC", "INCR n"),
		lines(":1", "+OK", "+QUEUED", "+QUEUED", "*2", ":2", ":3", "+OK", "+QUEUED", "+OK", "+OK", "+QUEUED", "*1", ":4", ":5"))
	expectCalls(t, b, "write 0:INCR "+execCall+" "+execCall+" 0:INCR")
}

func TestWatchInAPipelineSeesTheWritesBeforeIt(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).pipe()
	c.exchange(lines("INCR n", "WATCH n", "MULTI", "INCR n", "EXEC"), lines(":1", "+OK", "+OK", "+QUEUED", "*1", ":2"))
	expectCalls(t, b, "write 0:INCR "+watchCall, "write "+execCall)
	c.exchange(lines("WATCH n", "INCR n", "MULTI", "INCR n", "EXEC"), lines("+OK", ":3", "+OK", "+QUEUED", "*-1"))
	c.exchange(lines("WATCH n", "INCR n", "UNWATCH", "MULTI", "INCR n", "EXEC"), lines("+OK", ":4", "+OK", "+OK", "+QUEUED", "*1", ":5"))
	c.exchange(lines("WATCH n", "INCR n", "MULTI", "DISCARD", "MULTI", "EXEC"), lines("+OK", ":6", "+OK", "+OK", "+OK", "*0"))
}

func TestFailedWatchFailsTheNextExec(t *testing.T) {
	start(t, Config{}, failFirstRun(newBackend())).pipe().converse(
		"WATCH a", tryAgain, "WATCH b", "+OK",
		lines("MULTI", "INCR n", "EXEC"), lines("+OK", "+QUEUED", "*-1"),
		lines("MULTI", "INCR n", "EXEC"), lines("+OK", "+QUEUED", "*1", ":1"),
	)
}

func TestLocalCommandsRunOnlyIfExecSucceeds(t *testing.T) {
	c := start(t, Config{}, failFirstRun(newBackend())).pipe()
	transaction := lines("MULTI", "PING", "SELECT 1", "SELECT 16", "RPUSH l a", "CLIENT SETNAME w", "LRANGE l 0 -1", "ECHO e", "EXEC", "LLEN l", "CLIENT GETNAME")
	queued := "+OK\r\n" + strings.Repeat("+QUEUED\r\n", 7)
	c.exchange(transaction, queued+lines(tryAgain, ":0", "$-1"))
	c.exchange(transaction, queued+lines("*7", "+PONG", "+OK", "-ERR DB index is out of range", ":1", "+OK")+array("a")+bulk("e")+lines(":1")+bulk("w"))
	c.converse("SELECT 0", "+OK", "LLEN l", ":0")
}

func TestWhatCannotBeAtomicAbortsTheTransaction(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).pipe()
	for _, refused := range []string{"RAFT SNAPSHOT", "SUBSCRIBE a", "PUNSUBSCRIBE", "MONITOR", "HELLO 3", "CLIENT REPLY OFF", "CONFIG SET maxclients 5"} {
		c.exchange(lines("MULTI", "INCR n", refused, "INCR n", "EXEC"),
			lines("+OK", "+QUEUED", "-"+errNotAtomic.Error(), "+QUEUED", "-"+errExecAbort.Error()))
	}
	expectCalls(t, b)
}

func TestTransactionsAreBounded(t *testing.T) {
	const tooLarge = "-ERR the transaction and its watched keys exceed the limit of 1000 bytes"
	large := strings.Repeat("k", 600)
	start(t, Config{MaxRequestBytes: 1000}, newBackend()).pipe().converse(
		"MULTI", "+OK", "INCR "+large, "+QUEUED", "ECHO "+large, tooLarge, "EXEC", "-"+errExecAbort.Error(),
		"WATCH a"+large, "+OK", "WATCH b"+large, tooLarge, "MULTI", "+OK", "EXEC", "*-1",
		"MULTI", "+OK", "INCR "+large, "+QUEUED", "EXEC", lines("*1", ":1"),
	)
}
