package core

import (
	"errors"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var stringRangeCommands = []spec{
	{Name: "append", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: appendText,
		Syntax: "key value", Summary: "Adds to the end of a string, and gives its new length."},
	{Name: "getrange", Arity: 4, Keys: firstKey, Read: getrange,
		Syntax: "key start end", Summary: "Gives the bytes of a string between two offsets, both included."},
	{Name: "substr", Arity: 4, Keys: firstKey, Read: getrange,
		Syntax: "key start end", Summary: "Is the old name of GETRANGE."},
	{Name: "setrange", Arity: 4, Flags: grows, Keys: firstKey, Write: setrange,
		Syntax: "key offset value", Summary: "Overwrites a string from an offset on, after padding it with zeros if it is shorter."},
}

var errTextOffset = errors.New("ERR offset is out of range")

// reversedFromEnd reports a range that is empty, however much of it lies before the start.
func (r indexRange) reversedFromEnd() bool { return r.start < 0 && r.start > r.stop }

// withinText is within for strings, where Redis takes a stop before the start to be 0.
func (r indexRange) withinText(length int) (from, to int) {
	r.stop = max(r.stop, -int64(length))
	return r.within(length)
}

func getrange(v *store.View, args []string, out *reply.Writer) error {
	r, err := parseIndexRange(args[2], args[3])
	if err != nil {
		return err
	}
	text, _, err := v.Text(args[1])
	if err != nil {
		return err
	}
	var from, to int
	if !r.reversedFromEnd() {
		from, to = r.withinText(text.Len())
	}
	writeTextRange(out, &text, from, to)
	return nil
}

func appendText(tx *store.Tx, args []string, out *reply.Writer) error {
	text, _, err := tx.Text(args[1])
	if err != nil {
		return err
	}
	return overwrite(tx, args[1], text.Len(), args[2], "append", out)
}

func setrange(tx *store.Tx, args []string, out *reply.Writer) error {
	switch offset, err := parseInt(args[2]); {
	case err != nil:
		return err
	case offset < 0:
		return errTextOffset
	case args[3] == "":
		return strlen(&tx.View, args, out)
	default:
		return overwrite(tx, args[1], int(offset), args[3], "setrange", out)
	}
}

func overwrite(tx *store.Tx, name string, offset int, part, event string, out *reply.Writer) error {
	text, err := tx.EditText(name)
	if err != nil {
		return err
	}
	if offset > maxValueBytes-len(part) {
		return errValueTooLarge
	}
	if err := affordText(tx, text.Len(), offset+len(part)); err != nil {
		return err
	}
	text.Write(offset, part)
	tx.SaveText(name, text)
	tx.Notify(store.StringEvent, event, name)
	out.Int(int64(text.Len()))
	return nil
}
