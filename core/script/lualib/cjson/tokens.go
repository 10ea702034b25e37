package cjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// A kind is what an error calls a token.
type kind string

const (
	objectBegin kind = "T_OBJ_BEGIN"
	objectEnd   kind = "T_OBJ_END"
	arrayBegin  kind = "T_ARR_BEGIN"
	arrayEnd    kind = "T_ARR_END"
	colon       kind = "T_COLON"
	comma       kind = "T_COMMA"
	text        kind = "T_STRING"
	number      kind = "T_NUMBER"
	boolean     kind = "T_BOOLEAN"
	null        kind = "T_NULL"
	endOfInput  kind = "T_END"

	badToken   kind = "invalid token"
	badNumber  kind = "invalid number"
	badEscape  kind = "invalid escape code"
	badUnicode kind = "invalid unicode escape code"
	badText    kind = "unexpected end of string"
)

var punctuation = [256]kind{'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ':': colon, ',': comma}

type token struct {
	kind   kind
	offset int
	value  lua.Value // nil unless the token is a whole value
}

func (d *decoder) next() token {
	d.call.Spend(2, 0)
	for d.offset < len(d.input) && isSpace(d.input[d.offset]) {
		d.offset++
	}
	switch rest := d.input[d.offset:]; {
	case rest == "":
		return d.take(endOfInput, 0, nil)
	case punctuation[rest[0]] != "":
		return d.take(punctuation[rest[0]], 1, nil)
	case rest[0] == '"':
		return d.text()
	case strings.HasPrefix(rest, "true"):
		return d.take(boolean, len("true"), lua.True)
	case strings.HasPrefix(rest, "false"):
		return d.take(boolean, len("false"), lua.False)
	case strings.HasPrefix(rest, "null"):
		return d.take(null, len("null"), nullValue{})
	default:
		return d.number(rest)
	}
}

func (d *decoder) take(k kind, length int, value lua.Value) token {
	d.offset += length
	return token{k, d.offset - length, value}
}

func (d *decoder) number(rest string) token {
	startsWell := rest[0] == '-' || isDigit(rest[0])
	extended := isExtendedNumber(rest)
	if !startsWell && (!extended || d.decodeInvalid == off) {
		return d.take(badToken, 0, nil)
	}
	spelling := numeral.Prefix(rest)
	d.call.Spend(numeral.ParseSteps(spelling), 0)
	f, ok := numeral.Value(spelling)
	if !ok || extended && d.decodeInvalid == off {
		return d.take(badNumber, 0, nil)
	}
	return d.take(number, len(spelling), lua.Number(f))
}

// isExtendedNumber reports whether s starts like a number of C's that JSON lacks.
func isExtendedNumber(s string) bool {
	if s[0] == '+' {
		return true
	}
	s = strings.TrimPrefix(s, "-")
	if len(s) >= 2 && s[0] == '0' {
		return s[1] == 'x' || s[1] == 'X' || isDigit(s[1])
	}
	word := s[:min(len(s), 3)]
	return strings.EqualFold(word, "inf") || strings.EqualFold(word, "nan")
}

func (d *decoder) text() token {
	start, unescaped := d.offset, d.call.NewBuffer()
	d.offset++
	for {
		from := d.offset
		for d.offset < len(d.input) && d.input[d.offset] != '"' && d.input[d.offset] != '\\' {
			d.offset++
		}
		plain, rest := d.input[from:d.offset], d.input[d.offset:]
		if rest == "" {
			return d.take(badText, 0, nil)
		}
		if rest[0] == '"' {
			d.offset++
			if unescaped.Len() == 0 {
				return token{text, start, lua.String(plain)}
			}
			unescaped.Add(plain)
			return token{text, start, unescaped.Value()}
		}
		r, length, problem := unescape(rest)
		if problem != "" {
			return d.take(problem, 0, nil)
		}
		var buf [utf8.UTFMax]byte
		unescaped.Add(plain)
		unescaped.AddBytes(utf8.AppendRune(buf[:0], r)...)
		d.offset += length
	}
}

const codeUnitLength = len(`\u0000`)

// unescape reads the escape that s starts with.
func unescape(s string) (r rune, length int, problem kind) {
	if len(s) < 2 {
		return 0, 0, badEscape
	}
	if i := strings.IndexByte(escapeLetters, s[1]); i >= 0 {
		return rune(escapedBytes[i]), 2, ""
	}
	if s[1] != 'u' {
		return 0, 0, badEscape
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0, badUnicode
	}
	if !utf16.IsSurrogate(r) {
		return r, codeUnitLength, ""
	}
	low, _ := codeUnit(s[codeUnitLength:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0, badUnicode
	}
	return r, 2 * codeUnitLength, ""
}

func codeUnit(s string) (rune, bool) {
	if len(s) < codeUnitLength || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[len(`\u`):codeUnitLength], 16, 16)
	return rune(unit), err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
