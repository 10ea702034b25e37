package server

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"holdfast/cluster/api"
)

// smallNode has 8 MiB for its clients' buffers, and as much for their pushes.
var smallNode = Config{MemoryBytes: 128 << 20}

func TestLimitsFollowTheNodesMemory(t *testing.T) {
	for memory, want := range map[int64][2]int{0: {10_000, 1 << 30}, 16 << 30: {10_000, 1 << 30}, 256 << 20: {1024, 160 << 20 / 6}} {
		s := New(Config{MemoryBytes: memory}, newBackend())
		if got := [2]int{int(s.maxClients.Load()), s.requestLimit(1 << 30)}; got != want {
			t.Errorf("%d bytes allow for %d clients and requests of %d", memory, got[0], got[1])
		}
	}
}

func TestRequestMustFitTheSmallestVoter(t *testing.T) {
	b := newBackend()
	b.status.SmallestVoterBytes, b.status.MemoryBytes = 128<<20, 40<<20
	f := start(t, Config{}, b)
	c := f.dial()
	c.send(lines("*3", "$3", "SET", "$1", "k", "$5000000"))
	c.expectLast("-ERR Protocol error: the request exceeds the limit of 4194304 bytes that the nodes' memory has room for\r\n")
	set := array("SET", "k", strings.Repeat("v", 3<<20))
	f.dial().exchange("MULTI\n"+set+set+"EXEC\n", lines("+OK", "+QUEUED",
		"-ERR the transaction and its watched keys exceed the limit of 4194304 bytes", "-"+errExecAbort.Error()))
}

func TestManyLargeRequestsAndRepliesTakeTurns(t *testing.T) {
	t.Parallel()
	const valueBytes = 2 << 20
	b, value := newBackend(), strings.Repeat("v", valueBytes)
	f := start(t, smallNode, b)
	b.before = func(api.Request) error {
		if used := f.buffers.UsedBytes(); used > 8<<20+4*valueBytes {
			t.Errorf("the clients hold %d bytes", used)
		}
		return nil
	}
	input, want := array("SET", "k", value)+"GET k\n", "+OK\r\n"+bulk(value)
	var clients sync.WaitGroup
	for range 30 {
		c := f.dial()
		clients.Go(func() {
			_, _ = io.WriteString(c, input) // the reply tells
			if got, err := io.ReadAll(io.LimitReader(c, int64(len(want)))); string(got) != want {
				t.Errorf("got %.100q, %v", got, err)
			}
		})
	}
	clients.Wait()
	eventually(t, "all is given back", func() bool { return f.buffers.UsedBytes() == 0 })
}

func TestHoarderGivesWay(t *testing.T) {
	value := strings.Repeat("v", 5<<20)
	set := array("SET", "k", value)
	for name, hoard := range map[string]struct{ input, told string }{
		"trickles":            {input: set[:len(set)-10], told: "-" + errHoarding.Error() + "\r\n"},
		"never ends MULTI":    {input: "MULTI\n" + set, told: "+OK\r\n+QUEUED\r\n-" + errHoarding.Error() + "\r\n"},
		"never reads":         {input: "GET k\n"},
		"sends while blocked": {input: "BLPOP q 0\n" + set},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, smallNode, newBackend())
			f.do("SET", "k", value)
			eventually(t, "nothing is held", func() bool { return f.buffers.UsedBytes() == 0 })
			hoarder := f.dial()
			hoarder.send(hoard.input)
			eventually(t, "it holds much", func() bool { return f.buffers.UsedBytes() >= len(value)-maxChunkBytes })

			f.dial().exchange(array("SET", "modest", value[:100_000]), "+OK\r\n")
			if f.stats.evicted.Load() != 0 {
				t.Fatal("a modest request needed an eviction")
			}
			f.dial().exchange(set, "+OK\r\n")
			if f.stats.evicted.Load() != 1 {
				t.Fatalf("%d clients were evicted", f.stats.evicted.Load())
			}
			hoarder.expect(hoard.told)
		})
	}
}

func TestRepliesToWritesThatNobodyReadsAreBounded(t *testing.T) {
	t.Parallel()
	const valueBytes, clients = 3 << 20, 20
	b := newBackend()
	b.status.MemoryBytes = smallNode.MemoryBytes / 3
	f := start(t, smallNode, b)
	f.do("SETRANGE", "k", fmt.Sprint(valueBytes), "x")
	for range clients {
		c := f.pipe()
		c.exchange("GETEX k\n", "$")
	}
	eventually(t, "most are gone", func() bool { return f.buffers.UsedBytes() <= 16<<20+2*valueBytes })
}

func TestUnreadPushesAreBoundedTogether(t *testing.T) {
	t.Parallel()
	b := newBackend()
	f := start(t, smallNode, b)
	var subscribers []*rawClient
	for i := range 20 {
		subscribers = append(subscribers, f.pipe())
		subscribers[i].exchange("SUBSCRIBE a\n", confirmed("subscribe", "a", 1))
	}
	shared := api.Message{Channel: "a", Payload: strings.Repeat("v", 1<<20)}
	for i := range subscribers {
		b.inbox(i).Deliver(shared)
	}
	if got := f.stats.overflowed.Load(); got != 0 {
		t.Fatalf("one message counted more than once, and cost %d subscribers", got)
	}
	for _, i := range []int{0, 0, 0, 0, 0, 1, 2} {
		b.inbox(i).Deliver(api.Message{Channel: "a", Payload: strings.Clone(shared.Payload)})
	}
	if killed := f.connection(1) == nil; !killed || f.stats.overflowed.Load() != 1 {
		t.Fatalf("the one furthest behind is gone: %t, of %d", killed, f.stats.overflowed.Load())
	}
}

func TestSubscribersThatNeverReadDelayNoOther(t *testing.T) {
	t.Parallel()
	const subscribers = 30
	b := newBackend()
	f := start(t, smallNode, b)
	var last *rawClient
	for range subscribers {
		last = f.pipe()
		last.exchange("SUBSCRIBE a\n", confirmed("subscribe", "a", 1))
	}
	want := ""
	for _, payload := range []string{"small", strings.Repeat("v", 1<<20), strings.Repeat("w", 1<<20), "small"} {
		for i := range subscribers {
			b.inbox(i).Deliver(api.Message{Channel: "a", Payload: payload})
		}
		want += array("message", "a", payload)
	}
	if last.expect(want); f.stats.evicted.Load() != 0 || f.buffers.UsedBytes() != 0 {
		t.Errorf("%d were evicted, and the rest hold %d bytes", f.stats.evicted.Load(), f.buffers.UsedBytes())
	}
}

func TestEndlessPipelineGivesUpItsTurn(t *testing.T) {
	t.Parallel()
	f := start(t, smallNode, newBackend())
	set := array("SET", "k", strings.Repeat("v", 1<<20))
	holders := f.buffers.Open(func() bool { return false }).Share()
	holders.Set(4 << 20) // all that is there for large needs
	defer holders.Set(0)

	// No write ends where a command does.
	pipeline, cut := f.pipe(), 300<<10
	pipeline.send(set[:cut])
	step := func() { pipeline.exchange(set[cut:]+set[:cut], "+OK\r\n") }
	step()
	other, served := f.dial(), make(chan struct{})
	go func() {
		defer close(served)
		_, _ = io.WriteString(other, set) // the reply tells
		if got, err := io.ReadAll(io.LimitReader(other, 5)); string(got) != "+OK\r\n" {
			t.Errorf("got %q, %v", got, err)
		}
	}()
	eventually(t, "the other is served", func() bool {
		step()
		select {
		case <-served:
			return true
		default:
			return false
		}
	})
}

func TestBurstOfLargePopsLosesNoReply(t *testing.T) {
	t.Parallel()
	const clients = 30
	f, value := start(t, smallNode, newBackend()), strings.Repeat("v", 1<<20)
	var workers []*rawClient
	for range clients {
		f.do("RPUSH", "q", value)
	}
	for range clients {
		c := f.pipe()
		c.exchange("LPOP q\n", "$")
		workers = append(workers, c)
	}
	for _, c := range workers {
		c.expect(bulk(value)[1:])
	}
}
