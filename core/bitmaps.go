package core

import (
	"errors"
	"math"
	"slices"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var bitmapCommands = []spec{
	{Name: "getbit", Arity: 3, Flags: fast, Keys: firstKey, Read: getbit,
		Syntax: "key offset", Summary: "Gives one bit of a string, which is 0 past its end."},
	{Name: "setbit", Arity: 4, Flags: grows, Keys: firstKey, Write: setbit,
		Syntax: "key offset 0|1", Summary: "Sets or clears one bit of a string, and gives what it was."},
	{Name: "bitcount", Arity: -2, Keys: firstKey, Read: bitcount,
		Syntax: "key [start end [BYTE|BIT]]", Summary: "Counts the bits that are set in a string, or in a range of it."},
	{Name: "bitpos", Arity: -3, Keys: firstKey, Read: bitpos,
		Syntax: "key bit [start [end [BYTE|BIT]]]", Summary: "Finds the first 1 or 0 in a string, or in a range of it."},
	{Name: "bitop", Arity: -4, Flags: grows, Keys: command.Keys{First: 2, Last: -1, Step: 1}, Write: bitop,
		Syntax: "AND|OR|XOR|NOT destkey key [key ...]", Summary: "Combines strings bit by bit, and stores the result."},
}

const maxTextBits = 8 * maxValueBytes

var (
	errBitOffset = errors.New("ERR bit offset is not an integer or out of range")
	errBitValue  = errors.New("ERR bit is not an integer or out of range")
	errBitSought = errors.New("ERR The bit argument must be 1 or 0.")
	errBitopNot  = errors.New("ERR BITOP NOT must be called with a single source key.")
)

// parseBitOffset reads an offset that counts in units of so many bits.
func parseBitOffset(arg string, unitBits int) (int, error) {
	n, err := parseCount(arg)
	if err != nil || n > (maxTextBits-1)/unitBits {
		return 0, errBitOffset
	}
	return n * unitBits, nil
}

func getbit(v *store.View, args []string, out *reply.Writer) error {
	offset, err := parseBitOffset(args[2], 1)
	if err != nil {
		return err
	}
	text, _, err := v.Text(args[1])
	if err != nil {
		return err
	}
	out.Int(int64(text.Bits(offset, 1)))
	return nil
}

func setbit(tx *store.Tx, args []string, out *reply.Writer) error {
	offset, err := parseBitOffset(args[2], 1)
	if err != nil {
		return err
	}
	bit, err := parseIntBetween(args[3], 0, 1)
	if err != nil {
		return errBitValue
	}
	edit, err := editBits(tx, args[1], offset+1)
	if err != nil {
		return err
	}
	out.Int(int64(edit.swap(offset, 1, uint64(bit))))
	edit.save(tx, args[1])
	return nil
}

// A bitEdit is a string whose bits a command may change.
type bitEdit struct {
	value.Text
	changed bool
	stored  bool // false if every write failed, which may still extend the string
}

// editBits opens a string, and extends it to hold so many bits.
func editBits(tx *store.Tx, name string, bits int) (e bitEdit, err error) {
	if e.Text, err = tx.EditText(name); err != nil {
		return e, err
	}
	if bits > maxTextBits {
		return e, errValueTooLarge
	}
	if err := affordText(tx, e.Len(), (bits+7)/8); err != nil {
		return e, err
	}
	e.changed = bits > 8*e.Len()
	e.Extend((bits + 7) / 8)
	return e, nil
}

// swap stores the lowest width bits of n, and returns those that they replace.
func (e *bitEdit) swap(offset, width int, n uint64) (old uint64) {
	e.stored = true
	if old = e.Bits(offset, width); (old^n)<<(64-width) != 0 {
		e.SetBits(offset, width, n)
		e.changed = true
	}
	return old
}

func (e *bitEdit) save(tx *store.Tx, name string) {
	if e.changed {
		tx.SaveText(name, e.Text)
	}
	if e.changed && e.stored {
		tx.Notify(store.StringEvent, "setbit", name)
	}
}

// parseBitUnit reads the BYTE or BIT that args may hold.
func parseBitUnit(args []string) (unitBits int, err error) {
	switch {
	case len(args) == 0 || len(args) == 1 && is(args[0], "byte"):
		return 8, nil
	case len(args) == 1 && is(args[0], "bit"):
		return 1, nil
	}
	return 0, errSyntax
}

// bitsOf returns the range, which counts in that unit, as the bits [from, to) of text.
func (r indexRange) bitsOf(text *value.TextView, unitBits int) (from, to int) {
	from, to = r.withinText(8 * text.Len() / unitBits)
	return from * unitBits, to * unitBits
}

func bitcount(v *store.View, args []string, out *reply.Writer) error {
	text, found, err := v.Text(args[1])
	if err != nil {
		return err
	}
	from, to := 0, 8*text.Len()
	if found && len(args) > 2 {
		if from, to, err = parseBitcountRange(args[2:], &text); err != nil {
			return err
		}
	}
	out.Int(int64(text.CountOnes(from, to)))
	return nil
}

func parseBitcountRange(args []string, text *value.TextView) (from, to int, err error) {
	if len(args) < 2 || len(args) > 3 {
		return 0, 0, errSyntax
	}
	r, err := parseIndexRange(args[0], args[1])
	if err != nil || r.reversedFromEnd() {
		return 0, 0, err
	}
	unitBits, err := parseBitUnit(args[2:])
	if err == nil {
		from, to = r.bitsOf(text, unitBits)
	}
	return from, to, err
}

func bitpos(v *store.View, args []string, out *reply.Writer) error {
	bit, err := parseInt(args[2])
	if err != nil {
		return err
	}
	if bit != 0 && bit != 1 {
		return errBitSought
	}
	text, found, err := v.Text(args[1])
	if err != nil {
		return err
	}
	if !found {
		out.Int(-bit) // all zeros: the first is at 0, and there is no one
		return nil
	}
	from, to, err := parseBitposRange(args[3:], &text)
	if err != nil {
		return err
	}
	if hasEnd := len(args) > 4; !hasEnd && from < to {
		to++ // the zero that follows the string
	}
	offset, found := text.FindBit(bit == 1, from, to)
	if !found {
		offset = -1
	}
	out.Int(int64(offset))
	return nil
}

func parseBitposRange(args []string, text *value.TextView) (from, to int, err error) {
	if len(args) > 3 {
		return 0, 0, errSyntax
	}
	r := indexRange{stop: math.MaxInt64}
	if len(args) > 0 {
		if r.start, err = parseInt(args[0]); err != nil {
			return 0, 0, err
		}
	}
	unitBits, err := parseBitUnit(args[min(2, len(args)):])
	if err == nil && len(args) > 1 {
		r.stop, err = parseInt(args[1])
	}
	if err == nil {
		from, to = r.bitsOf(text, unitBits)
	}
	return from, to, err
}

func bitop(tx *store.Tx, args []string, out *reply.Writer) error {
	var operation func([]value.TextView) value.Text
	switch name := args[1]; {
	case is(name, "and"):
		operation = value.And
	case is(name, "or"):
		operation = value.Or
	case is(name, "xor"):
		operation = value.Xor
	case !is(name, "not"):
		return errSyntax
	case len(args) > 4:
		return errBitopNot
	default:
		operation = func(texts []value.TextView) value.Text { return value.Not(texts[0]) }
	}
	var texts []value.TextView
	storedBytes, length := 0, 0
	for _, name := range withoutThirds(args[3:]) {
		text, _, err := tx.Text(name)
		if err != nil {
			return err
		}
		texts, storedBytes = append(texts, text), storedBytes+text.StoredBytes()
		length = max(length, text.Len())
	}
	if storedBytes > maxBitopBytes {
		return errBitopTooLarge
	}
	if err := tx.AffordValue(tx.DB(), args[2], int64(length)); err != nil {
		return err
	}
	if out.Steps += storedBytes / 8; is(args[1], "not") {
		out.Steps += length / 128 // it fills in the blank pages too
	}
	result := operation(texts)
	if result.Len() > 0 {
		tx.PutText(args[2], result, store.Never)
		tx.Notify(store.StringEvent, "set", args[2])
	} else {
		deleteKey(tx, args[2])
	}
	out.Int(int64(result.Len()))
	return nil
}

// withoutThirds returns the names with none more than twice. To a bitwise
// operation three times is the same as once, so repeating a key costs nothing.
func withoutThirds(names []string) (kept []string) {
	for _, name := range slices.Sorted(slices.Values(names)) {
		if n := len(kept); n >= 2 && kept[n-2] == name {
			kept = kept[:n-1]
		} else {
			kept = append(kept, name)
		}
	}
	return kept
}
