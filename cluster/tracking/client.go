package tracking

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"holdfast/cluster/api"
	"holdfast/core/receipt"
)

// catchUpLimit is how long a reply waits for a replica that lags.
const catchUpLimit = 500 * time.Millisecond

// A Client is one cache in a Table. Its fields are under the table's lock.
type Client struct {
	table   *Table
	id      uint64
	cache   api.Cache
	options api.TrackingOptions
}

// Add starts to tell a cache of changes. No id is 0, or is used twice.
func (t *Table) Add(id uint64, cache api.Cache, options api.TrackingOptions) *Client {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.clients) == 0 {
		t.clients, t.recent = map[uint64]*Client{}, new(history)
	}
	c := &Client{table: t, id: id, cache: cache}
	t.clients[id] = c
	c.setOptions(options)
	return c
}

// ID returns what Add was given.
func (c *Client) ID() uint64 { return c.id }

func (c *Client) removed() bool { return c.table.clients[c.id] == nil }

// Remove ends the calls to the cache. It may be repeated, and called beside the other methods.
func (c *Client) Remove() {
	t := c.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.removed() {
		return
	}
	c.setOptions(api.TrackingOptions{})
	if delete(t.clients, c.id); len(t.clients) == 0 {
		t.clients, t.recent, t.prefixes = nil, nil, prefixes{}
		t.forgetKeys()
	}
	c.stopCatchingUp()
}

// SetOptions implements api.Tracker.
func (c *Client) SetOptions(options api.TrackingOptions) {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	if !c.removed() {
		c.setOptions(options)
	}
}

func (c *Client) setOptions(options api.TrackingOptions) {
	for _, prefix := range c.options.Prefixes {
		c.table.prefixes.remove(prefix, c)
	}
	for _, prefix := range options.Prefixes {
		c.table.prefixes.add(prefix, c)
	}
	c.options = options
}

// ignored returns the author whose changes the client does not want to hear of, or 0.
func (c *Client) ignored() uint64 {
	if c.options.NoLoop {
		return c.id
	}
	return 0
}

func (c *Client) wants(key string) bool {
	prefixes := c.options.Prefixes
	return len(prefixes) == 0 || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func (c *Client) invalidate(key string, by uint64) (told bool) {
	if told = by == 0 || by != c.ignored(); told {
		c.cache.Invalidate(key)
	}
	return told
}

// Remember implements api.Tracker. It locks for one key at a time, so that a
// large read does not hold up the replica.
func (c *Client) Remember(r receipt.Receipt) {
	if r.Incomplete {
		c.unlessRemoved(c.cache.InvalidateAll)
		return
	}
	for key, version := range r.Reads() {
		c.unlessRemoved(func() {
			overtaken := c.table.recent.mayHaveChanged(key, version, c.ignored())
			switch {
			case overtaken && c.wants(string(key)):
				c.cache.Invalidate(string(key))
			case len(c.options.Prefixes) == 0:
				c.table.remember(key, reader{c.id, version, version})
			}
		})
	}
}

func (c *Client) unlessRemoved(do func()) {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	if !c.removed() {
		do()
	}
}

// A catchUp is a client's wait for the replica to reach a version.
type catchUp struct {
	client  *Client
	version uint64
	done    chan struct{}
}

// CatchUp implements api.Tracker. If the replica lags too far, it empties the cache instead.
func (c *Client) CatchUp(r receipt.Receipt) {
	if r.ChangedAt == 0 {
		return
	}
	var done chan struct{}
	c.unlessRemoved(func() {
		if t := c.table; t.heard < r.ChangedAt {
			done = make(chan struct{})
			at, _ := slices.BinarySearchFunc(t.behind, r.ChangedAt, func(w catchUp, v uint64) int { return cmp.Compare(w.version, v) })
			t.behind = slices.Insert(t.behind, at, catchUp{c, r.ChangedAt, done})
		}
	})
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-time.After(catchUpLimit):
		c.unlessRemoved(func() {
			c.cache.InvalidateAll()
			c.stopCatchingUp()
		})
	}
}

func (c *Client) stopCatchingUp() {
	t := c.table
	if at := slices.IndexFunc(t.behind, func(w catchUp) bool { return w.client == c }); at >= 0 {
		close(t.behind[at].done)
		t.behind = slices.Delete(t.behind, at, at+1)
	}
}

// reach ends the waits for this version and earlier ones.
func (t *Table) reach(version uint64) {
	for t.heard = version; len(t.behind) > 0 && t.behind[0].version <= version; t.behind = t.behind[1:] {
		close(t.behind[0].done)
		t.behind[0] = catchUp{}
	}
}
