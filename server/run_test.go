package server

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"holdfast/cluster/api"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

const arityOfGet = "-ERR wrong number of arguments for 'get' command"

func TestPipelineBecomesRuns(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).pipe()
	c.exchange(
		lines("SET k a", "SELECT 1", "GET", "SELECT 16", "GET k", "PING", "GET k", "SELECT 0", "GET k"),
		lines("+OK", "+OK", arityOfGet, "-ERR DB index is out of range", "$-1", "+PONG", "$-1", "+OK", "$1", "a"))
	expectCalls(t, b, "write 0:SET 1:GET", "read 1:GET 0:GET")
}

func TestRestOfARunIsSentAgain(t *testing.T) {
	b := newBackend()
	b.maxRan = 2
	c := start(t, Config{}, b).pipe()
	c.exchange(lines("INCR n", "INCR n", "GET", "INCR n", "GET n", "GET n"),
		lines(":1", ":2", arityOfGet, ":3", "$1", "3", "$1", "3"))
	expectCalls(t, b, "write 0:INCR 0:INCR 0:INCR 0:GET 0:GET", "write 0:INCR 0:GET 0:GET", "read 0:GET")
}

func TestFailedRunFailsEachOfItsCommands(t *testing.T) {
	b := newBackend()
	b.maxRan = 1
	var runs atomic.Int64
	b.before = func(api.Request) error {
		if runs.Add(1) == 2 {
			return api.ErrUncertain
		}
		return nil
	}
	uncertain := "-" + api.ErrUncertain.Error()
	start(t, Config{}, b).pipe().exchange(lines("INCR n", "INCR n", "SELECT 0", "GET n", "PING", "INCR n"),
		lines(":1", uncertain, "+OK", "-"+api.ErrTryAgain.Error(), "+PONG", ":2"))
}

func TestRunsAreBounded(t *testing.T) {
	b := newBackend()
	var longest atomic.Int64
	b.before = func(request api.Request) error {
		longest.Store(max(longest.Load(), int64(len(request.Commands))))
		return nil
	}
	c := start(t, Config{}, b).pipe()
	c.exchange(strings.Repeat("GET k\n", 20_000), strings.Repeat("$-1\r\n", 20_000))
	most := 0
	for _, call := range b.takeCalls() {
		most = max(most, strings.Count(call, "GET"))
	}
	if most != maxRunCommands {
		t.Errorf("the longest run had %d commands", most)
	}

	// The large value leaves an input buffer that holds more than a run.
	set := array("SET", "k", strings.Repeat("v", 2000))
	c.exchange(array("ECHO", strings.Repeat("v", 2<<20)), bulk(strings.Repeat("v", 2<<20)))
	c.exchange(strings.Repeat(set, 1000), strings.Repeat("+OK\r\n", 1000))
	if size := longest.Load(); size > int64(maxRunBytes+len(set)) {
		t.Errorf("the longest run had %d bytes", size)
	}
}

func TestLargeCommandGoesAloneAndIntact(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).pipe()
	random := rand.NewChaCha8([32]byte{1})
	var items []string
	for _, size := range []int{0, 1, 9, 10, 127, 128, 0, 16383, 16384, 3 << 20, 0, 5} {
		item := make([]byte, size)
		_, _ = random.Read(item)
		items = append(items, string(item))
	}
	c.exchange("SELECT 15\nDEL l\n"+array(append([]string{"RPUSH", "l"}, items...)...)+"LRANGE l 0 -1\n",
		lines("+OK", ":0", ":12")+array(items...))
	expectCalls(t, b, "write 15:DEL", "write 15:RPUSH", "read 15:LRANGE")
}

// However a pipeline is cut into reads and runs, its replies are the same.
func TestRepliesDoNotDependOnSplits(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var input, want strings.Builder
		var counters [2]int
		db := 0
		for range 500 {
			switch random.IntN(6) {
			case 0:
				db = random.IntN(2)
				fmt.Fprintf(&input, "SELECT %d\n", db)
				want.WriteString("+OK\r\n")
			case 1:
				input.WriteString("*0\r\nGET\r\n")
				want.WriteString(lines(arityOfGet))
			case 2:
				text := strings.Repeat("e", random.IntN(1<<random.IntN(14)))
				input.WriteString(array("ECHO", text))
				want.WriteString(bulk(text))
			default:
				counters[db]++
				input.WriteString(array("INCR", "n"))
				fmt.Fprintf(&want, ":%d\r\n", counters[db])
			}
		}
		b := newBackend()
		b.maxRan = random.IntN(4)
		c := start(t, Config{}, b).pipe()
		go func() {
			for rest := input.String(); rest != ""; {
				size := min(len(rest), 1+random.IntN(1<<random.IntN(14)))
				_, _ = io.WriteString(c, rest[:size])
				rest = rest[size:]
			}
		}()
		t.Logf("seed %d", seed)
		c.expect(want.String())
	}
}

func TestWaitingKeepsTheOrder(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.dial()
	c.exchange(lines("INCR n", "BLPOP q 0", "SELECT 0", "INCR n", "PING"), ":1\r\n")
	eventually(t, "it waits", func() bool { return f.stats.blocked.Load() == 1 })
	c.send("INCR n\n")
	if n := f.do("GET", "n").Text; n != "1" {
		t.Errorf("n is %s while the pipeline waits", n)
	}
	f.do("RPUSH", "q", "x")
	c.expect(array("q", "x") + lines("+OK", ":2", "+PONG", ":3"))
	if n := f.stats.blocked.Load(); n != 0 {
		t.Errorf("%d clients count as blocked", n)
	}
}

func TestWaitersErrorIsItsOwn(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).pipe()
	c.send(lines("BLPOP q 0", "INCR n"))
	eventually(t, "it waits", func() bool { return b.waiting() == 1 })
	b.locked(func() { b.waiters[1].finish(nil, api.ErrTryAgain) })
	c.expect(lines("-"+api.ErrTryAgain.Error(), ":1"))
}

func TestWaiterThatLeavesIsAbandoned(t *testing.T) {
	for name, pipelined := range map[string]int{"alone": 0, "with more": 10, "with more than the limit": 200_000} {
		t.Run(name, func(t *testing.T) {
			b := newBackend()
			f := start(t, Config{MaxRequestBytes: 100_000}, b)
			c := f.dial()
			c.send("BLPOP q 0\n")
			eventually(t, "it waits", func() bool { return b.waiting() == 1 })
			c.send(strings.Repeat("INCR n\n", pipelined))
			_ = c.Close()
			eventually(t, "it is gone", func() bool { return f.clients() == 0 })
			expectCalls(t, b, "write 0:BLPOP", "abandon")
		})
	}
}

func TestWaiterIsAbandonedIfEarlierRepliesFail(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.pipe()
	c.send(lines("INCR n", "BLPOP q 0", "INCR n"))
	_ = c.Close()
	eventually(t, "it is gone", func() bool { return f.clients() == 0 })
	expectCalls(t, b, "write 0:INCR 0:BLPOP 0:INCR", "abandon")
}

// okBackend answers OK to everything, and allocates nothing.
type okBackend struct {
	Backend
	cmd wire.Command
	out reply.Writer
}

func (*okBackend) Held() <-chan struct{} { return nil }

func (b *okBackend) Execute(request api.Request) (result api.Result, _ error) {
	b.out.Buf = b.out.Buf[:0]
	for r := wire.NewReader(request.Commands); r.More(); result.Ran++ {
		r.Command(&b.cmd)
		b.out.OK()
	}
	result.Replies = b.out.Buf
	return result, nil
}

// A loop is a connection that sends the same request whenever it is read.
type loop struct {
	net.Conn
	request string
	written int
}

func (l *loop) Read(p []byte) (int, error)  { return copy(p, l.request), nil }
func (l *loop) Write(p []byte) (int, error) { l.written += len(p); return len(p), nil }

// roundTrips returns a function that serves one pipeline of 16 SETs.
func roundTrips() (*loop, func()) {
	s := New(Config{}, new(okBackend))
	s.slowLog.thresholdUs.Store(-1) // a busy machine would make an entry now and then
	l := &loop{request: strings.Repeat(array("SET", "key:000000012345", strings.Repeat("v", 64)), 16)}
	sock := newSocket(l, &s.stats)
	sock.stallTimer.Stop()
	sock.stallArmed = true // so it stays stopped: reading ahead would never end
	return l, newConn(s, sock, 1).serveOnce
}

func TestCommandsDoNotAllocate(t *testing.T) {
	l, roundTrip := roundTrips()
	if n := testing.AllocsPerRun(99, roundTrip); n != 0 || l.written != 100*16*len("+OK\r\n") {
		t.Errorf("%v allocations a pipeline, %d bytes of replies", n, l.written)
	}
}

func BenchmarkPipelineOf16(b *testing.B) {
	_, roundTrip := roundTrips()
	for b.Loop() {
		roundTrip()
	}
}
