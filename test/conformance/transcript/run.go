package transcript

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/conformance/target"
	"holdfast/test/harness"
)

const (
	blocked = "(blocked)"
	closed  = "(closed)"
)

// Run plays the transcript against a new target, up to the first wrong reply.
func (tr *Transcript) Run(t *testing.T, start target.Starter) {
	t.Helper()
	if err := tr.play(t.Context(), start(t, tr.password), nil); err != nil {
		t.Error(err)
	}
}

// Record is Run, except that it writes into the file the replies that it lacks.
func (tr *Transcript) Record(t *testing.T, start target.Starter) {
	t.Helper()
	lines := slices.Clone(tr.lines)
	err := tr.play(t.Context(), start(t, tr.password), func(step Step, reply string) {
		lines[step.line-1] += "\n" + reply
	})
	if err := errors.Join(err, os.WriteFile(tr.path, []byte(strings.Join(lines, "\n")), 0o644)); err != nil {
		t.Error(err)
	}
}

func (tr *Transcript) play(ctx context.Context, on target.Target, record func(Step, string)) error {
	s := session{
		target: on, started: time.Now(), record: record,
		connections: map[string]*client.Conn{}, waiting: map[string]bool{}, variables: variables{},
	}
	defer func() {
		for _, conn := range s.connections {
			_ = conn.Close()
		}
	}()
	for _, step := range tr.Steps {
		if slices.ContainsFunc(step.needs, s.lacks) {
			continue
		}
		if err := s.take(ctx, step); err != nil {
			return fmt.Errorf("%s:%d: %s\n%w", tr.path, step.line, tr.lines[step.line-1], err)
		}
	}
	if len(s.waiting) > 0 {
		return fmt.Errorf("%s: a blocked command was neither collected nor closed", tr.path)
	}
	return nil
}

// A session is one playing of a transcript.
type session struct {
	target      target.Target
	started     time.Time
	record      func(Step, string) // nil unless recording
	connections map[string]*client.Conn
	waiting     map[string]bool // the connections with a reply to collect
	variables   variables
}

func (s *session) lacks(trait target.Trait) bool { return !slices.Contains(s.target.Traits, trait) }

func (s *session) take(ctx context.Context, step Step) (err error) {
	if step.action == advance {
		s.target.Advance(step.duration)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	conn := s.connections[step.connection]
	if conn == nil {
		if conn, err = client.Dial(ctx, s.target.Addr, client.Options{}); err != nil {
			return err
		}
		s.connections[step.connection] = conn
	}
	delete(s.waiting, step.connection)
	if step.action == hangUp {
		delete(s.connections, step.connection)
		_ = conn.Close()
		return s.target.AwaitWaiters(ctx, len(s.waiting))
	}

	got, err := s.exchange(ctx, conn, step)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		got = closed
	} else if err != nil {
		return err
	}
	if got == blocked {
		s.waiting[step.connection] = true
	}
	return s.check(step, got)
}

// exchange sends the step's command, if it has one, and returns the printed reply.
func (s *session) exchange(ctx context.Context, conn *client.Conn, step Step) (string, error) {
	if step.action == send {
		args := make([]string, len(step.Args))
		for i, arg := range step.Args {
			args[i] = s.variables.expand(arg)
		}
		conn.Send(args...)
		if err := conn.Flush(ctx); err != nil {
			return "", err
		}
	}
	if step.want != blocked && s.lacks(target.VirtualClock) {
		// Await would ask for INFO meanwhile, which shows in SLOWLOG and MONITOR.
		reply, err := target.Receive(ctx, conn)
		return reply.String(), err
	}
	for {
		reply, waiting, err := s.target.Await(ctx, conn, len(s.waiting))
		switch {
		case !waiting:
			return reply.String(), err
		case step.want == blocked:
			return blocked, nil
		case step.action == collect && !s.lacks(target.VirtualClock):
			return blocked, nil // no reply can be on its way
		}
		s.target.Advance(10 * time.Millisecond)
	}
}

func (s *session) check(step Step, got string) error {
	want := step.want
	got = spaceAtLineEnd.ReplaceAllString(got, "") // which editors strip from a file
	if want == "" && s.record != nil {
		s.record(step, got)
		return nil
	}
	if step.action == send && s.lacks(target.VirtualClock) {
		want = allowRunDown(step.Args[0], want, time.Since(s.started))
	}
	if step.groupSize > 0 {
		want, got = sortElements(s.variables.expand(want), step.groupSize), sortElements(got, step.groupSize)
	}
	if !s.variables.match(want, got) {
		return fmt.Errorf("got:\n%s\nwant:\n%s", got, s.variables.expand(want))
	}
	return nil
}
