package core

import (
	"errors"
	"math"
	"strings"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var bitfieldCommands = []spec{
	{Name: "bitfield", Arity: -2, Flags: grows, Keys: firstKey, Write: bitfield,
		Syntax:  "key [GET encoding offset|SET encoding offset value|INCRBY encoding offset increment|OVERFLOW WRAP|OVERFLOW SAT|OVERFLOW FAIL ...]",
		Summary: "Reads, sets and increments integers of any width within a string."},
	{Name: "bitfield_ro", Arity: -2, Flags: fast, Keys: firstKey, Read: bitfieldReadOnly,
		Syntax: "key [GET encoding offset ...]", Summary: "Reads integers of any width within a string."},
}

var (
	errBitfieldType     = errors.New("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	errBitfieldOverflow = errors.New("ERR Invalid OVERFLOW type specified")
	errBitfieldWrites   = errors.New("ERR BITFIELD_RO only supports the GET subcommand")
)

// A bitField is an integer within a string. Every one fits an int64.
type bitField struct {
	offset, width int
	signed        bool
}

func parseBitField(encoding, offset string) (f bitField, err error) {
	f.signed = strings.HasPrefix(encoding, "i")
	if !f.signed && !strings.HasPrefix(encoding, "u") {
		return f, errBitfieldType
	}
	width, err := parseIntBetween(encoding[1:], 1, 64)
	if err != nil || width == 64 && !f.signed {
		return f, errBitfieldType
	}
	f.width = int(width)
	if index, counted := strings.CutPrefix(offset, "#"); counted {
		f.offset, err = parseBitOffset(index, f.width)
	} else {
		f.offset, err = parseBitOffset(offset, 1)
	}
	return f, err
}

// number returns what the lowest of bits mean in the field.
func (f bitField) number(bits uint64) int64 {
	spare := 64 - f.width
	if f.signed {
		return int64(bits<<spare) >> spare
	}
	return int64(bits << spare >> spare)
}

// clamp returns from + by if the field can hold that, and else the bound that it passed.
func (f bitField) clamp(from, by int64) (n int64, within bool) {
	step := boundedStep[int64]{by: by, highest: int64(uint64(math.MaxUint64) >> (64 - f.width))}
	if f.signed {
		step.lowest = math.MinInt64 >> (64 - f.width)
		step.highest = ^step.lowest
	}
	return integers.take(from, step)
}

type fieldVerb int

const (
	fieldGet fieldVerb = iota
	fieldSet
	fieldIncrement
)

type overflowMode int

const (
	overflowWraps overflowMode = iota
	overflowSaturates
	overflowFails
)

func parseOverflowMode(arg string) (overflowMode, error) {
	switch {
	case is(arg, "wrap"):
		return overflowWraps, nil
	case is(arg, "sat"):
		return overflowSaturates, nil
	case is(arg, "fail"):
		return overflowFails, nil
	}
	return 0, errBitfieldOverflow
}

// A fieldStep is one of the operations of a BITFIELD.
type fieldStep struct {
	bitField
	verb     fieldVerb
	operand  int64
	overflow overflowMode
}

// parseFieldSteps also returns how many bits the string must have for the steps that write.
func parseFieldSteps(args []string) (steps []fieldStep, writtenBits int, err error) {
	var overflow overflowMode
	for len(args) > 0 {
		step, taken := fieldStep{overflow: overflow}, 4
		switch {
		case is(args[0], "get") && len(args) >= 3:
			taken = 3
		case is(args[0], "set") && len(args) >= 4:
			step.verb = fieldSet
		case is(args[0], "incrby") && len(args) >= 4:
			step.verb = fieldIncrement
		case is(args[0], "overflow") && len(args) >= 2:
			if overflow, err = parseOverflowMode(args[1]); err != nil {
				return nil, 0, err
			}
			args = args[2:]
			continue
		default:
			return nil, 0, errSyntax
		}
		if step.bitField, err = parseBitField(args[1], args[2]); err == nil && step.verb != fieldGet {
			step.operand, err = parseInt(args[3])
			writtenBits = max(writtenBits, step.offset+step.width)
		}
		if err != nil {
			return nil, 0, err
		}
		steps, args = append(steps, step), args[taken:]
	}
	return steps, writtenBits, nil
}

// result returns what a step that writes makes of the field's number, unless it fails.
func (s fieldStep) result(old int64) (n int64, ok bool) {
	if s.verb == fieldSet {
		old = 0
	}
	n, within := s.clamp(old, s.operand)
	switch {
	case within:
		return n, true
	case s.overflow == overflowWraps:
		return s.number(uint64(old + s.operand)), true
	case s.verb == fieldSet && !s.signed:
		n = s.number(math.MaxUint64) // Redis reads a negative value as a huge one
	}
	return n, s.overflow == overflowSaturates
}

func (s fieldStep) run(edit *bitEdit, out *reply.Writer) {
	answer := s.number(edit.Bits(s.offset, s.width))
	if s.verb != fieldGet {
		n, ok := s.result(answer)
		if !ok {
			out.Null()
			return
		}
		if edit.swap(s.offset, s.width, uint64(n)); s.verb == fieldIncrement {
			answer = n
		}
	}
	out.Int(answer)
}

func bitfield(tx *store.Tx, args []string, out *reply.Writer) error {
	steps, writtenBits, err := parseFieldSteps(args[2:])
	if err != nil {
		return err
	}
	edit, err := editBits(tx, args[1], writtenBits)
	if err != nil {
		return err
	}
	out.Array(len(steps))
	for _, step := range steps {
		step.run(&edit, out)
	}
	edit.save(tx, args[1])
	return nil
}

func bitfieldReadOnly(v *store.View, args []string, out *reply.Writer) error {
	steps, writtenBits, err := parseFieldSteps(args[2:])
	if err != nil {
		return err
	}
	if writtenBits > 0 {
		return errBitfieldWrites
	}
	text, _, err := v.Text(args[1])
	if err != nil {
		return err
	}
	out.Array(len(steps))
	for _, step := range steps {
		out.Int(step.number(text.Bits(step.offset, step.width)))
	}
	return nil
}
