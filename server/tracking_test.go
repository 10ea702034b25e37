package server

import (
	"strings"
	"testing"

	"holdfast/cluster/api"
	"holdfast/cluster/pubsub"
	"holdfast/core/wire"
)

// A plain fakeBackend is like a node without a leader when it comes to tracking.
func (b *fakeBackend) Track(api.Cache, api.TrackingOptions) (api.Tracker, error) {
	return nil, api.ErrTryAgain
}
func (b *fakeBackend) TrackingStats() api.TrackingStats { return api.TrackingStats{} }

// A trackingBackend has a real hub.
type trackingBackend struct {
	*fakeBackend
	hub *pubsub.Hub
	// after, if set, is called between a run and its answer.
	after func(api.Request)
}

func newTrackingBackend(t *testing.T) *trackingBackend {
	b := &trackingBackend{fakeBackend: newBackend()}
	b.hub = pubsub.New(b.fakeBackend.Execute)
	b.state.OnNotice(b.hub.Hear)
	t.Cleanup(b.hub.Close)
	return b
}

func (b *trackingBackend) Track(cache api.Cache, options api.TrackingOptions) (api.Tracker, error) {
	return b.hub.Track(cache, options)
}

func (b *trackingBackend) TrackingStats() api.TrackingStats { return b.hub.TrackingStats() }

func (b *trackingBackend) Execute(request api.Request) (api.Result, error) {
	result, err := b.fakeBackend.Execute(request)
	if b.after != nil {
		b.after(request)
	}
	return result, err
}

func (f *fixture) dialTracking(options string) *rawClient {
	c := f.pipe()
	c.exchange(lines("CLIENT REPLY SKIP", "HELLO 3", "CLIENT TRACKING ON "+options), "+OK\r\n")
	return c
}

func invalidated(key string) string { return ">2\r\n" + bulk("invalidate") + array(key) }

func TestAChangeThatOvertakesAReplyIsToldAfterIt(t *testing.T) {
	b := newTrackingBackend(t)
	b.after = func(api.Request) {
		set := wire.AppendCommand(nil, wire.Command{Args: [][]byte{[]byte("SET"), []byte("k"), []byte("new")}})
		if _, err := b.fakeBackend.Execute(api.Request{Commands: set, Write: true}); err != nil {
			t.Error(err)
		}
	}
	start(t, Config{}, b).dialTracking("").exchange(lines("GET k"), "_\r\n"+invalidated("k"))
}

func TestACachedReadTakesOneTrip(t *testing.T) {
	b := newTrackingBackend(t)
	f := start(t, Config{}, b)
	c := f.dialTracking("OPTIN")
	b.takeCalls()
	c.exchange(lines("CLIENT CACHING YES", "GET a", "GET b", "CLIENT CACHING YES", "GET c"), "+OK\r\n_\r\n_\r\n+OK\r\n_\r\n")
	expectCalls(t, b.fakeBackend, "read 0:GET 0:GET 0:GET")
	f.do("MSET", "a", "1", "b", "1", "c", "1")
	c.expect(invalidated("a") + invalidated("c"))
}

func TestAScriptsUndeclaredReadsAreTracked(t *testing.T) {
	f := start(t, Config{}, newTrackingBackend(t))
	c := f.dialTracking("")
	c.exchange(array("EVAL", "redis.call('INCR', 'written'); return redis.call('EXISTS', 'a')", "0"), ":0\r\n")
	c.exchange(array("EVAL_RO", "return redis.call('EXISTS', 'b')", "0"), ":0\r\n")
	f.do("MSET", "written", "5", "a", "1", "b", "1")
	c.expect(invalidated("a") + invalidated("b"))
}

func TestLargeCommandsAndRepliesAreTracked(t *testing.T) {
	f := start(t, Config{}, newTrackingBackend(t))
	c, large := f.dialTracking(""), strings.Repeat("x", 2*maxRunBytes)
	c.exchange(array("SET", "k", large), "+OK\r\n")
	c.exchange(lines("GET k"), bulk(large))
	c.exchange(array("GET", large), "_\r\n")
	f.do("MSET", "k", "1", large, "1")
	c.expect(invalidated("k") + invalidated(large))
}

func TestALostCacheGetsItsLastReply(t *testing.T) {
	b := newTrackingBackend(t)
	b.after = func(api.Request) { b.hub.LoseAll() }
	c := start(t, Config{}, b).dialTracking("")
	c.send(lines("INCR n"))
	c.expectLast(">2\r\n" + bulk("invalidate") + "_\r\n:1\r\n")
}

func TestTrackingThatCannotStartStaysOff(t *testing.T) {
	start(t, Config{}, newBackend()).dial().exchange(
		lines("CLIENT TRACKING ON", "CLIENT GETREDIR"), lines("-"+api.ErrTryAgain.Error(), ":-1"))
}

func TestPrefixesHaveALimit(t *testing.T) {
	c, refusal := start(t, Config{}, newTrackingBackend(t)).dial(), lines("-"+errPrefixLimit.Error())
	c.exchange(lines("CLIENT TRACKING ON BCAST PREFIX "+strings.Repeat("x", maxPrefixBytes+1)), refusal)
	c.exchange(lines("CLIENT TRACKING ON BCAST"+strings.Repeat(" PREFIX x", maxPrefixes+1)), refusal)
}

func TestTrackingEndsWithItsConnection(t *testing.T) {
	b := newTrackingBackend(t)
	f := start(t, Config{}, b)
	c := f.dialTracking("")
	c.exchange(lines("GET k", "PING"), "_\r\n+PONG\r\n")
	c.exchange(lines("PING"), "+PONG\r\n")
	for _, want := range []string{"tracking_clients:1\r\n", "tracking_total_keys:1\r\n"} {
		if info := f.do("INFO").Text; !strings.Contains(info, want) {
			t.Errorf("INFO lacks %q:\n%s", want, info)
		}
	}
	_ = c.Close()
	eventually(t, "nothing is tracked", func() (gone bool) {
		b.locked(func() { gone = !b.state.HasSubscribers("n1") })
		return gone && b.TrackingStats() == api.TrackingStats{}
	})
}
