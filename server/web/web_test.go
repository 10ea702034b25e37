package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/server"
)

// A stuckNode never answers its read.
type stuckNode struct {
	Node
	checks  atomic.Int64
	release chan struct{}
}

func (*stuckNode) Status() api.Status { return api.Status{} }

func (n *stuckNode) Ready(context.Context) error {
	n.checks.Add(1)
	<-n.release
	return nil
}

func TestProbesOfAStuckNodeFailAndDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := &stuckNode{release: make(chan struct{})}
		defer close(node.release)
		handler := New(node, nil, hclog.NewNullLogger()).http.Handler
		for range 10 {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/readyz", nil))
			if answer.Code != http.StatusServiceUnavailable {
				t.Fatalf("%d %s", answer.Code, answer.Body)
			}
		}
		if n := node.checks.Load(); n != 1 {
			t.Errorf("%d checks are under way", n)
		}
	})
}

// A replayingNode learns of a password, and of a lock, while a report is made.
type replayingNode struct {
	Node
	closed bool
}

func (*replayingNode) Status() api.Status                            { return api.Status{} }
func (*replayingNode) Activity() api.Activity                        { return api.Activity{} }
func (*replayingNode) Figures() server.Figures                       { return server.Figures{} }
func (*replayingNode) Members(context.Context) ([]api.Member, error) { return nil, nil }

func (n *replayingNode) Locks(core.CensusLimits) (core.LockCensus, error) {
	n.closed = true
	return core.LockCensus{Listed: []core.ListedLock{{Name: "private"}}}, nil
}

func (n *replayingNode) Authorize(string, string, ...string) (*acl.User, error) {
	if n.closed {
		return nil, acl.ErrNoAuth
	}
	return acl.Unlimited, nil
}

func TestAReportIsNotSentIfTheNodeHasClosedMeanwhile(t *testing.T) {
	node, answer := new(replayingNode), httptest.NewRecorder()
	New(node, node, hclog.NewNullLogger()).http.Handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://localhost/status.json", nil))
	if answer.Code != http.StatusUnauthorized || strings.Contains(answer.Body.String(), "private") {
		t.Errorf("%d %s", answer.Code, answer.Body)
	}
}

var legibleTexts = map[string]string{
	"":                             "",
	`<b a="1">größe 锁</b>`:         `<b a="1">größe 锁</b>`,
	"a\x00\xff\n\u202e":            `a\x00\xff\n\u202e`,
	`\xff\"`:                       `\\xff\\"`,
	strings.Repeat("x", 200):       strings.Repeat("x", 200),
	strings.Repeat("x", 201):       strings.Repeat("x", 200) + "… (201 bytes)",
	strings.Repeat("锁", 100):       strings.Repeat("锁", 66) + "… (300 bytes)",
	strings.Repeat("\x80", 10_000): strings.Repeat(`\x80`, 197) + "… (10000 bytes)",
}

func TestLegible(t *testing.T) {
	for text, want := range legibleTexts {
		if got := legible(text); got != want {
			t.Errorf("%.40q is shown as %s, want %s", text, got, want)
		}
	}
}

func FuzzLegibleTextIsShortAndVisible(f *testing.F) {
	for text := range legibleTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := legible(text)
		if len(got) > 5*maxTextBytes || !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q is shown as %q", text, got)
		}
	})
}

func TestTheHTTPServersComplaintsGoToTheLog(t *testing.T) {
	var out strings.Builder
	s := New(nil, nil, hclog.New(&hclog.LoggerOptions{Output: &out, JSONFormat: true, DisableTime: true}))
	s.http.ErrorLog.Print("http: TLS handshake error from 127.0.0.1:1: EOF")
	s.http.ErrorLog.Print("http: panic serving\nstack")
	if want := `{"@level":"warn","@message":"trouble on the HTTP port","error":"http: panic serving\nstack"}` + "\n"; out.String() != want {
		t.Errorf("logged %s", &out)
	}
}
