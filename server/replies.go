package server

import (
	"holdfast/core/reply"
	"holdfast/core/wire"
)

// field writes one entry of a map.
func (c *conn) field(name, value string) {
	c.local.BulkString(name)
	c.local.BulkString(value)
}

func (c *conn) intField(name string, value int64) {
	c.local.BulkString(name)
	c.local.Int(value)
}

// textOrNull writes text, or null if it is empty.
func (c *conn) textOrNull(text string) {
	if text == "" {
		c.local.Null()
	} else {
		c.local.BulkString(text)
	}
}

func (c *conn) list(items []string) {
	c.local.Array(len(items))
	for _, item := range items {
		c.local.BulkString(item)
	}
}

// flagsField writes the entry "flags" of a map.
func (c *conn) flagsField(flags []string) {
	c.local.BulkString("flags")
	c.local.Set(len(flags))
	for _, flag := range flags {
		c.local.BulkString(flag)
	}
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// isError reports whether the first of the replies is an error.
func isError(replies []byte) bool { return len(replies) > 0 && reply.Kind(replies[0]) == reply.Error }

// nextReply takes one whole reply.
func nextReply(r *wire.Reader) []byte {
	all := r.Rest()
	for owed := 1; owed > 0 && r.Err() == nil; owed-- {
		owed += reply.Next(r).Children()
	}
	return all[:len(all)-len(r.Rest())]
}
