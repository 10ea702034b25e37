package migrate

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"holdfast/server/client"
)

var (
	errNameOfKey    = errors.New("a key has the same name, and Redis has room for only one of them")
	errCounterAhead = errors.New("the target has a higher counter of that name, and lowering it would repeat IDs")
	errNotExporting = errors.New("a backup moves sequences from one Holdfast to another")
)

// copyCoordination deals with what a Holdfast holds besides keys. It comes last,
// so that the counters are as recent as can be.
func (r *run) copyCoordination(ctx context.Context, routes []Route) error {
	w, err := r.newWorker(ctx)
	if err != nil {
		return err
	}
	defer w.close()
	for _, route := range routes {
		if err := w.source.use(ctx, route.From); err != nil {
			return err
		}
		names, err := w.source.all(ctx, command{"SEQ.LIST"}, command{"LOCK.LIST"})
		if err != nil {
			return err
		}
		for part := range slices.Chunk(texts(names[0]), batchKeys) {
			if err := w.copySequences(ctx, batch{route, part}); err != nil {
				return err
			}
		}
		for _, lock := range texts(names[1]) {
			r.note("Lock %s of database %d is held, and stays behind.", client.Quote(lock), route.From)
		}
	}
	return nil
}

func (w *worker) copySequences(ctx context.Context, b batch) error {
	var reads, lookups []command
	for _, name := range b.names {
		reads = append(reads, command{"SEQ.INFO", name}, command{"EXISTS", name})
		lookups = append(lookups, command{"GET", name})
	}
	found, err := w.source.all(ctx, reads...)
	if err != nil {
		return err
	}
	noDatabase := w.target.use(ctx, b.To)
	if noDatabase != nil && !isRefusal(noDatabase) {
		return noDatabase
	}
	present, err := w.target.ask(ctx, lookups...)
	if err != nil {
		return err
	}
	counters := make([]*key, len(b.names))
	for i, name := range b.names {
		last := lastID(found[2*i].Map())
		k := &key{name: name, text: new(decimal(last)), ttlMs: -1, err: noDatabase}
		switch other, err := strconv.ParseInt(present[i].Text, 10, 64); {
		case found[2*i].IsNull():
			k.err = errVanished
		case !w.Counters:
			k.err = errNotExporting
		case found[2*i+1].Int == 1:
			k.err = errNameOfKey
		case k.err == nil && err == nil && other > last:
			k.err = errCounterAhead
		}
		counters[i] = k
	}
	if err := w.publish(ctx, counters...); err != nil {
		return err
	}
	for i, k := range counters {
		if k.err == nil {
			w.record(func(t *Tally) { t.Sequences++ })
			w.noteSettings(k.name, b.From, found[2*i].Map())
		} else if !errors.Is(k.err, errVanished) {
			w.omit("sequence", k.name, b.From, k.err)
		}
	}
	return nil
}

// lastID returns the value from which INCR gives only IDs that the sequence has not.
func lastID(sequence map[string]client.Value) int64 {
	if last := sequence["last"]; !last.IsNull() {
		return number(last)
	}
	return max(number(sequence["start"]), math.MinInt64+1) - 1
}

// number reads an ID, which a timed sequence gives as text.
func number(v client.Value) int64 { return v.Int + integer(v.Text) }

// noteSettings tells what a counter does not keep.
func (r *run) noteSettings(name string, db int, sequence map[string]client.Value) {
	if sequence["type"].Text == "time" {
		r.note("Sequence %s of database %d follows the clock; its counter does not.", client.Quote(name), db)
	}
	if step := number(sequence["step"]); step != 1 {
		r.note("Sequence %s of database %d has STEP %d; use INCRBY on its counter.", client.Quote(name), db, step)
	}
	if highest := number(sequence["max"]); highest != math.MaxInt64 {
		r.note("Sequence %s of database %d has MAX %d; its counter does not stop there.", client.Quote(name), db, highest)
	}
}
