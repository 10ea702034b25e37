// Package pattern matches Lua 5.1's patterns, and charges the script as it goes.
//
// As in Lua, a pattern is not compiled: a malformed part is an error only once
// matching reaches it.
package pattern

import (
	"strings"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

const (
	maxCaptures = 32
	// maxDepth bounds the recursion, which deepens at each quantifier and parenthesis.
	maxDepth = 2000

	// Work is counted in ticks, about one for each byte looked at, and paid for in batches.
	ticksPerStep  = 4
	ticksPerBatch = 1024

	noMatch = -1
)

// Lengths of captures that hold no text.
const (
	unfinished = -1
	position   = -2
)

type capture struct{ start, length int }

// A Matcher applies one pattern to one subject. Offsets count from 0.
type Matcher struct {
	call             interp.Call
	subject, pattern string
	ticks            int // not yet paid for

	start, end int // of the last match
	captured   int
	captures   [maxCaptures]capture
}

// New returns a Matcher. The pattern ends at a NUL, and a leading ^ is no anchor.
func New(c interp.Call, subject, pattern string) Matcher {
	c.Spend(2+len(pattern)/interp.BytesPerStep, 0)
	return Matcher{call: c, subject: subject, pattern: numeral.BeforeNUL(pattern)}
}

// Find looks for the first match that starts at from or, unless anchored, later.
func (m *Matcher) Find(from int, anchored bool) (start, end int, found bool) {
	for m.start = from; m.start <= len(m.subject); m.start++ {
		m.captured = 0
		m.end = m.match(m.start, 0, 0)
		if found = m.end != noMatch; found || anchored {
			break
		}
	}
	m.pay()
	return m.start, m.end, found
}

// Captured is the count of captures in the last match.
func (m *Matcher) Captured() int { return m.captured }

// Capture returns a capture of the last match, counted from 0. If the pattern
// has none, the whole match stands for the first.
func (m *Matcher) Capture(i int) lua.Value {
	m.call.Spend(2, 0)
	if i >= m.captured {
		if i > 0 {
			m.fail("invalid capture index")
		}
		return lua.String(m.subject[m.start:m.end])
	}
	c := m.captures[i]
	switch c.length {
	case unfinished:
		m.fail("unfinished capture")
	case position:
		return lua.Number(c.start + 1)
	}
	return lua.String(m.subject[c.start : c.start+c.length])
}

func (m *Matcher) tick(n int) {
	if m.ticks += n; m.ticks >= ticksPerBatch {
		m.pay()
	}
}

func (m *Matcher) pay() {
	m.call.Spend((m.ticks+ticksPerStep-1)/ticksPerStep, 0)
	m.ticks = 0
}

func (m *Matcher) fail(problem string) {
	m.pay()
	m.call.Fail("%s", problem)
}

// match matches the pattern from p against the subject from s, and returns
// where the match ends.
func (m *Matcher) match(s, p, depth int) int {
	if depth > maxDepth {
		m.fail("pattern too complex")
	}
	m.call.Descend(depth)
	for s != noMatch {
		m.tick(3)
		first, second := byteAt(m.pattern, p), byteAt(m.pattern, p+1)
		switch {
		case first == 0:
			return s
		case first == '(' && second == ')':
			return m.open(s, p+2, position, depth)
		case first == '(':
			return m.open(s, p+1, unfinished, depth)
		case first == ')':
			return m.close(s, p+1, depth)
		case first == '$' && second == 0:
			if s < len(m.subject) {
				return noMatch
			}
			return s
		case first == '%' && second == 'b':
			s, p = m.balanced(s, p+2), p+4
		case first == '%' && second == 'f':
			s, p = m.frontier(s, p+2)
		case first == '%' && isDigit(second):
			s, p = m.again(s, int(second)-'1'), p+2
		default:
			class := m.classAt(p)
			p += len(class)
			if quantifier := byteAt(m.pattern, p); isQuantifier(quantifier) {
				return m.repeated(s, class, quantifier, p+1, depth)
			}
			if !m.accepts(class, s) {
				return noMatch
			}
			s++
		}
	}
	return noMatch
}

func isQuantifier(c byte) bool { return c == '*' || c == '+' || c == '?' || c == '-' }

// repeated matches a class as often as its quantifier and the pattern from p allow.
func (m *Matcher) repeated(s int, class string, quantifier byte, p, depth int) int {
	if quantifier == '-' {
		for ; ; s++ {
			if end := m.match(s, p, depth+1); end != noMatch || !m.accepts(class, s) {
				return end
			}
		}
	}
	least, most := 0, len(m.subject)
	switch quantifier {
	case '+':
		least = 1
	case '?':
		most = 1
	}
	n := 0
	for n < most && m.accepts(class, s+n) {
		n++
	}
	for ; n >= least; n-- {
		if end := m.match(s+n, p, depth+1); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *Matcher) open(s, p, length, depth int) int {
	if m.captured == maxCaptures {
		m.fail("too many captures")
	}
	m.captures[m.captured] = capture{s, length}
	m.captured++
	end := m.match(s, p, depth+1)
	if end == noMatch {
		m.captured--
	}
	return end
}

func (m *Matcher) close(s, p, depth int) int {
	i := m.captured - 1
	for i >= 0 && m.captures[i].length != unfinished {
		i--
	}
	if i < 0 {
		m.fail("invalid pattern capture")
	}
	m.captures[i].length = s - m.captures[i].start
	end := m.match(s, p, depth+1)
	if end == noMatch {
		m.captures[i].length = unfinished
	}
	return end
}

// again matches the text of capture i.
func (m *Matcher) again(s, i int) int {
	if i < 0 || i >= m.captured || m.captures[i].length == unfinished {
		m.fail("invalid capture index")
	}
	c := m.captures[i]
	if c.length == position {
		return noMatch
	}
	m.tick(c.length * ticksPerStep / interp.BytesPerStep)
	if !strings.HasPrefix(m.subject[s:], m.subject[c.start:c.start+c.length]) {
		return noMatch
	}
	return s + c.length
}

// balanced matches %b with the two brackets at p.
func (m *Matcher) balanced(s, p int) int {
	if p+2 > len(m.pattern) {
		m.fail("unbalanced pattern")
	}
	opening, closing := m.pattern[p], m.pattern[p+1]
	if byteAt(m.subject, s) != opening {
		return noMatch
	}
	level := 1
	for s++; s < len(m.subject); s++ {
		m.tick(1)
		switch m.subject[s] {
		case closing:
			if level--; level == 0 {
				return s + 1
			}
		case opening:
			level++
		}
	}
	return noMatch
}

// frontier matches %f with the set at p, and also returns where that ends.
func (m *Matcher) frontier(s, p int) (end, next int) {
	if byteAt(m.pattern, p) != '[' {
		m.fail("missing '[' after '%f' in pattern")
	}
	set := m.classAt(p)
	if inSet(set, byteAt(m.subject, s-1)) || !inSet(set, byteAt(m.subject, s)) {
		s = noMatch
	}
	return s, p + len(set)
}

// byteAt reads NUL beyond either end.
func byteAt(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}
