package migrate

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"holdfast/server/client"
)

const (
	// draftMark follows the key's name, so that an ACL pattern such as app:* covers the draft too.
	draftMark = ":holdfast-draft:"
	// draftTTLMs runs from the last write, and clears up after a copy that was killed.
	draftTTLMs = "600000"
	// longestTTLMs, over a hundred million years, can be added to any clock.
	longestTTLMs = math.MaxInt64 / 2

	abandonLimit = 3 * time.Second
)

var errDraftLost = errors.New("its draft at the target expired or was removed")

// A piece is writes to the draft of a key.
type piece struct {
	key    *key
	writes []command
}

// extend writes pieces, in transactions of about batchBytes.
func (w *worker) extend(ctx context.Context, pieces ...piece) error {
	var part []piece
	room := batchBytes
	for _, p := range pieces {
		for rest := p.writes; len(rest) > 0; {
			n := 0
			for ; n < len(rest) && room > 0; n++ {
				room -= sizeOf(rest[n])
			}
			part, rest = append(part, piece{p.key, rest[:n]}), rest[n:]
			if room <= 0 {
				if err := w.extendAtOnce(ctx, part); err != nil {
					return err
				}
				part, room = nil, batchBytes
			}
		}
	}
	return w.extendAtOnce(ctx, part)
}

func sizeOf(c command) (bytes int) {
	const framingBytes = 8
	for _, arg := range c {
		bytes += len(arg) + framingBytes
	}
	return bytes
}

func (w *worker) extendAtOnce(ctx context.Context, pieces []piece) error {
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.key.err != nil })
	steps, begun := make([]*step, len(pieces)), make([]bool, len(pieces))
	for i, p := range pieces {
		var check []command
		if begun[i], p.key.drafted = p.key.drafted, true; begun[i] {
			check = []command{{"EXISTS", p.key.draft}}
		}
		steps[i] = &step{commands: slices.Concat(check, p.writes, []command{{"PEXPIRE", p.key.draft, draftTTLMs}})}
	}
	if err := w.target.transact(ctx, steps...); err != nil {
		return err
	}
	for i, p := range pieces {
		if p.key.err = steps[i].refused; p.key.err == nil && begun[i] && steps[i].replies[0].Int == 0 {
			p.key.err = errDraftLost
		}
	}
	return nil
}

// publish gives the keys that are whole their names and TTLs, and leaves no draft.
func (w *worker) publish(ctx context.Context, keys ...*key) error {
	whole, steps := make([]*key, 0, len(keys)), make([]*step, 0, len(keys))
	for _, k := range keys {
		if k.err != nil {
			continue
		}
		if leftMs := k.leftMs(); leftMs == 0 {
			k.err = errVanished
		} else {
			whole, steps = append(whole, k), append(steps, &step{commands: k.publication(leftMs, w.Overwrite)})
		}
	}
	if err := w.target.transact(ctx, steps...); err != nil {
		return err
	}
	for i, k := range whole {
		switch s := steps[i]; {
		case hasChanged(s.refused) && k.leftMs() == 0: // between PEXPIRE and RENAME
			k.err = errVanished
		case hasChanged(s.refused):
			k.err = errDraftLost
		case s.refused != nil:
			k.err = s.refused
		case k.text != nil && s.replies[0].IsNull(), k.text == nil && s.replies[1].Kind == client.KindInt && s.replies[1].Int == 0:
			k.err = errExists
		default:
			k.drafted = false
		}
		k.text = nil
	}
	return discard(ctx, w.target, keys)
}

// leftMs returns what is left of the TTL, or -1 if there is none.
func (k *key) leftMs() int64 {
	if k.ttlMs < 0 {
		return -1
	}
	return min(max(k.ttlMs-time.Since(k.readAt).Milliseconds(), 0), longestTTLMs)
}

func (k *key) publication(leftMs int64, overwrite bool) []command {
	if k.text != nil {
		set := append(make(command, 0, 6), "SET", k.name, *k.text) // with room for the options
		if leftMs > 0 {
			set = append(set, "PX", decimal(leftMs))
		}
		if !overwrite {
			set = append(set, "NX")
		}
		return []command{set}
	}
	expiry := command{"PERSIST", k.draft}
	if leftMs > 0 {
		expiry = command{"PEXPIRE", k.draft, decimal(leftMs)}
	}
	if overwrite {
		return []command{expiry, {"RENAME", k.draft, k.name}}
	}
	// A draft that has lost its own TTL must not outlast the transaction.
	return []command{expiry, {"RENAMENX", k.draft, k.name}, {"UNLINK", k.draft}}
}

// discard removes the drafts that are left. It needs no transaction, which a full Redis would refuse.
func discard(ctx context.Context, target *link, keys []*key) error {
	var drafts []*key
	var commands []command
	for _, k := range keys {
		if k.drafted {
			drafts, commands = append(drafts, k), append(commands, command{"UNLINK", k.draft})
		}
	}
	if len(drafts) == 0 {
		return nil
	}
	replies, err := target.ask(ctx, commands...)
	for i, reply := range replies {
		// One that stays expires, and must not be built upon.
		k := drafts[i]
		if k.drafted = reply.Kind == client.KindError; k.drafted && errors.Is(k.err, errChanged) {
			k.err = refusal{target.name, "UNLINK", client.Error(reply.Text)}
		}
	}
	return err
}

// abandon tries to spare the target the wait until drafts expire.
func (w *worker) abandon(ctx context.Context, db int, keys []*key) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abandonLimit)
	defer cancel()
	target, err := connect(ctx, w.Target, abandonLimit)
	if err != nil {
		return
	}
	defer target.close()
	if target.use(ctx, db) == nil {
		_ = discard(ctx, target, keys)
	}
}
