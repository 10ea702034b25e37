package server

import (
	"slices"
	"strings"
	"sync"
	"time"

	"holdfast/core/acl"
)

// Redis's defaults.
const (
	maxDenials          = 128
	defaultDenialsShown = 10
	// Alike denials that come within denialWindow of each other share an entry.
	denialWindow = time.Minute
)

// maxDeniedBytes is how much of a key's or channel's name is kept.
const maxDeniedBytes = 1024

// A denialLog keeps what this node has last refused its clients, for ACL LOG.
type denialLog struct {
	mu      sync.Mutex
	entries []denialEntry // the newest first
	nextID  int64
}

type denialEntry struct {
	denial           acl.Denial
	context          string
	id, count        int64
	created, updated time.Time
	client           string // the latest
}

// logFailedLogin leaves out a name that is no user's, since it may be a password.
func (c *conn) logFailedLogin(name string) {
	if c.server.users.Known().Find(name) == nil {
		name = string(redacted)
	}
	c.logDenial(&acl.Denial{User: name, Reason: "auth", Object: "AUTH"})
}

func (c *conn) logDenial(denial *acl.Denial) {
	c.publish()
	now := time.Now()
	entry := denialEntry{denial: *denial, context: "toplevel", count: 1, created: now, updated: now}
	entry.client = strings.TrimSuffix(string(c.appendProfile(nil)), "\n")
	entry.denial.Object = strings.Clone(entry.denial.Object[:min(len(entry.denial.Object), maxDeniedBytes)])
	if c.tx.open {
		entry.context = "multi"
	}
	c.server.denials.add(entry)
}

func (l *denialLog) add(entry denialEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.entries, func(old denialEntry) bool {
		return old.denial == entry.denial && old.context == entry.context && entry.updated.Sub(old.updated) < denialWindow
	})
	if i >= 0 {
		old := l.entries[i]
		entry.id, entry.count, entry.created = old.id, old.count+1, old.created
		l.entries = slices.Delete(l.entries, i, i+1)
	} else {
		entry.id, l.nextID = l.nextID, l.nextID+1
	}
	l.entries = slices.Insert(l.entries[:min(len(l.entries), maxDenials-1)], 0, entry)
}

func (c *conn) aclLog(args [][]byte) (err error) {
	l, count := &c.server.denials, int64(defaultDenialsShown)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case len(args) > 3:
		return errSubcommandSyntax(args)
	case len(args) == 3 && is(args[2], "reset"):
		l.entries = nil
		c.local.OK()
		return nil
	case len(args) == 3:
		if count, err = parseInt(args[2], errNotInteger); err != nil {
			return err
		}
	}
	entries := l.entries[:min(max(count, 0), int64(len(l.entries)))]
	c.local.Array(len(entries))
	for _, entry := range entries {
		c.local.Map(10)
		c.intField("count", entry.count)
		c.field("reason", string(entry.denial.Reason))
		c.field("context", entry.context)
		c.field("object", entry.denial.Object)
		c.field("username", entry.denial.User)
		c.local.BulkString("age-seconds")
		c.local.Double(time.Since(entry.updated).Round(time.Millisecond).Seconds())
		c.field("client-info", entry.client)
		c.intField("entry-id", entry.id)
		c.intField("timestamp-created", entry.created.UnixMilli())
		c.intField("timestamp-last-updated", entry.updated.UnixMilli())
	}
	return nil
}
