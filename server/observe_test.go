package server

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"holdfast/core/reply"
	"holdfast/server/client"
)

func TestPaceIsTheAverageOfTheLastSecondAndAHalf(t *testing.T) {
	var p pace
	var total atomic.Int64
	expect := func(at time.Duration, want int64) {
		t.Helper()
		if got := p.perSecond(at, total.Load()); got != want {
			t.Errorf("at %s: %d a second, want %d", at, got, want)
		}
	}
	expect(0, 0)
	for now := time.Duration(0); now < 10*time.Second; now += time.Millisecond {
		p.mark(now, &total)
		total.Add(2)
	}
	expect(10*time.Second, 2000)
	expect(10800*time.Millisecond, 1000)
	expect(11600*time.Millisecond, 0)
	expect(time.Hour, 0)

	p.mark(time.Hour, &total)
	total.Store(0)
	p.reset()
	total.Add(160)
	expect(time.Hour, 100)
}

func TestEachCommandThatAClientWaitedForHasOneLatency(t *testing.T) {
	f := start(t, Config{}, newBackend())
	conn, err := client.Dial(t.Context(), f.addr, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	pipeline := [][]string{
		{"SET", "a", "1"}, {"SET", "b", "x"}, {"GET", "a"}, {"SET", "c", "1"}, {"INCR", "b"}, {"GET"}, {"PING"},
		{"WATCH", "a"}, {"MULTI"}, {"DEL", "c"}, {"EXEC"}, {"MULTI"}, {"EXEC"}, {"EXEC"}, {"MULTI"}, {"PING"}, {"EXEC"},
	}
	for _, command := range pipeline {
		conn.Send(command...)
	}
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	for range pipeline {
		_, _ = conn.Receive(t.Context()) // some are errors, and the figures show which
	}
	got := ""
	for _, c := range f.Figures().Commands {
		got += fmt.Sprintf("%s:%d,%d,%d,%d ", c.Name, c.Calls, c.Failed, c.Rejected, c.Latency.Count)
	}
	if want := "del:1,0,0,0 exec:4,1,0,4 get:1,0,1,1 incr:1,1,0,1 multi:3,0,0,3 ping:2,0,0,2 set:3,0,0,3 watch:1,0,0,1 "; got != want {
		t.Errorf("calls, failures, rejections and latencies:\n got %s\nwant %s", got, want)
	}
}

func TestMadeUpErrorCodesNeitherShowNorCrowdOutOurOwn(t *testing.T) {
	var counts errorCounts
	count := func(text string) {
		var w reply.Writer
		w.Error(text)
		counts.count(w.Buf)
	}
	for i := range 2 * maxErrorCodes {
		count(fmt.Sprintf("SECRET%d of a script", i))
	}
	count("UNCERTAIN it applies once or not at all")
	if got := counts.byOwnCode(); len(got) != len(ownErrorCodes)+1 || got["UNCERTAIN"] != 1 || got[OtherErrors] != 2*maxErrorCodes {
		t.Errorf("counted %v", got)
	}
}
