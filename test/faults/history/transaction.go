package history

import (
	"slices"

	"holdfast/server/client"
)

// Transact runs commands between MULTI and EXEC. It records them as one Op, whose
// arguments are MULTI and then all of theirs, and whose reply is that of EXEC.
// It waits for MULTI to be accepted, so that no command can run outside it.
func (c *Client) Transact(commands ...[]string) Op {
	op := c.exchange([]string{"MULTI"})[0]
	op.Args = append(op.Args, slices.Concat(commands...)...)
	if op.Reply.Kind == client.KindError {
		c.Close()
		if op.Outcome == Unknown {
			op.Outcome = Failed // nothing else was sent
		}
	} else {
		parts := c.exchange(slices.Concat(commands, [][]string{{"EXEC"}})...)
		exec := parts[len(parts)-1]
		op.Return, op.Outcome, op.Reply = exec.Return, exec.Outcome, exec.Reply
		if slices.ContainsFunc(parts, func(part Op) bool { return part.Outcome == Failed }) {
			op.Outcome = Failed // one that is not queued dooms them all
		}
	}
	c.record(op)
	return op
}
