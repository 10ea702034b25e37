package interp

import (
	"math"
	"strings"
	"unsafe"

	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/portable"
)

func (m *Machine) metatable(v Value) *lua.Table {
	switch v := v.(type) {
	case *lua.Table:
		return v.Metatable
	case lua.String:
		return m.stringMeta
	default:
		return nil
	}
}

func (m *Machine) metamethod(v Value, event string) Value {
	if metatable := m.metatable(v); metatable != nil {
		m.step(2)
		return metatable.Field(event)
	}
	return lua.Nil
}

// Index returns object[key].
func (m *Machine) Index(object, key Value) Value { return m.index(object, key, origin{}) }

func (m *Machine) index(object, key Value, from origin) Value {
	for range maxChain {
		t, isTable := object.(*lua.Table)
		if isTable {
			if v := t.Get(m, key); !lua.IsNil(v) {
				return v
			}
		}
		switch method := m.metamethod(object, "__index"); method.Type() {
		case lua.TypeNil:
			if !isTable {
				m.failType("index", object, from)
			}
			return lua.Nil
		case lua.TypeFunction:
			return m.Call(method, object, key)
		default:
			object, from = method, origin{}
		}
	}
	m.Fail("loop in gettable")
	return nil
}

func (m *Machine) setIndex(object, key, value Value, from origin) {
	for range maxChain {
		t, isTable := object.(*lua.Table)
		switch method := m.metamethod(object, "__newindex"); {
		case isTable && (lua.IsNil(method) || !lua.IsNil(t.Get(m, key))):
			m.RawSet(t, key, value)
			return
		case lua.IsNil(method):
			m.failType("index", object, from)
		case method.Type() == lua.TypeFunction:
			m.Call(method, object, key, value)
			return
		default:
			object, from = method, origin{}
		}
	}
	m.Fail("loop in settable")
}

func (m *Machine) length(v Value, from origin) Value {
	switch v := v.(type) {
	case lua.String:
		return Number(float64(len(v)))
	case *lua.Table:
		m.step(2)
		return Number(float64(v.Len()))
	}
	m.failType("get length of", v, from)
	return nil
}

// An arithmetic is one of the operators on numbers.
type arithmetic struct {
	event string
	steps int
	apply func(a, b float64) float64
}

var arithmetics = map[string]*arithmetic{
	"+": {"__add", 1, func(a, b float64) float64 { return a + b }},
	"-": {"__sub", 1, func(a, b float64) float64 { return a - b }},
	"*": {"__mul", 1, func(a, b float64) float64 { return a * b }},
	"/": {"__div", 1, func(a, b float64) float64 { return a / b }},
	// The conversion keeps arm64 from fusing the product with the difference.
	"%": {"__mod", 2, func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }},
	"^": {"__pow", portable.Steps, portable.Pow},
}

// notANumber is what amd64 makes of 0/0. On arm64 it has the other sign, which a script could see.
var notANumber Value = lua.Number(math.Float64frombits(0xFFF8 << 48))

func (op *arithmetic) of(a, b float64) Value {
	if result := op.apply(a, b); !math.IsNaN(result) {
		return Number(result)
	}
	return notANumber
}

// calculate applies an operator to operands that are not both numbers.
func (m *Machine) calculate(op *arithmetic, a, b Value, origins *[2]origin) Value {
	x, firstOK := m.ToNumber(a)
	if y, ok := m.ToNumber(b); firstOK && ok {
		return op.of(x, y)
	}
	return m.callBinary(op.event, "perform arithmetic on", a, b, firstOK, origins)
}

func (m *Machine) negate(v Value, from origin) Value {
	if f, ok := m.ToNumber(v); ok {
		return Number(-f)
	}
	return m.callBinary("__unm", "perform arithmetic on", v, v, false, &[2]origin{from})
}

// callBinary calls the metamethod of either operand, or blames the first that does not suit the operation.
func (m *Machine) callBinary(event, operation string, a, b Value, firstSuits bool, origins *[2]origin) Value {
	method := m.metamethod(a, event)
	if lua.IsNil(method) {
		method = m.metamethod(b, event)
	}
	switch {
	case !lua.IsNil(method):
	case firstSuits:
		m.failType(operation, b, origins[1])
	default:
		m.failType(operation, a, origins[0])
	}
	return m.Call(method, a, b)
}

func (m *Machine) rawEqual(a, b Value) bool {
	if text, ok := a.(lua.String); ok {
		other, ok := b.(lua.String)
		if ok && len(text) == len(other) {
			m.step(len(text) / bytesPerStep)
		}
		return ok && text == other
	}
	return a == b
}

func (m *Machine) equal(a, b Value) bool {
	if m.rawEqual(a, b) {
		return true
	}
	if _, isTable := a.(*lua.Table); !isTable {
		return false
	}
	holds, _ := m.compareBy("__eq", a, b)
	return holds
}

// compareBy calls a metamethod, if both values have the same.
func (m *Machine) compareBy(event string, a, b Value) (holds, found bool) {
	method := m.metamethod(a, event)
	if lua.IsNil(method) || !m.rawEqual(method, m.metamethod(b, event)) {
		return false, false
	}
	return lua.IsTrue(m.Call(method, a, b)), true
}

// Less returns a < b.
func (m *Machine) Less(a, b Value) bool { return m.less(a, b, false) }

func (m *Machine) less(a, b Value, orEqual bool) bool {
	switch x := a.(type) {
	case lua.Number:
		if y, ok := b.(lua.Number); ok {
			return x < y || orEqual && x == y
		}
	case lua.String:
		if y, ok := b.(lua.String); ok {
			m.step(min(len(x), len(y)) / bytesPerStep)
			order := strings.Compare(string(x), string(y))
			return order < 0 || orEqual && order == 0
		}
	}
	if a.Type() != b.Type() {
		m.Fail("attempt to compare %s with %s", a.Type(), b.Type())
	}
	var holds, found bool
	if !orEqual {
		holds, found = m.compareBy("__lt", a, b)
	} else if holds, found = m.compareBy("__le", a, b); !found {
		holds, found = m.compareBy("__lt", b, a)
		holds = !holds
	}
	if !found {
		m.Fail("attempt to compare two %s values", a.Type())
	}
	return holds
}

// concatenate takes the values from base off the stack, and joins them from the right.
func (m *Machine) concatenate(base int, origins []origin) Value {
	for last := len(m.stack) - 1; last > base; last = len(m.stack) - 1 {
		start := last + 1
		for start > base && lua.IsText(m.stack[start-1]) {
			start--
		}
		var result Value
		if start < last {
			result = m.join(m.stack[start:])
		} else {
			start = last - 1
			a, b := m.stack[start], m.stack[last]
			result = m.callBinary("__concat", "concatenate", a, b, lua.IsText(a), (*[2]origin)(origins[start-base:]))
		}
		m.stack = append(m.stack[:start], result)
	}
	return m.first(base)
}

// join joins strings and numbers. A loop that does s = s .. x would allocate the
// square of its result, and memory is never given back to the budget. So a
// result that extends the last long one gets room to grow in place.
func (m *Machine) join(values []Value) Value {
	const longBytes = 256
	texts, size := make([]string, 0, 8), 0
	for _, v := range values {
		text, _ := m.ToText(v)
		texts, size = append(texts, text), size+len(text)
	}
	m.Spend(2+len(texts), stringBytes)
	room, extends := size, len(m.joined) == len(texts[0]) && len(m.joined) > 0 && &m.joined[0] == unsafe.StringData(texts[0])
	var joined []byte
	if extends && size <= cap(m.joined) {
		joined, texts = m.joined, texts[1:]
	} else {
		if extends {
			room += size / 2
		}
		m.Spend(0, room)
		joined = make([]byte, 0, room)
	}
	for _, text := range texts {
		joined = append(joined, text...)
	}
	if size >= longBytes {
		m.joined = joined
	}
	return lua.String(unsafe.String(unsafe.SliceData(joined), size))
}
