package migrate

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"holdfast/server/client"
)

// A stage is a server that plays what no real one does on demand.
type stage struct {
	replies map[string]string // in RESP, by a command's first two words or its first; empty hangs up

	mu   sync.Mutex
	sets []string // the keys of the SETs that it was sent
}

func (s *stage) serve(t *testing.T) Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = redcon.Serve(listener, s.answer, nil, nil) }()
	return Server{Name: "stage", Dial: func(ctx context.Context) (*client.Conn, error) {
		return client.Dial(ctx, listener.Addr().String(), client.Options{})
	}}
}

func (s *stage) answer(conn redcon.Conn, cmd redcon.Command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, last := string(cmd.Args[0]), string(cmd.Args[min(1, len(cmd.Args)-1)])
	if name == "SET" {
		s.sets = append(s.sets, last)
	}
	reply, found := s.replies[name+" "+last]
	if !found {
		reply, found = s.replies[name]
	}
	switch {
	case name == "INFO":
		conn.WriteBulkString("# Keyspace\r\ndb0:keys=2\r\n")
	case !found:
		conn.WriteString("OK")
	case reply == "":
		_ = conn.Close()
	default:
		conn.WriteRaw([]byte(strings.ReplaceAll(reply, " | ", "\r\n") + "\r\n"))
	}
}

type problems []string

func (*problems) Begin(int64)           {}
func (*problems) Advance(int)           {}
func (*problems) Note(string)           {}
func (p *problems) Problem(line string) { *p = append(*p, line) }

// copyTo copies from a source whose SCAN repeats the key a, to a target that answers EXEC so.
func copyTo(t *testing.T, exec string) (tally Tally, seen problems, err error) {
	source, target := &stage{replies: map[string]string{
		"SCAN 0": "*2 | +7 | *2 | +a | +doc", "SCAN 7": "*2 | +0 | *1 | +a",
		"TYPE a": "+string", "TYPE doc": "+ReJSON-RL", "MEMORY": ":50", "EXEC": "*2 | :-1 | +text",
	}}, &stage{replies: map[string]string{"EXEC": exec}}
	tally, err = Job{Source: source.serve(t), Target: target.serve(t), Timeout: time.Minute, Observer: &seen}.Run(t.Context())
	target.mu.Lock()
	defer target.mu.Unlock()
	if !slices.Equal(target.sets, []string{"a"}) {
		t.Errorf("after the reply %q the target has been sent %q, want one SET", exec, target.sets)
	}
	return tally, seen, err
}

func TestARepeatedNameIsCopiedOnceAndAModuleTypeNamed(t *testing.T) {
	tally, seen, err := copyTo(t, "*1 | +OK")
	want := problems{`Not copied: key "doc" of database 0: Holdfast has no type "ReJSON-RL"`}
	if err != nil || tally != (Tally{Keys: 1, Problems: 1}) || !slices.Equal(seen, want) {
		t.Errorf("got %+v, %q, %v", tally, seen, err)
	}
}

func TestAWriteInDoubtStopsTheCopy(t *testing.T) {
	for _, exec := range []string{"-UNCERTAIN the majority was lost", ""} {
		if tally, _, err := copyTo(t, exec); err == nil || tally.Keys != 0 {
			t.Errorf("after the reply %q: %+v, %v", exec, tally, err)
		}
	}
}
