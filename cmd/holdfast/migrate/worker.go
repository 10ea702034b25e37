package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"holdfast/server/client"
)

const (
	pieceBytes    = 1 << 20  // a larger key is read in pieces of about this size
	minPieceBytes = 16 << 10 // where the source is short of room
	pieceElements = 4096
	batchBytes    = 2 << 20 // of the small keys that travel together

	// A key that has changed under so many attempts is read in one go, which
	// holds up the source, provided that it is within these bounds.
	attemptsInPieces = 2
	wholeBytes       = 64 << 20
	wholeElements    = 1 << 20
)

var (
	errVanished = errors.New("the key is gone")
	errExists   = errors.New("the target has a key of that name; --overwrite replaces it")
)

// A key is one on its way. Once err is set, nothing more is done for it.
type key struct {
	name     string
	kind     *kind
	bytes    int64 // the source's estimate
	maxBytes int64 // an upper bound, if the source can evict
	read     *step // of the whole key, from the probe until it is sent

	ttlMs  int64 // negative for none
	readAt time.Time

	text    *string // a string's whole value, which needs no draft
	draft   string  // the name under which it is built
	drafted bool    // the target may have the draft
	err     error
}

// A worker copies batches, over connections of its own.
type worker struct {
	*run
	source, target *link
	draftSuffix    string
}

func (w *worker) close() {
	w.source.close()
	w.target.close()
}

func (w *worker) work(ctx context.Context, batches <-chan batch) error {
	for b := range batches {
		if err := w.copyBatch(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) copyBatch(ctx context.Context, b batch) (err error) {
	keys := make([]*key, len(b.names))
	for i, name := range b.names {
		keys[i] = &key{name: name, draft: name + w.draftSuffix}
	}
	if err := w.source.use(ctx, b.From); err != nil {
		return err
	}
	switch err = w.target.use(ctx, b.To); {
	case isRefusal(err):
		for _, k := range keys {
			k.err = err
		}
	case err != nil:
		return err
	default:
		if err := w.copyKeys(ctx, keys); err != nil {
			w.abandon(ctx, b.To, keys)
			return err
		}
	}
	var full error // stops the job, since the keys that follow would fare no better
	for _, k := range keys {
		switch {
		case k.err == nil:
			w.record(func(t *Tally) { t.Keys++ })
		case errors.Is(k.err, errVanished):
			w.record(func(t *Tally) { t.Vanished++ })
		case !isOOM(k.err):
			w.omit("key", k.name, b.From, k.err)
		case full == nil:
			full = fmt.Errorf("no room for %s (%w): raise its maxmemory", describe("key", k.name, b.From), k.err)
		}
	}
	w.record(func(*Tally) { w.Observer.Advance(len(keys)) })
	return full
}

// copyKeys returns an error only if the whole job must stop. So do the methods below.
func (w *worker) copyKeys(ctx context.Context, keys []*key) error {
	if err := w.probe(ctx, keys...); err != nil {
		return err
	}
	groups, alone := w.group(keys)
	for _, group := range groups {
		if err := w.copyWhole(ctx, group...); err != nil {
			return err
		}
		for _, k := range group {
			if errors.Is(k.err, errChanged) {
				alone = append(alone, k)
			}
		}
	}
	for _, k := range alone {
		if err := w.copyAlone(ctx, k); err != nil {
			return err
		}
	}
	return nil
}

// group parts keys into those that travel together and those that go alone.
func (w *worker) group(keys []*key) (groups [][]*key, alone []*key) {
	budget := w.budgetBytes()
	var bytes, cost int64 // of the last group
	for _, k := range keys {
		if k.err != nil {
			continue
		}
		keyCost := k.read.costBytes()
		if k.bytes > pieceBytes || keyCost > budget {
			alone = append(alone, k)
			continue
		}
		if groups == nil || bytes >= batchBytes || cost+keyCost > budget {
			groups, bytes, cost = append(groups, nil), 0, 0
		}
		last := len(groups) - 1
		groups[last], bytes, cost = append(groups[last], k), bytes+k.bytes, cost+keyCost
	}
	return groups, alone
}

// budgetBytes returns what a read should cost the source at most. It is half of
// the room, so that the read is not refused if the room has shrunk by its turn.
func (w *worker) budgetBytes() int64 { return w.source.guard.usage().roomBytes / 2 }

// probe finds the kind and size of keys.
func (w *worker) probe(ctx context.Context, keys ...*key) error {
	memory := w.source.guard.usage()
	sizing := func(name string) command {
		if memory.roomBytes == unlimited {
			return command{"MEMORY", "USAGE", name}
		}
		return command{"MEMORY", "USAGE", name, "SAMPLES", "0"} // a sample may miss the large elements
	}
	commands := make([]command, 0, 2*len(keys))
	for _, k := range keys {
		commands = append(commands, command{"TYPE", k.name}, sizing(k.name))
	}
	replies, err := w.source.ask(ctx, commands...)
	if err != nil {
		return err
	}
	for i, k := range keys {
		typeName, size := replies[2*i], replies[2*i+1]
		k.kind, k.bytes, k.maxBytes, k.err = kinds[typeName.Text], size.Int, size.Int, nil
		switch {
		case typeName.Kind == client.KindError:
			k.err = refusal{w.source.name, "TYPE", client.Error(typeName.Text)}
		case typeName.Text == "none":
			k.err = errVanished
		case k.kind == nil:
			k.err = fmt.Errorf("Holdfast has no type %s", client.Quote(typeName.Text))
		case size.Kind == client.KindError: // some providers turn the command off
			k.bytes, k.maxBytes = pieceBytes+1, memory.usedBytes
		}
		if k.err == nil {
			k.read = &step{commands: append([]command{{"PTTL", k.name}}, k.kind.readWhole(k.name)...), replyBytes: k.wholeReplyBytes()}
		}
	}
	return nil
}

// copyWhole reads each key in one command.
func (w *worker) copyWhole(ctx context.Context, keys ...*key) error {
	reads, err := w.readWhole(ctx, keys)
	if err != nil {
		return err
	}
	pieces := make([]piece, 0, len(keys))
	for i, k := range keys {
		if k.takeTTL(reads[i]); k.err == nil {
			pieces = append(pieces, piece{k, k.kind.rebuild(k, reads[i].replies[1:])})
		}
	}
	if err := w.extend(ctx, pieces...); err != nil {
		return err
	}
	return w.publish(ctx, keys...)
}

// readWhole reads keys in one transaction, or under WATCH if the source is too full for that.
func (w *worker) readWhole(ctx context.Context, keys []*key) ([]*step, error) {
	reads := make([]*step, len(keys))
	for i, k := range keys {
		reads[i], k.read = k.read, nil // the key outlives the replies
	}
	if err := w.source.transact(ctx, reads...); err != nil {
		return nil, err
	}
	var again []*step
	for i, read := range reads {
		if isOOM(read.refused) {
			read.watch = command{"WATCH", keys[i].name}
			again = append(again, read)
		}
	}
	return reads, w.source.readWatched(ctx, again...)
}

// takeTTL takes the outcome of a key's last read, which begins with PTTL. A TTL
// is carried over as a duration, so the servers' clocks need not agree.
func (k *key) takeTTL(read *step) {
	const noKey = -2
	switch {
	case len(read.replies) > 0 && read.replies[0].Int == noKey:
		k.err = errVanished
	case read.refused != nil:
		k.fail(read.refused)
	default:
		k.ttlMs, k.readAt = read.replies[0].Int, time.Now()
	}
}

// fail takes an error of reading.
func (k *key) fail(err error) {
	if k.err = err; hasChanged(err) {
		k.err = errChanged
	}
}

// copyAlone copies a key that is large or changing.
func (w *worker) copyAlone(ctx context.Context, k *key) error {
	if !w.Overwrite { // spares the work; publish decides
		replies, err := w.target.ask(ctx, command{"EXISTS", k.name})
		if err != nil || replies[0].Int == 1 {
			k.err = errExists
			return err
		}
	}
	for attempt := range attemptsInPieces + 1 {
		if err := w.attempt(ctx, k, attempt == attemptsInPieces); err != nil || !errors.Is(k.err, errChanged) {
			return err
		}
	}
	return nil
}

func (w *worker) attempt(ctx context.Context, k *key, last bool) error {
	if err := w.probe(ctx, k); err != nil || k.err != nil {
		return err
	}
	fits := k.read.costBytes() <= w.budgetBytes()
	if fits && k.bytes <= pieceBytes {
		return w.copyWhole(ctx, k)
	}
	replies, err := w.source.all(ctx, command{"WATCH", k.name}, command{k.kind.length, k.name})
	if err == nil {
		length := replies[1].Int
		if last && fits && k.bytes <= wholeBytes && (length <= wholeElements || !k.kind.hasElements) {
			if _, err := w.source.do(ctx, "UNWATCH"); err != nil {
				return err
			}
			return w.copyWhole(ctx, k)
		}
		err = k.kind.readPieces(ctx, reader{w, k, length, k.pieceBytesWithin(w.budgetBytes() / 2)})
	}
	if err != nil && !isRefusal(err) && !hasChanged(err) && k.err == nil {
		return err
	}
	check := step{commands: []command{{"PTTL", k.name}}}
	if err := w.source.readWatched(ctx, &check); err != nil {
		return err
	}
	if err != nil && k.err == nil {
		k.fail(err)
	} else if err == nil {
		k.takeTTL(&check)
	}
	return w.publish(ctx, k)
}
