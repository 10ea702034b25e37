package script

import (
	"math"
	"strings"

	"holdfast/core/reply"
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// maxReplyDepth ends a table that contains itself.
const maxReplyDepth = 100

// writeReply converts a script's result. It is charged for, since tables that
// share their parts can stand for a reply of any size.
func (e *engine) writeReply(out *reply.Writer, v interp.Value, depth int) {
	const elementBytes = 16
	e.Spend(2, elementBytes)
	switch v := v.(type) {
	case lua.String:
		e.Spend(0, len(v))
		out.BulkString(string(v))
	case lua.Number:
		out.Int(numeral.Int64(float64(v)))
	case lua.Bool:
		switch {
		case e.resp3:
			out.Truth(bool(v))
		case v == lua.True:
			out.Int(1)
		default:
			out.Null()
		}
	case *lua.Table:
		if depth == maxReplyDepth {
			out.Error("ERR reached lua stack limit")
		} else if e.Spend(8, 0); !e.writeScalar(out, v) {
			e.writeAggregate(out, v, depth+1)
		}
	default:
		out.Null()
	}
}

func (e *engine) textField(t *lua.Table, name string) (text string, ok bool) {
	field, ok := t.Field(name).(lua.String)
	e.Spend(0, 2*len(field))
	return string(field), ok
}

// writeScalar writes a table such as {ok = "OK"}, or reports that t is none of those.
func (e *engine) writeScalar(out *reply.Writer, t *lua.Table) bool {
	if text, ok := e.textField(t, "err"); ok {
		out.Error(oneLine(strings.TrimRight(numeral.BeforeNUL(text), "\r\n")))
	} else if text, ok := e.textField(t, "ok"); ok {
		out.Status(oneLine(text))
	} else if f, ok := t.Field("double").(lua.Number); ok {
		out.Double(math.Float64frombits(numeral.Bits(float64(f))))
	} else if text, ok := e.textField(t, "big_number"); ok {
		out.BigNumber(lineBreaks.Replace(text))
	} else if verbatim, ok := t.Field("verbatim_string").(*lua.Table); ok {
		format, hasFormat := e.textField(verbatim, "format")
		text, hasText := e.textField(verbatim, "string")
		if !hasFormat || !hasText {
			return false
		}
		out.Formatted(numeral.BeforeNUL(format), text)
	} else {
		return false
	}
	return true
}

func (e *engine) writeAggregate(out *reply.Writer, t *lua.Table, depth int) {
	var header reply.Header
	length := 0
	if entries, ok := t.Field("map").(*lua.Table); ok {
		header = out.Open(reply.Map)
		for key, value := range entries.All(e) {
			e.writeReply(out, key, depth)
			e.writeReply(out, value, depth)
			length++
		}
	} else if members, ok := t.Field("set").(*lua.Table); ok {
		header = out.Open(reply.Set)
		for member := range members.All(e) {
			e.writeReply(out, member, depth)
			length++
		}
	} else {
		header = out.Open(reply.Array)
		for item := t.At(e, 1); item != lua.Nil; item = t.At(e, length+1) {
			e.writeReply(out, item, depth)
			length++
		}
	}
	out.SetLen(header, length)
}
