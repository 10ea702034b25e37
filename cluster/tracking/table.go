// Package tracking is a node's record of which clients cache which keys.
//
// The leader answers reads, while changes come from the node's own replica,
// which may be behind that answer or ahead of it. The store's version orders
// the two. A change spares the reads that came after it, and a read is checked
// against the changes that overtook it. Where the table is unsure it
// invalidates, which costs a client one more read and never leaves it stale.
package tracking

import (
	"cmp"
	"slices"
	"sync"

	"holdfast/cluster/api"
)

const (
	// defaultMaxBytes is room for about a million keys of one reader each.
	defaultMaxBytes = 128 << 20
	// These are accounted beyond the key's name.
	keyBytes    = 80
	readerBytes = 24
)

// A Table holds the clients of one node. The zero value is empty, and it takes no
// memory while it has no client.
type Table struct {
	// MaxBytes bounds the remembered keys; zero means 128 MiB. Past it, keys drawn
	// at random are invalidated and forgotten.
	MaxBytes int

	mu       sync.Mutex
	clients  map[uint64]*Client
	keys     map[string][]reader // each sorted by client, and not empty
	items    int                 // readers in keys
	bytes    int
	prefixes prefixes
	recent   *history
	heard    uint64    // the version of the last change
	behind   []catchUp // by version
}

// A reader is a client that holds a key as it was at some versions. One that has
// left stays until its key changes or gains readers, so that leaving is quick.
type reader struct{ client, oldest, latest uint64 }

// Changed says that a key has changed, by a client's command or, if by is 0,
// otherwise. Versions rise.
func (t *Table) Changed(key string, version, by uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.clients) == 0 {
		return
	}
	t.recent.add(key, version, by)
	t.invalidate(key, version, by)
	for c := range t.prefixes.matching(key) {
		c.invalidate(key, by)
	}
	t.reach(version)
}

// AllChanged says that any key may have changed.
func (t *Table) AllChanged(version uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.clients) == 0 {
		return
	}
	t.recent.allChangedAt = version
	t.forgetKeys()
	for _, c := range t.clients {
		c.cache.InvalidateAll()
	}
	t.reach(version)
}

// Stats returns the present counts.
func (t *Table) Stats() api.TrackingStats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return api.TrackingStats{Clients: len(t.clients), Keys: len(t.keys), Items: t.items, Prefixes: len(t.prefixes.clients)}
}

func (t *Table) forgetKeys() { t.keys, t.items, t.bytes = nil, 0, 0 }

// invalidate tells and forgets those who read a key before that version.
func (t *Table) invalidate(key string, version, by uint64) {
	readers, found := t.keys[key]
	if !found {
		return
	}
	t.setReaders(key, len(readers), slices.DeleteFunc(readers, func(r reader) bool {
		c := t.clients[r.client]
		if c == nil || r.oldest >= version {
			return c == nil
		}
		// A client that is not told keeps what it has read since its own change.
		return c.invalidate(key, by) || r.latest < version
	}))
}

// remember adds to the earlier reads, since a client may cache every reply.
func (t *Table) remember(key []byte, r reader) {
	readers := t.keys[string(key)]
	before := len(readers)
	find := func() (int, bool) {
		return slices.BinarySearchFunc(readers, r, func(a, b reader) int { return cmp.Compare(a.client, b.client) })
	}
	at, found := find()
	if found {
		readers[at] = reader{r.client, min(readers[at].oldest, r.oldest), max(readers[at].latest, r.latest)}
		return
	}
	if len(readers) == cap(readers) {
		readers = slices.DeleteFunc(readers, func(r reader) bool { return t.clients[r.client] == nil })
		at, _ = find()
	}
	t.setReaders(string(key), before, slices.Insert(readers, at, r))
	t.makeRoom()
}

// setReaders keeps the books for a key that had so many readers before.
func (t *Table) setReaders(key string, before int, readers []reader) {
	size := func(readers int) int { return min(readers, 1)*(keyBytes+len(key)) + readers*readerBytes }
	t.items += len(readers) - before
	t.bytes += size(len(readers)) - size(before)
	switch {
	case len(readers) == 0:
		delete(t.keys, key)
	case t.keys == nil:
		t.keys = map[string][]reader{key: readers}
	case cap(readers) > 4*len(readers):
		t.keys[key] = slices.Clone(readers)
	default:
		t.keys[key] = readers
	}
}

func (t *Table) makeRoom() {
	const afterEveryRead = ^uint64(0)

	for t.bytes > cmp.Or(t.MaxBytes, defaultMaxBytes) {
		for key := range t.keys { // starts at a random one
			t.invalidate(key, afterEveryRead, 0)
			break
		}
	}
}
