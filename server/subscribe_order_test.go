package server

import (
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/api"
)

// A slowBackend confirms each subscription when it is told to.
type slowBackend struct {
	*fakeBackend
	commit chan struct{}
}

type slowSubscriber struct {
	api.Subscriber
	commit chan struct{}
}

func (b slowBackend) NewSubscriber(inbox api.Inbox) api.Subscriber {
	return slowSubscriber{b.fakeBackend.NewSubscriber(inbox), b.commit}
}

func (s slowSubscriber) Subscribe(kind api.TopicKind, names []string) error {
	<-s.commit
	return s.Subscriber.Subscribe(kind, names)
}

func TestACommandWaitsForTheSubscriptionsThatCameBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := slowBackend{newBackend(), make(chan struct{})}
		f := &fixture{Server: New(Config{}, b), t: t}
		t.Cleanup(func() { _ = f.stop() })
		subscriber, reader := f.pipe(), f.pipe()
		subscriber.send(lines("SUBSCRIBE a"))
		subscriber.send(lines("SUBSCRIBE b"))
		synctest.Wait()
		reader.send(lines("GET b"))
		for i, name := range []string{"a", "b"} {
			synctest.Wait()
			b.commit <- struct{}{}
			subscriber.expect(confirmed("subscribe", name, i+1))
		}
		reader.expect("$-1\r\n")
		expectCalls(t, b.fakeBackend, "change", "change", "read 0:GET")
	})
}

func TestAStuckSubscriptionHoldsUpOnlyItsOwnUserAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := slowBackend{newBackend(), make(chan struct{})}
		f := &fixture{Server: New(Config{}, b), t: t}
		t.Cleanup(func() { _ = f.stop() })
		defer close(b.commit)
		subscriber, same, other := f.pipe(), f.pipe(), f.pipe()
		other.converse("ACL SETUSER u on >pw +@all ~*", "+OK", "AUTH u pw", "+OK")
		subscriber.send(lines("SUBSCRIBE a"))
		synctest.Wait()
		began := time.Now()
		for i, c := range []*rawClient{other, same} {
			c.converse("GET k", "$-1")
			if got, want := time.Since(began), time.Duration(i)*precedenceLimit; got != want {
				t.Errorf("client %d waited for %v, want %v", i, got, want)
			}
		}
		b.commit <- struct{}{}
		subscriber.expect(confirmed("subscribe", "a", 1))
	})
}
