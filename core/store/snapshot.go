package store

import (
	"iter"

	"holdfast/core/random"
	"holdfast/core/record"
	"holdfast/core/tree"
	"holdfast/core/value"
)

// A snapshot is one stream (see package record): the time, the source of
// chance and the latest version; for each database, its keys; the waiters; the
// locks; the sequences; the requests; the scripts; the users; the subscriptions and the classes of events
// that they get; the memory budget; what WATCH needs to know of deletions and swaps; and
// the elements that were last put back into lists, if any.
// A key is its name, its kind, its version, its deadline and its value.

// Frozen is the store as it once was. It may be used beside anything.
type Frozen struct{ contents contents }

// Freeze returns the present contents, in O(1).
func (s *Store) Freeze() *Frozen {
	s.epoch++
	return &Frozen{s.contents}
}

// Records yields the snapshot in pieces of at most 64 KiB, none empty, reusing
// one buffer. They depend on the contents alone, not on how those are laid out.
func (f *Frozen) Records() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		out, c := record.NewWriter(yield), &f.contents
		out.Int(c.now.ElapsedUs)
		out.Int(c.now.WallOffsetUs)
		out.Uint(uint64(c.chance))
		out.Uint(c.version)
		for i := range c.dbs {
			out.Count(c.dbs[i].keys.Len())
			for keys := range c.dbs[i].keys.Leaves() {
				if encodeKeys(out, keys); out.Stopped() {
					return
				}
			}
		}
		c.waiters.Encode(out)
		c.locks.Encode(out)
		c.sequences.Encode(out)
		c.requests.Encode(out)
		c.scripts.Encode(out)
		c.encodeUsers(out)
		c.topics.Encode(out)
		out.Uint(uint64(c.notifying))
		c.budget.encode(out)
		c.deleted.Encode(out)
		for _, version := range c.swappedAt {
			out.Uint(version)
		}
		c.absences.encode(out)
		out.Close()
	}
}

func encodeKeys(out *record.Writer, keys []key) {
	for i := range keys {
		tree.Touch(keys[i].data) // all at once, rather than wait for each in turn
	}
	for i := range keys {
		keys[i].encode(out)
	}
}

func (k *key) encode(out *record.Writer) {
	out.String(k.Name())
	out.Uint(uint64(k.kind()))
	out.Uint(k.version())
	if k.deadline == Never {
		out.Uint(0)
	} else {
		out.Uint(uint64(k.deadline) + 1)
	}
	if k.value == nil {
		out.String(k.data[k.nameLen():])
	} else {
		k.value.Encode(out)
	}
}

// Restore builds a store from what Records yielded. Keys and elements come in
// their trees' order, so the trees are dense.
func Restore(records iter.Seq[[]byte]) (*Store, error) {
	next, stop := iter.Pull(records)
	defer stop()
	in, s := record.NewReader(next), new(Store)
	s.now = Moment{in.Int(), in.Int()}
	s.chance, s.version = random.Source(in.Uint()), in.Uint()
	in.Require(s.now.ElapsedUs >= 0 && s.version <= maxVersion)

	keys := keyDecoder{Decoder: value.Decoder{In: in}}
	for i := range s.dbs {
		var builder tree.Builder[key]
		in.Each(func() {
			if k := keys.next(s.version); in.Sound() && in.Require(builder.Add(tree.Hash(k.Name()), k)) {
				s.dbs[i].account(s.epoch, &k, Never)
			}
		})
		s.dbs[i].keys = builder.Tree()
	}
	s.waiters.Decode(s.epoch, in)
	s.locks.Decode(s.epoch, in)
	s.sequences.Decode(s.epoch, in)
	s.requests.Decode(s.epoch, in)
	s.scripts.Decode(s.epoch, in)
	s.decodeUsers(in)
	s.topics.Decode(s.epoch, in)
	notifying := in.Uint()
	in.Require(notifying <= allEventClasses)
	s.notifying = EventClass(notifying)
	s.budget.decode(in)
	s.deleted.Decode(in)
	for db := range s.swappedAt {
		s.swappedAt[db] = in.Uint()
	}
	s.absences.decode(in)
	if err := in.End(); err != nil {
		return nil, err
	}
	return s, nil
}

type keyDecoder struct {
	value.Decoder
	name []byte // scratch
}

func (d *keyDecoder) next(latestVersion uint64) (k key) {
	in := d.In
	name, kind, version := in.Borrow(&d.name), in.Uint(), in.Uint()
	deadline := Never
	if encoded := in.Uint(); encoded != 0 {
		in.Require(encoded <= uint64(Never))
		deadline = Deadline(encoded - 1)
	}
	in.Require(version <= latestVersion && uint64(value.Kind(kind)) == kind)
	if value.Kind(kind) != value.KindString {
		k = valueKey(name, d.Collection(value.Kind(kind)), deadline)
	} else if short, long := d.Text(); long == nil {
		k = stringKey(name, short, deadline)
	} else {
		k = valueKey(name, long, deadline)
	}
	k.setVersion(version)
	return k
}
