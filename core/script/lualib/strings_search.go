package lualib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/lualib/call"
	"holdfast/core/script/lualib/numeral"
	"holdfast/core/script/lualib/pattern"
	"holdfast/core/script/tables"
)

// searchArguments reads those of find and match. from counts from 0.
func searchArguments(c call.Call) (subject, wanted string, from int) {
	subject, wanted = c.Text(1), c.Text(2)
	return subject, wanted, min(max(absolute(c.LongOr(3, 1), subject)-1, 0), len(subject))
}

func anchoredMatcher(c call.Call, subject, wanted string) (m pattern.Matcher, anchored bool) {
	wanted, anchored = strings.CutPrefix(wanted, "^")
	return pattern.New(c, subject, wanted), anchored
}

// pushCaptures pushes the captures, or at least so many: see Matcher.Capture.
func pushCaptures(c call.Call, m *pattern.Matcher, atLeast int) int {
	count := max(m.Captured(), atLeast)
	for i := range count {
		c.L.Push(m.Capture(i))
	}
	return count
}

func stringFind(c call.Call) int {
	subject, wanted, from := searchArguments(c)
	c.Spend(len(wanted)/8, 0)
	if lua.LVAsBool(c.L.Get(4)) || !strings.ContainsAny(numeral.BeforeNUL(wanted), "^$*+?.([%-") {
		start, found := findPlain(c, subject, wanted, from)
		if !found {
			return c.Return(lua.LNil)
		}
		return c.Return(lua.LNumber(start+1), lua.LNumber(start+len(wanted)))
	}
	m, anchored := anchoredMatcher(c, subject, wanted)
	start, end, found := m.Find(from, anchored)
	if !found {
		return c.Return(lua.LNil)
	}
	return c.Return(lua.LNumber(start+1), lua.LNumber(end)) + pushCaptures(c, &m, 0)
}

// findPlain pays for each candidate, since strings.Index can be made to take
// quadratic time and does not say how long it took.
func findPlain(c call.Call, subject, wanted string, from int) (start int, found bool) {
	if wanted == "" {
		return from, true
	}
	for last := len(subject) - len(wanted); from <= last; from++ {
		skipped, _, found := strings.Cut(subject[from:last+1], wanted[:1])
		c.Spend(1+(len(skipped)+len(wanted))/call.BytesPerStep, 0)
		if from += len(skipped); found && strings.HasPrefix(subject[from:], wanted) {
			return from, true
		}
	}
	return 0, false
}

func stringMatch(c call.Call) int {
	subject, wanted, from := searchArguments(c)
	m, anchored := anchoredMatcher(c, subject, wanted)
	if _, _, found := m.Find(from, anchored); !found {
		return c.Return(lua.LNil)
	}
	return pushCaptures(c, &m, 1)
}

func stringGmatch(c call.Call) int {
	subject, wanted, from := c.Text(1), c.Text(2), 0
	c.Spend(5, call.FunctionBytes)
	return c.Return(c.Function("?", func(c call.Call) int {
		m := pattern.New(c, subject, wanted)
		start, end, found := m.Find(from, false)
		if !found {
			return 0
		}
		from = max(end, start+1)
		return pushCaptures(c, &m, 1)
	}))
}

func stringGsub(c call.Call) int {
	subject, wanted := c.Text(1), c.Text(2)
	limit := c.IntOr(4, len(subject)+1)
	replacement := c.L.Get(3)
	template, isTemplate := c.AsText(replacement)
	if !isTemplate && replacement.Type() != lua.LTFunction && replacement.Type() != lua.LTTable {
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
	return c.Return(out.Value(), lua.LNumber(count))
}

// expand writes a template of gsub with its %0 to %9 filled in.
func expand(c call.Call, out *call.Buffer, template string, m *pattern.Matcher, match string) {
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
			text, _ := c.AsText(m.Capture(int(rest[0] - '1')))
			out.Add(text)
		default:
			out.Add(rest[:1])
		}
		template = rest[1:]
	}
}

// lookUp asks a function or a table what replaces a match.
func lookUp(c call.Call, source lua.LValue, m *pattern.Matcher, match string) string {
	var value lua.LValue
	if source.Type() == lua.LTFunction {
		captures := make([]lua.LValue, max(m.Captured(), 1))
		for i := range captures {
			captures[i] = m.Capture(i)
		}
		value = c.Apply(source, captures...)
	} else {
		value = index(c, source, m.Capture(0))
	}
	if lua.LVIsFalse(value) {
		return match
	}
	text, ok := c.AsText(value)
	if !ok {
		c.Fail("invalid replacement value (a %s)", value.Type())
	}
	return text
}

// index is v[key]. It pays for each link of a chain of __index.
func index(c call.Call, v, key lua.LValue) lua.LValue {
	for range lua.MaxTableGetLoop {
		c.Spend(2, 0)
		t, isTable := v.(*lua.LTable)
		if isTable {
			if value := tables.Get(c.Meter, t, key); value != lua.LNil {
				return value
			}
		}
		handler := c.MetaField(v, "__index")
		switch {
		case handler.Type() == lua.LTFunction:
			return c.Apply(handler, v, key)
		case handler != lua.LNil:
			v = handler
		case isTable:
			return lua.LNil
		default:
			c.Fail("attempt to index a %s value", v.Type())
		}
	}
	c.Fail("loop in gettable")
	return nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
