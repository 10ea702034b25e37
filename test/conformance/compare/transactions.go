package compare

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"holdfast/core"
	"holdfast/core/command"
	"holdfast/server/client"
)

const (
	// wrappedPercent of the commands are each sent in a transaction of their own,
	// where their tolerances still apply.
	wrappedPercent = 10
	// After groupedPercent of them comes a transaction of several that need none.
	groupedPercent = 3
	maxGrouped     = 5
)

// compareWrapped is compare, with every command between MULTI and EXEC.
func (e *episode) compareWrapped(args ...string) (client.Value, error) {
	e.ours.wrapped, e.oracle.wrapped = true, true
	defer func() { e.ours.wrapped, e.oracle.wrapped = false, false }()
	reply, err := e.compare(args...)
	if err != nil {
		err = fmt.Errorf("inside MULTI: %w", err)
	}
	return reply, err
}

// doWrapped returns what a command answers inside a transaction, or why it was
// not queued. One that finds nothing and cannot wait there counts as blocked.
func (s *side) doWrapped(args []string) client.Value {
	s.exchange("MULTI")
	queued, replies := s.exchange(args...), s.exchange("EXEC")
	if len(replies.Items) != 1 {
		return queued
	}
	if info := core.Lookup([]byte(args[0])); replies.Items[0].IsNull() && info != nil && info.Flags.Has(command.Blocking) {
		return blocked
	}
	return replies.Items[0]
}

// compareTransaction runs several commands in one. Half of the time it watches
// the first argument of another, which it sends in between. That is never
// LTRIM, which in Redis counts as a change even if it keeps everything.
func (e *episode) compareTransaction(r *rand.Rand) error {
	var script [][]string
	if between := e.drawExact(r); r.IntN(2) == 0 && len(between) > 1 && nameOf(between) != "ltrim" {
		script = [][]string{{"WATCH", between[1]}, between}
	}
	script = append(script, []string{"MULTI"})
	first := len(script)
	for range r.IntN(maxGrouped + 1) {
		script = append(script, e.drawExact(r))
	}
	script = append(script, []string{"EXEC"})

	var shown []string
	var reply client.Value
	for _, args := range script {
		var err error
		shown = append(shown, show(args))
		if reply, err = exactly(e, args); err != nil {
			return fmt.Errorf("db %s> %s\n%w", e.ours.db, strings.Join(shown, "; "), err)
		}
	}
	for i, item := range reply.Items {
		e.ours.noteSelect(script[first+i], item)
		e.oracle.noteSelect(script[first+i], item)
	}
	return nil
}

// drawExact returns a command whose replies must be equal.
func (e *episode) drawExact(r *rand.Rand) []string {
	for {
		if args := e.draw(r); e.tolerances[nameOf(args)] == nil {
			return args
		}
	}
}
