package core

import (
	"errors"
	"math"
	"strings"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var streamCommands = []spec{
	{Name: "xadd", Arity: -5, Flags: grows | fast, Keys: firstKey, Write: xadd,
		Syntax:  "key [NOMKSTREAM] [MAXLEN|MINID [=|~] threshold [LIMIT count]] id field value [field value ...]",
		Summary: "Appends an entry to a stream, under the next ID if the id is *, and may trim the stream."},
	{Name: "xtrim", Arity: -4, Keys: firstKey, Write: xtrim,
		Syntax: "key MAXLEN|MINID [=|~] threshold [LIMIT count]", Summary: "Removes the oldest entries of a stream."},
	{Name: "xdel", Arity: -3, Flags: fast, Keys: firstKey, Write: xdel,
		Syntax: "key id [id ...]", Summary: "Removes entries from a stream."},
	{Name: "xlen", Arity: 2, Flags: fast, Keys: firstKey, Read: length((*store.View).Stream),
		Syntax: "key", Summary: "Counts the entries of a stream."},
	{Name: "xrange", Arity: -4, Keys: firstKey, Read: xrange(false),
		Syntax: "key start end [COUNT count]", Summary: "Lists the entries between two IDs."},
	{Name: "xrevrange", Arity: -4, Keys: firstKey, Read: xrange(true),
		Syntax: "key end start [COUNT count]", Summary: "Lists the entries between two IDs, the newest first."},
	{Name: "xsetid", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: xsetid,
		Syntax:  "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]",
		Summary: "Sets the last ID of a stream, and its counters."},
}

var (
	errZeroID           = errors.New("ERR The ID specified in XADD must be greater than 0-0")
	errIDTooSmall       = errors.New("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	errIDsExhausted     = errors.New("ERR The stream has exhausted the last possible ID, unable to add more items")
	errTwoTrims         = errors.New("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	errTrimLength       = errors.New("ERR The MAXLEN argument must be >= 0.")
	errTrimLimit        = errors.New("ERR The LIMIT argument must be >= 0.")
	errLimitWithoutTrim = errors.New("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	errLimitOnExactTrim = errors.New("ERR syntax error, LIMIT cannot be used without the special ~ option")
	errNoTrim           = errors.New("ERR syntax error, XTRIM must be called with a trimming strategy")
	errAddedNegative    = errors.New("ERR entries_added must be positive")
	errAddedBelowLength = errors.New("ERR The entries_added specified in XSETID is smaller than the target stream length")
	errBelowGivenDelete = errors.New("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
	errBelowDeleted     = errors.New("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	errBelowTop         = errors.New("ERR The ID specified in XSETID is smaller than the target stream top item")
)

// A trim with "~" removes entries by the block, as Redis does by the node.
const (
	trimBlockEntries = 100
	defaultTrimLimit = 100 * trimBlockEntries
)

// A streamTrim is the options that XADD and XTRIM share.
type streamTrim struct {
	byLength, byID, roughly, limited bool
	maxLength, limit                 int64
	minID                            value.StreamID
}

// parseOption reads the first option of args, and returns how many it took: 0 if it is none of a trim's.
func (t *streamTrim) parseOption(args []string) (taken int, err error) {
	switch {
	case len(args) < 2:
		return 0, nil
	case is(args[0], "LIMIT"):
		t.limited = true
		if t.limit, err = parseInt(args[1]); t.limit < 0 {
			err = errTrimLimit
		}
		return 2, err
	case !is(args[0], "MAXLEN") && !is(args[0], "MINID"):
		return 0, nil
	case t.byLength || t.byID:
		return 0, errTwoTrims
	}
	taken = 2
	if len(args) > 2 && (args[1] == "~" || args[1] == "=") {
		t.roughly, taken = args[1] == "~", 3
	}
	if t.byID = is(args[0], "MINID"); t.byID {
		t.minID, err = parseStreamID(args[taken-1], 0)
		return taken, err
	}
	t.byLength = true
	if t.maxLength, err = parseInt(args[taken-1]); t.maxLength < 0 {
		err = errTrimLength
	}
	return taken, err
}

func (t *streamTrim) check(required bool) error {
	switch given := t.byLength || t.byID; {
	case !given && t.limit != 0:
		return errLimitWithoutTrim
	case !given && required:
		return errNoTrim
	case t.limited && !t.roughly:
		return errLimitOnExactTrim
	}
	return nil
}

// excess returns how many entries to remove.
func (t *streamTrim) excess(s *value.StreamView) (count int) {
	if t.byID {
		_, count, _ = s.Find(t.minID)
	} else if t.byLength {
		count = max(s.Len()-int(t.maxLength), 0)
	}
	if !t.roughly {
		return count
	}
	if !t.limited {
		count = min(count, defaultTrimLimit)
	} else if t.limit > 0 {
		count = min(count, int(t.limit))
	}
	if count == s.Len() {
		return count
	}
	return count - count%trimBlockEntries
}

func (t *streamTrim) apply(tx *store.Tx, name string, s *value.Stream) (removed int) {
	if removed = t.excess(&s.StreamView); removed > 0 {
		s.Trim(removed)
		tx.Notify(store.StreamEvent, "xtrim", name)
	}
	return removed
}

// A newID is the ID that XADD was given: "*", "ms-*" or a whole one.
type newID struct {
	value.StreamID
	anyMs, anySeq bool
}

func parseNewID(arg string) (id newID, err error) {
	if arg == "*" {
		return newID{anyMs: true, anySeq: true}, nil
	}
	if ms, ok := strings.CutSuffix(arg, "-*"); ok && !strings.Contains(ms, "-") {
		arg, id.anySeq = ms, true
	}
	id.StreamID, err = parseStreamID(arg, 0)
	return id, err
}

// after completes the ID. While the wall clock is behind the last, "*" counts on from that.
func (id newID) after(last value.StreamID, now Moment) (value.StreamID, error) {
	if id.anyMs {
		id.Ms = uint64(max(now.WallUs()/1000, 0))
	}
	switch next, ok := last.Next(); {
	case !ok:
		return next, errIDsExhausted
	case last.Before(id.StreamID):
		return id.StreamID, nil
	case id.anyMs, id.anySeq && id.Ms == next.Ms:
		return next, nil
	default:
		return next, errIDTooSmall
	}
}

// An addition is the arguments of XADD.
type addition struct {
	trim      streamTrim
	mustExist bool
	id        newID
	fields    []string
}

func parseAddition(args []string) (a addition, err error) {
	var taken int
	for rest := args[2:]; len(rest) > 0 && err == nil; rest = rest[taken:] {
		switch taken, err = a.trim.parseOption(rest); {
		case taken > 0 || err != nil:
		case is(rest[0], "NOMKSTREAM"):
			a.mustExist, taken = true, 1
		default:
			a.id, err = parseNewID(rest[0])
			a.fields, taken = rest[1:], len(rest)
		}
	}
	if err == nil {
		err = a.trim.check(false)
	}
	switch {
	case err != nil:
		return a, err
	case len(a.fields) == 0 || len(a.fields)%2 != 0:
		return a, errArity(args)
	case a.id == newID{}:
		return a, errZeroID
	}
	return a, nil
}

func xadd(tx *store.Tx, args []string, out *reply.Writer) error {
	a, err := parseAddition(args)
	if err != nil {
		return err
	}
	if a.mustExist && !tx.Exists(args[1]) {
		out.Null()
		return nil
	}
	s, err := tx.EditStream(args[1], 1)
	if err != nil {
		return err
	}
	id, err := a.id.after(s.History().LastID, tx.Now())
	if err != nil {
		return err
	}
	s.Add(id, a.fields)
	tx.Notify(store.StreamEvent, "xadd", args[1])
	a.trim.apply(tx, args[1], s)
	writeStreamID(out, id)
	return nil
}

func xtrim(tx *store.Tx, args []string, out *reply.Writer) error {
	var trim streamTrim
	for rest := args[2:]; len(rest) > 0; {
		taken, err := trim.parseOption(rest)
		if err != nil {
			return err
		}
		if taken == 0 {
			return errSyntax
		}
		rest = rest[taken:]
	}
	if err := trim.check(true); err != nil {
		return err
	}
	s, err := tx.EditStream(args[1], 0)
	if err != nil {
		return err
	}
	out.Int(int64(trim.apply(tx, args[1], s)))
	return nil
}

func xdel(tx *store.Tx, args []string, out *reply.Writer) error {
	if !tx.Exists(args[1]) {
		out.Int(0)
		return nil
	}
	s, err := tx.EditStream(args[1], 0)
	if err != nil {
		return err
	}
	if err = writeIDCount(out, args[2:], s.Remove); s.Changed() {
		tx.Notify(store.StreamEvent, "xdel", args[1])
	}
	return err
}

// writeIDCount is writeCount for IDs. It applies test to none unless all are valid.
func writeIDCount(out *reply.Writer, args []string, test func(value.StreamID) bool) error {
	ids, err := parseIDs(args)
	if err != nil {
		return err
	}
	var count int64
	for _, id := range ids {
		if test(id) {
			count++
		}
	}
	out.Int(count)
	return nil
}

func xrange(backward bool) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		start, end, count := args[2], args[3], math.MaxInt
		if backward {
			start, end = end, start
		}
		first, last, err := parseIDInterval(start, end)
		for rest := args[4:]; len(rest) > 0 && err == nil; rest = rest[2:] {
			if len(rest) < 2 || !is(rest[0], "COUNT") {
				return errSyntax
			}
			count, err = parseAtLeastZero(rest[1])
		}
		if err != nil {
			return err
		}
		s, err := v.Stream(args[1])
		if err != nil {
			return err
		}
		if count == 0 && v.Exists(args[1]) {
			out.NullArray()
			return nil
		}
		from, to := s.Between(first, last)
		if count = min(count, to-from); backward {
			from = to - count
		}
		return writeEntries(out, s.Range(from, from+count, backward))
	}
}

// parseHistory reads the arguments of XSETID. Added is negative if it was not given.
func parseHistory(args []string) (h value.StreamHistory, err error) {
	h.Added = -1
	h.LastID, err = parseStreamID(args[2], 0)
	for rest := args[3:]; len(rest) > 0 && err == nil; rest = rest[2:] {
		switch {
		case len(rest) > 1 && is(rest[0], "ENTRIESADDED"):
			if h.Added, err = parseInt(rest[1]); h.Added < 0 {
				err = errAddedNegative
			}
		case len(rest) > 1 && is(rest[0], "MAXDELETEDID"):
			if h.MaxDeletedID, err = parseStreamID(rest[1], 0); h.LastID.Before(h.MaxDeletedID) {
				err = errBelowGivenDelete
			}
		default:
			return h, errSyntax
		}
	}
	return h, err
}

func xsetid(tx *store.Tx, args []string, out *reply.Writer) error {
	h, err := parseHistory(args)
	if err != nil {
		return err
	}
	s, err := tx.EditStream(args[1], 0)
	switch {
	case err != nil:
		return err
	case !tx.Exists(args[1]):
		return errNoSuchKey
	case h.LastID.Before(s.History().MaxDeletedID):
		return errBelowDeleted
	case s.Len() > 0 && h.LastID.Before(s.At(s.Len()-1).ID()):
		return errBelowTop
	case h.Added < 0:
		h.Added = s.History().Added
	case h.Added < int64(s.Len()):
		return errAddedBelowLength
	}
	if h.MaxDeletedID.IsZero() {
		h.MaxDeletedID = s.History().MaxDeletedID
	}
	s.SetHistory(h)
	tx.Notify(store.StreamEvent, "xsetid", args[1])
	out.OK()
	return nil
}
