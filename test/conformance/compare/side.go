package compare

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"holdfast/server/client"
	"holdfast/test/conformance/target"
	"holdfast/test/harness"
)

// blocked stands for the reply of a command that lined up and was withdrawn.
var blocked = client.Value{Kind: client.KindStatus, Text: "(blocked)"}

// A side is the connection to one of the two servers.
type side struct {
	t        *testing.T
	target   target.Target
	protocol int
	db       string
	conn     *client.Conn
	ear      *ear // nil unless it listens
	wrapped  bool // do sends each command in a transaction
}

func newSide(t *testing.T, on target.Target, protocol int) *side {
	s := &side{t: t, target: on, protocol: protocol, db: "0"}
	s.connect()
	t.Cleanup(func() { _ = s.conn.Close() })
	return s
}

func (s *side) connect() {
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	conn, err := client.Dial(ctx, s.target.Addr, client.Options{Protocol: s.protocol})
	s.check(err, "connecting")
	s.conn = conn
	s.do("SELECT", s.db)
}

func (s *side) do(args ...string) (reply client.Value) {
	if s.wrapped {
		reply = s.doWrapped(args)
	} else {
		reply = s.exchange(args...)
	}
	s.noteSelect(args, reply)
	return reply
}

func (s *side) noteSelect(args []string, reply client.Value) {
	if nameOf(args) == "select" && reply.Text == "OK" {
		s.db = args[1]
	}
}

func (s *side) exchange(args ...string) client.Value {
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	s.conn.Send(args...)
	s.check(s.conn.Flush(ctx), args...)
	reply, waiting, err := s.target.Await(ctx, s.conn, 0)
	s.check(err, args...)
	s.hear(ctx, args)
	if waiting {
		_ = s.conn.Close()
		s.check(s.target.AwaitWaiters(ctx, 0), args...)
		s.connect()
		return blocked
	}
	return reply
}

func (s *side) nowMs() int64 {
	now := s.do("TIME").Items
	if len(now) != 2 {
		s.t.Fatalf("TIME answered %v", now)
	}
	ms, _ := strconv.ParseInt(fmt.Sprintf("%s%06s", now[0].Text, now[1].Text), 10, 64)
	return ms / 1000
}

func (s *side) check(err error, doing ...string) {
	if err != nil {
		s.t.Fatalf("%s: %s: %v", s.target.Addr, show(doing), err)
	}
}
