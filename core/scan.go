package core

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/tree"
	"holdfast/core/value"
)

const scanSyntax = "cursor [MATCH pattern] [COUNT count]"

var (
	keyScanCommands = []spec{{Name: "scan", Arity: -2, Read: scanKeys,
		Syntax: scanSyntax + " [TYPE type]", Summary: "Gives some of the keys, and a cursor that goes on from there on any node."}}
	hashScanCommands = []spec{{Name: "hscan", Arity: -3, Keys: firstKey, Read: scanCollection((*store.View).Hash, scanFields),
		Syntax: "key " + scanSyntax, Summary: "Gives some of a hash's fields with their values, and a cursor that goes on from there."}}
	setScanCommands = []spec{{Name: "sscan", Arity: -3, Keys: firstKey, Read: scanCollection((*store.View).Set, scanMembers),
		Syntax: "key " + scanSyntax, Summary: "Gives some of a set's members, and a cursor that goes on from there."}}
	sortedScanCommands = []spec{{Name: "zscan", Arity: -3, Keys: firstKey, Read: scanCollection((*store.View).SortedSet, scanScored),
		Syntax: "key " + scanSyntax, Summary: "Gives some of a sorted set's members with their scores, and a cursor that goes on from there."}}
)

const (
	defaultScanCount = 10
	// A collection no larger comes whole, as it does from Redis's compact encodings.
	maxScannedAtOnce = 512
)

var errCursor = errors.New("ERR invalid cursor")

// A scanning is one call of SCAN or a relative, with what it has found so far.
type scanning struct {
	cursor tree.Cursor
	count  int
	filter nameFilter
	kind   option
	found  []string
}

// parseCursor reads what C's strtoul does, as Redis has it.
func parseCursor(arg string) (tree.Cursor, error) {
	digits, _, _ := strings.Cut(arg, "\x00")
	if digits == "" {
		return 0, nil
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return 0, errCursor
	}
	if negative {
		n = -n
	}
	return tree.Cursor(n), nil
}

func parseScanning(cursor tree.Cursor, args []string, takesKind bool) (*scanning, error) {
	s := &scanning{cursor: cursor, count: defaultScanCount, filter: newNameFilter("*")}
	for pair := range slices.Chunk(args, 2) {
		switch {
		case len(pair) < 2:
			return nil, errSyntax
		case is(pair[0], "count"):
			count, err := parseInt(pair[1])
			if err != nil {
				return nil, err
			}
			if count < 1 {
				return nil, errSyntax
			}
			s.count = int(min(count, maxScanCount))
		case is(pair[0], "match"):
			s.filter = newNameFilter(pair[1])
		case is(pair[0], "type") && takesKind:
			s.kind = option{given: true, value: pair[1]}
		default:
			return nil, errSyntax
		}
	}
	return s, nil
}

// offer keeps a name, and what goes with it, if it matches.
func (s *scanning) offer(name string, more ...string) {
	if s.filter.match(name) {
		s.found = append(append(s.found, name), more...)
	}
}

func (s *scanning) write(out *reply.Writer, next tree.Cursor) error {
	if err := s.filter.finish(out); err != nil {
		return err
	}
	out.Array(2)
	out.BulkString(strconv.FormatUint(uint64(next), 10))
	return writeStrings(out, reply.Array, slices.Values(s.found))
}

func scanKeys(v *store.View, args []string, out *reply.Writer) error {
	cursor, err := parseCursor(args[1])
	if err != nil {
		return err
	}
	s, err := parseScanning(cursor, args[2:], true)
	if err != nil {
		return err
	}
	return s.write(out, v.Scan(s.cursor, s.count, func(name string, kind value.Kind) {
		if !s.kind.given || is(s.kind.value, kind.String()) {
			s.offer(name)
		}
	}))
}

func scanCollection[C interface{ Len() int }](look func(*store.View, string) (C, error), scan func(C, *scanning) tree.Cursor) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		cursor, err := parseCursor(args[2])
		if err != nil {
			return err
		}
		c, err := look(v, args[1])
		if err != nil {
			return err
		}
		if c.Len() == 0 {
			return new(scanning).write(out, 0) // whatever the options are
		}
		s, err := parseScanning(cursor, args[3:], false)
		if err != nil {
			return err
		}
		if c.Len() <= maxScannedAtOnce {
			s.count = c.Len()
		}
		return s.write(out, scan(c, s))
	}
}

func scanFields(h *value.HashView, s *scanning) tree.Cursor {
	return h.Scan(s.cursor, s.count, func(name, text string) { s.offer(name, text) })
}

func scanMembers(members *value.SetView, s *scanning) tree.Cursor {
	return members.Scan(s.cursor, s.count, func(member string) { s.offer(member) })
}

func scanScored(z *value.SortedSetView, s *scanning) tree.Cursor {
	return z.Scan(s.cursor, s.count, func(m value.Scored) { s.offer(m.Member, borrow(number.AppendDouble(nil, m.Score))) })
}
