package lualib

import (
	"strings"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
	"holdfast/core/script/lualib/pattern"
)

// searchArguments reads those of find and match. from counts from 0.
func searchArguments(c interp.Call) (subject, wanted string, from int) {
	subject, wanted = c.Text(1), c.Text(2)
	return subject, wanted, min(max(absolute(c.LongOr(3, 1), subject)-1, 0), len(subject))
}

func anchoredMatcher(c interp.Call, subject, wanted string) (m pattern.Matcher, anchored bool) {
	wanted, anchored = strings.CutPrefix(wanted, "^")
	return pattern.New(c, subject, wanted), anchored
}

// pushCaptures pushes the captures, or at least so many: see Matcher.Capture.
func pushCaptures(c interp.Call, m *pattern.Matcher, atLeast int) {
	for i := range max(m.Captured(), atLeast) {
		c.Push(m.Capture(i))
	}
}

func stringFind(c interp.Call) {
	subject, wanted, from := searchArguments(c)
	c.Spend(len(wanted)/8, 0)
	if lua.IsTrue(c.Arg(4)) || !strings.ContainsAny(numeral.BeforeNUL(wanted), "^$*+?.([%-") {
		start, found := findPlain(c, subject, wanted, from)
		if !found {
			c.Return(lua.Nil)
			return
		}
		c.Return(lua.Number(start+1), lua.Number(start+len(wanted)))
		return
	}
	m, anchored := anchoredMatcher(c, subject, wanted)
	start, end, found := m.Find(from, anchored)
	if !found {
		c.Return(lua.Nil)
		return
	}
	c.Return(lua.Number(start+1), lua.Number(end))
	pushCaptures(c, &m, 0)
}

// findPlain pays for each candidate, since strings.Index can be made to take
// quadratic time and does not say how long it took.
func findPlain(c interp.Call, subject, wanted string, from int) (start int, found bool) {
	if wanted == "" {
		return from, true
	}
	for last := len(subject) - len(wanted); from <= last; from++ {
		skipped, _, found := strings.Cut(subject[from:last+1], wanted[:1])
		c.Spend(1+(len(skipped)+len(wanted))/interp.BytesPerStep, 0)
		if from += len(skipped); found && strings.HasPrefix(subject[from:], wanted) {
			return from, true
		}
	}
	return 0, false
}

func stringMatch(c interp.Call) {
	subject, wanted, from := searchArguments(c)
	m, anchored := anchoredMatcher(c, subject, wanted)
	if _, _, found := m.Find(from, anchored); !found {
		c.Return(lua.Nil)
		return
	}
	pushCaptures(c, &m, 1)
}

func stringGmatch(c interp.Call) {
	subject, wanted, from := c.Text(1), c.Text(2), 0
	c.Return(c.Function("?", func(c interp.Call) {
		m := pattern.New(c, subject, wanted)
		start, end, found := m.Find(from, false)
		if !found {
			return
		}
		from = max(end, start+1)
		pushCaptures(c, &m, 1)
	}))
}

func stringGsub(c interp.Call) {
	subject, wanted := c.Text(1), c.Text(2)
	limit := c.IntOr(4, len(subject)+1)
	replacement := c.Arg(3)
	template, isTemplate := c.ToText(replacement)
	if !isTemplate && replacement.Type() != lua.TypeFunction && replacement.Type() != lua.TypeTable {
		c.FailArgument(3, "string/function/table expected")
	}

	m, anchored := anchoredMatcher(c, subject, wanted)
	if anchored {
		limit = min(limit, 1)
	}
	out := c.NewBuffer()
	count, copied := 0, 0
	for from := 0; count < limit; count++ {
		start, end, found := m.Find(from, anchored)
		if !found {
			break
		}
		out.Add(subject[copied:start])
		if isTemplate {
			expand(c, &out, template, &m, subject[start:end])
		} else {
			out.Add(lookUp(c, replacement, &m, subject[start:end]))
		}
		copied, from = end, max(end, start+1)
	}
	out.Add(subject[copied:])
	c.Return(out.Value(), lua.Number(count))
}

// expand writes a template of gsub with its %0 to %9 filled in.
func expand(c interp.Call, out *interp.Buffer, template string, m *pattern.Matcher, match string) {
	for template != "" {
		literal, rest, found := strings.Cut(template, "%")
		out.Add(literal)
		switch {
		case !found:
			return
		case rest == "":
			out.AddBytes(0) // Lua 5.1 copies the end of the C string
			return
		case rest[0] == '0':
			out.Add(match)
		case isDigit(rest[0]):
			text, _ := c.ToText(m.Capture(int(rest[0] - '1')))
			out.Add(text)
		default:
			out.Add(rest[:1])
		}
		template = rest[1:]
	}
}

// lookUp asks a function or a table what replaces a match.
func lookUp(c interp.Call, source lua.Value, m *pattern.Matcher, match string) string {
	var value lua.Value
	if source.Type() == lua.TypeFunction {
		captures := make([]lua.Value, max(m.Captured(), 1))
		for i := range captures {
			captures[i] = m.Capture(i)
		}
		value = c.Apply(source, captures...)
	} else {
		value = c.Index(source, m.Capture(0))
	}
	if !lua.IsTrue(value) {
		return match
	}
	text, ok := c.ToText(value)
	if !ok {
		c.Fail("invalid replacement value (a %s)", value.Type())
	}
	return text
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
