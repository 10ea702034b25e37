package compare

import (
	"context"
	"fmt"
	"slices"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// comparedEvents is all but expiries, which depend on the clocks.
const comparedEvents = "Kg$lshztn"

// An ear hears a side's keyspace events, and keeps those of the command under test.
// Tolerances send further commands, often to one side only.
type ear struct {
	conn    *client.Conn
	awaited string // the name of that command, until it has been sent
	events  []string
}

func (s *side) listen() {
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	s.do("CONFIG", "SET", "notify-keyspace-events", comparedEvents)
	conn, err := client.Dial(ctx, s.target.Addr, client.Options{})
	s.check(err, "connecting")
	s.t.Cleanup(func() { _ = conn.Close() })
	_, err = conn.Do(ctx, "PSUBSCRIBE", "__keyspace@*")
	s.check(err, "PSUBSCRIBE")
	s.ear = &ear{conn: conn}
}

// hear takes the events of a command that has been answered: all before the reply to a PING.
func (s *side) hear(ctx context.Context, args []string) {
	if s.ear == nil {
		return
	}
	var events []string
	message, err := s.ear.conn.Do(ctx, "PING")
	for ; err == nil && len(message.Items) == 4; message, err = s.ear.conn.Receive(ctx) {
		// Redis 7.0 makes a consumer in passing only once it gets an entry, and 7.2 at once.
		// Whether "~" trims anything depends on Redis's nodes.
		event := message.Items[3].Text
		if (event != "xgroup-createconsumer" || nameOf(args) == "xgroup") && (event != "xtrim" || !slices.Contains(args, "~")) {
			events = append(events, message.Items[2].Text+" "+event)
		}
	}
	s.check(err, "hearing events")
	if nameOf(args) == s.ear.awaited {
		s.ear.awaited, s.ear.events = "", events
	}
}

// compareWithEvents is compare, and compares the events too if the sides listen.
func (e *episode) compareWithEvents(args ...string) (client.Value, error) {
	ours, theirs := e.ours.ear, e.oracle.ear
	if ours == nil {
		return e.compare(args...)
	}
	ours.awaited, theirs.awaited = nameOf(args), nameOf(args)
	reply, err := e.compare(args...)
	if err == nil && ours.awaited == "" && theirs.awaited == "" && !slices.Equal(ours.events, theirs.events) {
		err = fmt.Errorf("the keyspace events differ\nours:   %q\ntheirs: %q", ours.events, theirs.events)
	}
	return reply, err
}
