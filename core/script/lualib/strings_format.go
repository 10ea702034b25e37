package lualib

import (
	"math"
	"strings"

	"holdfast/core/script/interp"
	"holdfast/core/script/lualib/numeral"
)

var quotedEscapes = [256]string{0: `\000`, '\n': "\\\n", '\r': `\r`, '"': `\"`, '\\': `\\`}

func stringFormat(c interp.Call) {
	format, out := c.Text(1), c.NewBuffer()
	for argument := 1; ; {
		literal, rest, found := strings.Cut(format, "%")
		out.Add(literal)
		if !found {
			c.Return(out.Value())
			return
		}
		if format, found = strings.CutPrefix(rest, "%"); found {
			out.Add("%")
			continue
		}
		if argument++; argument > len(c.Args) {
			c.FailArgument(argument, "no value")
		}
		var directive numeral.Directive
		directive, format = cutDirective(c, rest)
		convert(c, &out, directive, argument)
	}
}

// cutDirective reads what follows a %. The verb is NUL if the format ends first.
func cutDirective(c interp.Call, format string) (d numeral.Directive, rest string) {
	const flags = "-+ #0"
	head := format[:min(len(format), len(flags)+1)]
	d.Flags = head[:len(head)-len(strings.TrimLeft(head, flags))]
	if len(d.Flags) > len(flags) {
		c.Fail("invalid format (repeated flags)")
	}
	d.Width, rest = cutTwoDigits(format[len(d.Flags):])
	d.Precision = -1
	if after, found := strings.CutPrefix(rest, "."); found {
		d.Precision, rest = cutTwoDigits(after)
	}
	if rest != "" {
		d.Verb, rest = rest[0], rest[1:]
	}
	if isDigit(d.Verb) {
		c.Fail("invalid format (width or precision too long)")
	}
	return d, rest
}

func cutTwoDigits(s string) (n int, rest string) {
	for range 2 {
		if s != "" && isDigit(s[0]) {
			n, s = 10*n+int(s[0]-'0'), s[1:]
		}
	}
	return n, s
}

func convert(c interp.Call, out *interp.Buffer, d numeral.Directive, argument int) {
	c.Spend(8, 0)
	switch d.Verb {
	case 'c':
		out.Add(numeral.BeforeNUL(d.Pad(string([]byte{character(c.Number(argument))}))))
	case 'd', 'i', 'o', 'u', 'x', 'X':
		out.Add(d.Integer(c.Number(argument)))
	case 'e', 'E', 'f', 'g', 'G':
		f := c.Number(argument)
		_, exponent := math.Frexp(f)
		c.Spend(2*(max(exponent, -exponent)+max(d.Precision, 0)), 0)
		out.Add(d.Float(f))
	case 'q':
		out.Add(`"`)
		out.AddEscaped(c.Text(argument), &quotedEscapes)
		out.Add(`"`)
	case 's':
		// Lua leaves only a short text to C, where it ends at a NUL.
		const long = 100
		s := c.Text(argument)
		if d.Precision >= 0 {
			s = s[:min(len(s), d.Precision)]
		}
		if len(s) < long {
			s = d.Pad(numeral.BeforeNUL(s))
		}
		out.Add(s)
	default:
		c.Fail("invalid option '%%%s' to 'format'", optionName(d.Verb))
	}
}

// character is C's cast to int and on to char, on amd64.
func character(f float64) byte {
	if math.Abs(f) < 1<<31 {
		return byte(int32(f))
	}
	return 0
}

// optionName is a byte of a format as an error shows it.
func optionName(c byte) string { return numeral.BeforeNUL(string([]byte{c})) }
