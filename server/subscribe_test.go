package server

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"holdfast/cluster/api"
	"holdfast/server/client"
)

// A fakeSubscriber confirms at once. Tests deliver to its inbox themselves.
type fakeSubscriber struct {
	api.Inbox
	backend *fakeBackend
}

func (b *fakeBackend) NewSubscriber(inbox api.Inbox) api.Subscriber {
	b.locked(func() { b.inboxes = append(b.inboxes, inbox) })
	return fakeSubscriber{inbox, b}
}

func (b *fakeBackend) inbox(i int) (inbox api.Inbox) {
	b.locked(func() { inbox = b.inboxes[i] })
	return inbox
}

func (s fakeSubscriber) Subscribe(kind api.TopicKind, names []string) error {
	return s.change(kind, names, true)
}
func (s fakeSubscriber) Unsubscribe(kind api.TopicKind, names []string) error {
	return s.change(kind, names, false)
}
func (s fakeSubscriber) Close() { _ = s.backend.admin("close") }

func (s fakeSubscriber) change(kind api.TopicKind, names []string, subscribed bool) error {
	if err := s.backend.admin("change"); err != nil {
		return err
	}
	for _, name := range names {
		s.Changed(kind, name, subscribed)
	}
	return nil
}

func confirmed(verb, name string, count int) string {
	return "*3\r\n" + bulk(verb) + bulk(name) + ":" + strconv.Itoa(count) + "\r\n"
}

func asPush(array string) string { return ">" + array[1:] }

func TestConfirmationsKeepTheirPlaceInAPipeline(t *testing.T) {
	start(t, Config{}, newBackend()).dial().exchange(
		lines("INCR n", "SUBSCRIBE a b", "PING", "UNSUBSCRIBE", "INCR n"),
		":1\r\n"+confirmed("subscribe", "a", 1)+confirmed("subscribe", "b", 2)+array("pong", "")+
			confirmed("unsubscribe", "a", 1)+confirmed("unsubscribe", "b", 0)+":2\r\n")
}

func TestPipelinedChangesShareACommit(t *testing.T) {
	b := newBackend()
	start(t, Config{}, b).pipe().exchange(
		lines("SUBSCRIBE a", "SUBSCRIBE b c", "SUBSCRIBE", "PSUBSCRIBE p", "UNSUBSCRIBE b", "UNSUBSCRIBE a", "UNSUBSCRIBE", "PING"),
		confirmed("subscribe", "a", 1)+confirmed("subscribe", "b", 2)+confirmed("subscribe", "c", 3)+
			"-ERR wrong number of arguments for 'subscribe' command\r\n"+confirmed("psubscribe", "p", 4)+
			confirmed("unsubscribe", "b", 3)+confirmed("unsubscribe", "a", 2)+confirmed("unsubscribe", "c", 1)+array("pong", ""))
	expectCalls(t, b, "change", "change", "change", "change")
}

func TestEachCallInAFailedCommitGetsTheError(t *testing.T) {
	b := newBackend()
	b.adminErr = api.ErrTryAgain
	start(t, Config{}, b).pipe().exchange(lines("SUBSCRIBE a b", "SUBSCRIBE c", "INCR n"), lines(tryAgain, tryAgain, ":1"))
}

func TestFailedSubscribeLeavesAnOrdinaryConnection(t *testing.T) {
	b := newBackend()
	b.adminErr = api.ErrTryAgain
	start(t, Config{}, b).dial().converse("SUBSCRIBE a", tryAgain, "INCR n", ":1")
}

func TestPushesNeverCutIntoReplies(t *testing.T) {
	const rounds = 200
	b := newBackend()
	conn, err := client.Dial(t.Context(), start(t, Config{}, b).addr, client.Options{Protocol: 3})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Do(t.Context(), "SUBSCRIBE", "a"); err != nil {
		t.Fatal(err)
	}
	large, inbox := strings.Repeat("v", flushBytes), b.inbox(0)
	go func() {
		for i := range rounds {
			inbox.Deliver(api.Message{Channel: strconv.Itoa(i), Payload: large})
		}
	}()
	for range rounds {
		conn.Send("ECHO", large)
	}
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	for pushes, replies := 0, 0; pushes < rounds || replies < rounds; {
		switch v, err := conn.Receive(t.Context()); {
		case err == nil && v.Text == large:
			replies++
		case err == nil && v.Kind == client.KindPush && v.Items[1].Text == strconv.Itoa(pushes) && v.Items[2].Text == large:
			pushes++
		default:
			t.Fatalf("after %d pushes and %d replies: %.100s, %v", pushes, replies, v, err)
		}
	}
}

func TestBlockedClientGetsPushes(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	c := f.dial()
	c.exchange(lines("HELLO 3", "SUBSCRIBE a", "BLPOP q 0"), greetingOf("%7", 3, 1)+asPush(confirmed("subscribe", "a", 1)))
	eventually(t, "it waits", func() bool { return b.waiting() == 1 })
	b.inbox(0).Deliver(api.Message{Channel: "a", Payload: "m"})
	c.expect(asPush(array("message", "a", "m")))
	f.do("RPUSH", "q", "x")
	c.expect(array("q", "x"))
}

func TestSlowSubscriberIsDisconnectedAndDelaysNobody(t *testing.T) {
	b := newBackend()
	f := start(t, Config{}, b)
	slow, quick := f.pipe(), f.pipe()
	slow.exchange("SUBSCRIBE a\n", confirmed("subscribe", "a", 1))
	quick.exchange("SUBSCRIBE a\n", confirmed("subscribe", "a", 1))
	m := api.Message{Channel: "a", Payload: strings.Repeat("v", 1<<20)}
	for sent := 1; sent <= 40; sent++ {
		b.inbox(0).Deliver(m)
		b.inbox(1).Deliver(m)
		quick.expect(array("message", "a", m.Payload))
		if got := f.stats.overflowed.Load(); got != bit(sent >= 32) {
			t.Fatalf("%d clients were disconnected after %d MiB", got, sent)
		}
	}
	eventually(t, "the slow one is gone", func() bool { return f.clients() == 1 })
	expectCalls(t, b, "change", "change", "close")
}

func TestSubscriberThatMissedMessagesIsDisconnected(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).dial()
	c.exchange("SUBSCRIBE a\n", confirmed("subscribe", "a", 1))
	b.inbox(0).Lost()
	if n, err := c.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("read %d bytes, %v", n, err)
	}
}

func TestNothingIsPushedAfterReset(t *testing.T) {
	b := newBackend()
	c := start(t, Config{}, b).dial()
	c.exchange(lines("SUBSCRIBE a", "RESET"), confirmed("subscribe", "a", 1)+"+RESET\r\n")
	b.inbox(0).Deliver(api.Message{Channel: "a"})
	b.inbox(0).Lost()
	c.converse("PING", "+PONG", "SUBSCRIBE b", confirmed("subscribe", "b", 1))
	expectCalls(t, b, "change", "close", "change")
}
