package core

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"holdfast/core/topics"
)

// An audience is a session that gathers its notices as text.
type audience struct {
	*session
	heard []string
}

func newAudience(t *testing.T) *audience {
	a := &audience{session: newSession(t)}
	a.restore()
	return a
}

func (a *audience) restore() {
	a.session.restore()
	a.OnNotice(func(n topics.Notice) {
		text := map[topics.News]string{
			topics.Published: n.Channel + " " + n.Payload, topics.Dropped: "dropped",
			topics.Subscribed: fmt.Sprint("+", n.Topic, " ", n.Held), topics.Unsubscribed: fmt.Sprint("-", n.Topic, " ", n.Held),
		}[n.News]
		a.heard = append(a.heard, fmt.Sprintf("%d:%.40s", n.To.Serial, text))
	})
}

func (a *audience) subscribe(serial uint64, kind topics.Kind, names ...string) {
	a.send(SetSubscribed(serial, kind, names, true))
}

func (a *audience) expectHeard(want ...string) {
	a.t.Helper()
	if !slices.Equal(a.heard, want) {
		a.t.Fatalf("heard %q, want %q", a.heard, want)
	}
	a.heard = nil
}

func TestSubscriptions(t *testing.T) {
	a := newAudience(t)
	a.subscribe(1, topics.Channel, "news", "news", "sport")
	a.subscribe(1, topics.Pattern, "n*")
	a.subscribe(2, topics.Pattern, "n*")
	a.subscribe(2, topics.Shard, "news")
	a.expectHeard("1:+news 1", "1:+news 1", "1:+sport 2", "1:+n* 3", "2:+n* 1", "2:+news 2")
	frozen, accounted := a.Freeze(), a.MemoryBytes()
	before := snapshot(frozen)
	a.send(SetSubscribed(1, topics.Channel, []string{"sport", "never"}, false))
	a.expectHeard("1:-sport 2", "1:-never 2")
	if !slices.Equal(snapshot(frozen), before) || a.MemoryBytes() >= accounted {
		t.Error("the snapshot has changed, or the accounted size has not")
	}

	a.restore()
	a.play("PUBLISH news a -> 3", "SPUBLISH news b -> 1", "PUBLISH sport c -> 0",
		"PUBSUB CHANNELS -> [news]", "PUBSUB CHANNELS s* -> []", "PUBSUB NUMSUB news n* -> [news 1 n* 0]", "PUBSUB NUMPAT -> 1",
		"PUBSUB SHARDCHANNELS n* -> [news]", "PUBSUB SHARDNUMSUB news -> [news 1]")
	a.expectHeard("1:news a", "1:news a", "2:news a", "2:news b")

	a.send(RemoveSubscribers([]uint64{1, 7}))
	a.expectExec(nil, "[1 OK]", "PUBLISH news d", "FLUSHALL")
	a.DropSubscribers("n1")
	a.expectHeard("2:news d", "2:dropped")
	if a.HasSubscribers("n1") || a.MemoryBytes() != 0 {
		t.Errorf("%d bytes are left", a.MemoryBytes())
	}
}

func TestAPatternTooCostlyToMatchLosesItsSubscribers(t *testing.T) {
	a, long := newAudience(t), strings.Repeat("a", 1<<15)
	a.subscribe(1, topics.Pattern, "*"+long+"b")
	a.subscribe(2, topics.Pattern, long+"*", "b*"+long)
	a.heard = nil
	a.play("PUBLISH short m -> 0", "PUBSUB NUMPAT -> 3", "PUBLISH "+long+long+" m -> 1", "PUBSUB NUMPAT -> 2")
	a.expectHeard("2:"+long[:40], "1:dropped")
}

func TestNotificationFlags(t *testing.T) {
	s := newSession(t)
	for flags, want := range map[string]string{"": "", "KA": "AK", "EKg": "gKE", "dtexzhsl$g": "A", "nAE": "AnE", "xx$": "$x"} {
		s.send(SetNotifications([]byte(flags)))
		s.restore()
		for refused, err := range map[string]error{"Km": errKeyMisses, "Ka": errEventClass} {
			if got := s.send(SetNotifications([]byte(refused))); got != "!"+err.Error() {
				t.Errorf("%q gives %s", refused, got)
			}
		}
		if got := s.send(GetNotifications()); got != want {
			t.Errorf("%q reads back as %q, want %q", flags, got, want)
		}
	}
}

func TestKeyspaceEvents(t *testing.T) {
	for _, c := range []struct{ flags, before, script, want string }{
		{"KAn", "", "RPUSH k a; RPUSH k b; LPOP k 2; LPOP k", "k new, k rpush, k rpush, k lpop, k del"},
		{"KAn", "SADD k a", "SMOVE k l a", "k srem, k del, l new, l sadd"},
		{"KAn", "RPUSH k a", "LMOVE k l LEFT LEFT", "l new, l lpush, k lpop, k del"},
		{"KAn", "BLPOP k 0", "RPUSH k a", "k new, k rpush, k lpop, k del"},
		{"Kl", "", "RPUSH k a; SADD l a; LPOP k", "k rpush, k lpop"},
		{"A", "", "RPUSH k a", ""},
		{"Kx", "SET k v PX 50", "pass; pass", "k expired"},
		{"Kxn", "backlog; SET k v PX 50; pass", "SET k w; pass", "k expired, k new"},
		{"KAn", "backlog; SET k v PX 50; pass", "RPUSH k a; pass", "k expired, k new, k rpush"},
		{"KAn", "backlog; SET k v PX 50; pass", "DEL k; LPOP k; pass", "k expired"},
	} {
		t.Run(c.script, func(t *testing.T) {
			a := newAudience(t)
			a.script(c.before)
			a.send(SetNotifications([]byte(c.flags)))
			a.subscribe(1, topics.Pattern, "__key*")
			a.heard = nil
			a.script(c.script)
			if got := strings.ReplaceAll(strings.Join(a.heard, ", "), "1:__keyspace@0__:", ""); got != c.want {
				t.Errorf("heard %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnEventGoesToBothChannelsOfItsDatabase(t *testing.T) {
	a := newAudience(t)
	a.send(SetNotifications([]byte("KEl")))
	a.subscribe(1, topics.Channel, "__keyspace@3__:k", "__keyevent@3__:rpush")
	a.script("RPUSH k a; SELECT 3; RPUSH k a")
	a.expectHeard("1:+__keyspace@3__:k 1", "1:+__keyevent@3__:rpush 2", "1:__keyspace@3__:k rpush", "1:__keyevent@3__:rpush k")
}
