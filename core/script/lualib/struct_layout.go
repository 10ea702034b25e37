package lualib

import (
	"math"

	"holdfast/core/script/interp"
	"holdfast/core/script/lualib/numeral"
)

const (
	maxIntegerSize  = 32
	nativeAlignment = 8
)

// A layout reads a format of the struct library. What C leaves to the machine
// is as on amd64.
type layout struct {
	call      interp.Call
	format    string // what is left of it
	bigEndian bool
	alignment int
}

// A field is one option of a format.
type field struct {
	option  byte
	padding int // before it
	size    int // 0 for a text of any length
}

type fieldKind int

const (
	controlField fieldKind = iota
	numberField
	textField
	paddingField
)

func (f field) kind() fieldKind {
	switch f.option {
	case 'b', 'B', 'h', 'H', 'i', 'I', 'l', 'L', 'T', 'f', 'd':
		return numberField
	case 'c', 's':
		return textField
	case 'x':
		return paddingField
	}
	return controlField
}

func newLayout(c interp.Call) layout {
	format := c.Text(1)
	c.Spend(2*len(format), 0)
	return layout{call: c, format: numeral.BeforeNUL(format), alignment: 1}
}

func (l *layout) more() bool { return l.format != "" }

// next reads the field that comes at offset.
func (l *layout) next(offset int) field {
	f := field{option: l.format[0]}
	l.format = l.format[1:]
	switch f.option {
	case 'b', 'B', 'x':
		f.size = 1
	case 'h', 'H':
		f.size = 2
	case 'f':
		f.size = 4
	case 'l', 'L', 'T', 'd':
		f.size = 8
	case 'c':
		f.size = l.count(1)
	case 'i', 'I':
		if f.size = l.count(4); f.size > maxIntegerSize {
			l.call.Fail("integral size %d is larger than limit of %d", f.size, maxIntegerSize)
		}
	}
	if f.size > 0 && f.option != 'c' {
		unit := min(f.size, l.alignment)
		f.padding = (unit - offset&(unit-1)) & (unit - 1)
	}
	return f
}

// count reads the number that may follow an option.
func (l *layout) count(otherwise int) int {
	if !l.more() || !isDigit(l.format[0]) {
		return otherwise
	}
	n := 0
	for ; l.more() && isDigit(l.format[0]); l.format = l.format[1:] {
		if n = 10*n + int(l.format[0]-'0'); n > math.MaxInt32 {
			l.call.Fail("integral size overflow")
		}
	}
	return n
}

// control applies an option that stands for no data.
func (l *layout) control(option byte) {
	switch option {
	case ' ':
	case '<', '>':
		l.bigEndian = option == '>'
	case '!':
		l.alignment = l.count(nativeAlignment)
		if l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
			l.call.Fail("alignment %d is not a power of 2", l.alignment)
		}
	default:
		l.call.FailArgument(1, "invalid format option '"+optionName(option)+"'")
	}
}
