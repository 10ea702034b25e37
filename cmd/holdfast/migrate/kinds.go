package migrate

import (
	"context"
	"slices"

	"holdfast/server/client"
)

// A kind is how to copy one type of key.
type kind struct {
	length      string // the command that counts its elements, or its bytes
	hasElements bool
	expansion   int64 // how many times its memory in Redis a key may take as a reply
	readWhole   func(name string) []command
	rebuild     func(k *key, replies []client.Value) []command // the draft, from the replies to readWhole
	readPieces  func(context.Context, reader) error
}

// kinds has them by the reply of TYPE.
var kinds = map[string]*kind{
	"string": stringKind,
	"stream": streamKind,
	"hash":   collection{add: "HSET", whole: command{"HGETALL"}, scan: "HSCAN", paired: true}.kind("HLEN"),
	"set":    collection{add: "SADD", whole: command{"SMEMBERS"}, scan: "SSCAN"}.kind("SCARD"),
	"list":   collection{add: "RPUSH", whole: command{"LRANGE", "0", "-1"}}.kind("LLEN"),
	"zset":   collection{add: "ZADD", whole: command{"ZRANGE", "0", "-1", "WITHSCORES"}, paired: true, scored: true}.kind("ZCARD"),
}

var stringKind = &kind{
	length:    "STRLEN",
	expansion: 2, // the allocator rounds up
	readWhole: func(name string) []command { return []command{{"GET", name}} },
	rebuild: func(k *key, replies []client.Value) []command {
		k.text = new(replies[0].Text)
		return nil
	},
	readPieces: func(ctx context.Context, r reader) error {
		for from := int64(0); from == 0 || from < r.length; from += r.pieceBytes {
			part, err := r.read(ctx, "GETRANGE", r.key.name, decimal(from), decimal(from+r.pieceBytes-1))
			if err == nil {
				err = r.write(ctx, []command{{"APPEND", r.key.draft, part.Text}})
			}
			if err != nil {
				return err
			}
		}
		return nil
	},
}

// A collection is a type whose elements are read and added as a flat list.
type collection struct {
	add    string
	whole  command // without the key
	scan   string  // reads a piece; if empty, whole does with other indexes
	paired bool    // an element is two arguments
	scored bool
}

func (c collection) kind(length string) *kind {
	k := &kind{
		length:      length,
		hasElements: true,
		expansion:   8, // a packed integer grows from 2 bytes to 12
		readWhole:   func(name string) []command { return []command{c.read(name)} },
		rebuild:     func(k *key, replies []client.Value) []command { return c.writes(k.draft, replies[0]) },
		readPieces:  c.readByIndex,
	}
	if c.scan != "" {
		k.readPieces = c.readByCursor
	}
	return k
}

func (c collection) read(name string) command {
	return slices.Concat(c.whole[:1], command{name}, c.whole[1:])
}

// writes passes scores on as text, which both servers print and read exactly.
func (c collection) writes(draft string, elements client.Value) (commands []command) {
	const argsPerWrite = 1024 // even, so that pairs stay together
	args := texts(elements)
	for i := 0; c.scored && i+1 < len(args); i += 2 {
		args[i], args[i+1] = args[i+1], args[i]
	}
	for len(args) > 0 {
		n := 0
		for bytes := 0; n < min(len(args), argsPerWrite) && (bytes < pieceBytes || c.paired && n%2 == 1); n++ {
			bytes += len(args[n])
		}
		commands, args = append(commands, slices.Concat(command{c.add, draft}, args[:n])), args[n:]
	}
	return commands
}

func (c collection) readByIndex(ctx context.Context, r reader) error {
	read := c.read(r.key.name)
	for from, count := int64(0), r.perPiece(); from < r.length; from += count {
		read[2], read[3] = decimal(from), decimal(from+count-1)
		elements, err := r.read(ctx, read...)
		if err == nil {
			err = r.write(ctx, c.writes(r.key.draft, elements))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readByCursor may meet an element twice, which does a hash or a set no harm.
func (c collection) readByCursor(ctx context.Context, r reader) error {
	for cursor := "0"; ; {
		page, err := r.read(ctx, c.scan, r.key.name, cursor, "COUNT", decimal(r.perPiece()))
		if err == nil {
			err = r.write(ctx, c.writes(r.key.draft, at(page, 1)))
		}
		if cursor = at(page, 0).Text; err != nil || cursor == "0" {
			return err
		}
	}
}
