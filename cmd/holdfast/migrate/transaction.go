package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdfast/server/client"
)

// A step is the commands of a transaction that concern one key.
type step struct {
	commands   []command
	watch      command // for readWatched, unless the key is watched already
	replyBytes int64   // an upper estimate, if the replies may be large

	replies []client.Value // one for each, unless refused
	refused error
}

// transact runs steps in one transaction. A step that the server will not
// queue does not keep the others from running.
func (l *link) transact(ctx context.Context, steps ...*step) error {
	if len(steps) == 0 {
		return nil
	}
	commands := append(make([]command, 0, 2*len(steps)+2), command{"MULTI"})
	var costBytes int64
	for _, s := range steps {
		commands, costBytes = append(commands, s.commands...), costBytes+s.costBytes()
	}
	replies, err := l.askCosting(ctx, costBytes, append(commands, command{"EXEC"}))
	if cut, ok := errors.AsType[cutOffError](err); ok && 0 < cut.at && cut.at < len(commands) {
		return l.transactWithout(ctx, cut, steps)
	}
	if err != nil {
		return err
	}
	if replies[0].Kind == client.KindError {
		return fmt.Errorf("%s refused MULTI: %s", l.name, replies[0].Text)
	}
	queued, outcome := replies[1:], replies[len(commands)]
	results := outcome.Items
	accepted := make([]*step, 0, len(steps))
	for _, s := range steps {
		n := len(s.commands)
		if s.refused, queued = l.firstRefusal(s.commands, queued[:n]), queued[n:]; s.refused != nil {
			continue
		}
		accepted = append(accepted, s)
		switch {
		case outcome.Kind == client.KindError:
			reason := strings.TrimPrefix(outcome.Text, "EXECABORT Transaction discarded because of: ")
			s.refused = refusal{l.name, "EXEC", client.Error(reason)}
		case outcome.IsNull():
			s.refused = errChanged
		case len(results) < n:
			return fmt.Errorf("%s: EXEC gave too few replies", l.name)
		default:
			s.replies, results = results[:n], results[n:]
			s.refused = l.firstRefusal(s.commands, s.replies)
		}
	}
	if len(accepted) < len(steps) && client.Error(outcome.Text).Code() == "EXECABORT" {
		return l.transact(ctx, accepted...) // none of them has run
	}
	return nil
}

// transactWithout refuses the step at which a transaction was cut off, before its EXEC, and runs the others.
func (l *link) transactWithout(ctx context.Context, cut cutOffError, steps []*step) error {
	sent := 0
	culprit := slices.IndexFunc(steps, func(s *step) bool {
		sent += len(s.commands)
		return sent >= cut.at // MULTI came first
	})
	steps[culprit].refused = cut.refusal
	if err := l.reconnect(ctx); err != nil {
		return err
	}
	return l.transact(ctx, slices.Concat(steps[:culprit], steps[culprit+1:])...)
}

// readWatched runs steps that only read, each under WATCH and outside a transaction.
// An empty transaction then tells whether the key has changed. That works on a
// full Redis, which answers reads but refuses to queue them.
func (l *link) readWatched(ctx context.Context, steps ...*step) error {
	if len(steps) == 0 {
		return nil
	}
	var commands []command
	var costBytes int64
	for _, s := range steps {
		if s.watch != nil {
			commands = append(commands, s.watch)
		}
		commands = append(append(commands, s.commands...), command{"MULTI"}, command{"EXEC"})
		costBytes += s.replyBytes
	}
	replies, err := l.askCosting(ctx, costBytes, commands)
	if err != nil {
		return err
	}
	for _, s := range steps {
		n := len(s.commands) + 2
		if s.watch != nil {
			n++
		}
		s.replies, s.refused = replies[n-2-len(s.commands):n-2], l.firstRefusal(commands[:n], replies[:n])
		if replies[n-1].IsNull() {
			s.replies, s.refused = nil, errChanged
		}
		commands, replies = commands[n:], replies[n:]
	}
	return nil
}
