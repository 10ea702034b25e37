package core

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"holdfast/core/reply"
	"holdfast/core/wire"
)

const startUs = 1_700_000_000_000_000

// A session drives a State with commands in text, and shows the replies as text.
type session struct {
	*State
	t      testing.TB
	db     int
	serial uint64 // of the last command
}

func newSession(t testing.TB) *session {
	s := &session{State: New(), t: t}
	s.Advance(Moment{ElapsedUs: startUs}, 1)
	return s
}

func toCommand(db int, args ...string) wire.Command {
	cmd := wire.Command{DB: db}
	for _, arg := range args {
		cmd.Args = append(cmd.Args, []byte(arg))
	}
	return cmd
}

func (s *session) do(line string) string { return s.doArgs(strings.Fields(line)...) }

func (s *session) doArgs(args ...string) string { return s.doWaited(0, args...) }

// doWaited applies a command, and then scribbles over it as its lender may.
func (s *session) doWaited(waitedMs int64, args ...string) string {
	var out reply.Writer
	cmd := toCommand(s.db, args...)
	s.serial++
	waiting := s.Apply(cmd, Ticket{ID: WaiterID{Origin: "n1", Serial: s.serial}, WaitedMs: waitedMs, PopReceipts: true}, &out)
	for _, arg := range cmd.Args {
		clear(arg)
	}
	if waiting {
		return "waits" + string(out.Buf)
	}
	return show(out.Buf)
}

// play takes lines of the form "command -> reply".
func (s *session) play(lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		command, want, _ := strings.Cut(line, " -> ")
		if got := s.do(command); got != want {
			s.t.Fatalf("%s -> %.200s, want %s", command, got, want)
		}
	}
}

func (s *session) after(ms int64) Moment {
	now := s.Now()
	now.ElapsedUs += ms * 1000
	return now
}

func (s *session) pass(ms int64) { s.Advance(s.after(ms), s.serial) }

// outcomes shows each as "serial:reply".
func (s *session) outcomes() string {
	var all []string
	for _, o := range s.TakeOutcomes() {
		all = append(all, fmt.Sprintf("%d:%s", o.Waiter.Serial, show(o.Reply)))
	}
	return strings.Join(all, " ")
}

func (s *session) expectOutcomes(want string) {
	s.t.Helper()
	if got := s.outcomes(); got != want {
		s.t.Fatalf("outcomes are %q, want %q", got, want)
	}
}

// fill sends a command in pieces, with the arguments that item gives for 0 to count-1.
func (s *session) fill(command string, count int, item func(n string) []string) {
	for i := 0; i < count; {
		args := strings.Fields(command)
		for end := min(i+1000, count); i < end; i++ {
			args = append(args, item(strconv.Itoa(i))...)
		}
		if got := s.doArgs(args...); strings.HasPrefix(got, "!") {
			s.t.Fatal(got)
		}
	}
}

func once(n string) []string  { return []string{n} }
func twice(n string) []string { return []string{n, n} }

// restore replaces the state with what its snapshot gives.
func (s *session) restore() {
	s.t.Helper()
	restored, err := Restore(s.Freeze().Records())
	if err != nil {
		s.t.Fatal(err)
	}
	s.State = restored
}

func snapshot(f *Frozen) []byte {
	var all []byte
	for record := range f.Records() {
		all = append(all, record...)
	}
	return all
}

func restoreBytes(stream []byte) (*State, error) {
	return Restore(slices.Chunk(bytes.Clone(stream), 7))
}

// show marks an error with "!", and complains unless b is exactly one reply.
func show(b []byte) string {
	r := wire.NewReader(b)
	text := showNext(&r)
	if r.End() != nil {
		return "!not one reply"
	}
	return text
}

func showNext(r *wire.Reader) string {
	switch e := reply.Next(r); e.Kind {
	case reply.Status, reply.Bulk:
		return string(e.Text)
	case reply.Error:
		return "!" + string(e.Text)
	case reply.Int:
		return strconv.FormatInt(e.Int, 10)
	case reply.Double:
		return fmt.Sprint(e.Float)
	case reply.Null:
		return "nil"
	case reply.NullArray:
		return "nil[]"
	default:
		items := make([]string, e.Children())
		for i := range items {
			items[i] = showNext(r)
		}
		return fmt.Sprint(items)
	}
}
