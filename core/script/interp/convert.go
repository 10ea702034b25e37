package interp

import (
	"fmt"
	"strconv"

	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// smallNumbers spares an allocation for each of the commonest numbers.
var smallNumbers = func() (values [1024]Value) {
	for i := range values {
		values[i] = lua.Number(i)
	}
	return values
}()

// Number returns a number as a Value.
func Number(f float64) Value {
	if f >= 1 && f < float64(len(smallNumbers)) && f == float64(int(f)) {
		return smallNumbers[int(f)]
	}
	return lua.Number(f)
}

// CopyText returns a copy of bytes as a Value.
func (m *Machine) CopyText(b []byte) Value {
	m.Spend(2, stringBytes+len(b))
	return lua.String(b)
}

// ToNumber converts a number, or a string that spells one.
func (m *Machine) ToNumber(v Value) (f float64, ok bool) {
	switch v := v.(type) {
	case lua.Number:
		return float64(v), true
	case lua.String:
		m.step(numeral.ParseSteps(string(v)))
		return numeral.Parse(string(v))
	default:
		return 0, false
	}
}

// ToText converts a string or a number.
func (m *Machine) ToText(v Value) (text string, ok bool) {
	switch v := v.(type) {
	case lua.String:
		return string(v), true
	case lua.Number:
		m.Spend(formatSteps, 2*stringBytes)
		return numeral.Format(float64(v)), true
	default:
		return "", false
	}
}

// Show is Lua's tostring.
func (m *Machine) Show(v Value) Value {
	if method := m.metamethod(v, "__tostring"); !lua.IsNil(method) {
		return m.Call(method, v)
	}
	switch v.Type() {
	case lua.TypeString:
		return v
	case lua.TypeNumber:
		text, _ := m.ToText(v)
		return lua.String(text)
	case lua.TypeNil:
		return lua.String("nil")
	case lua.TypeBool:
		return lua.String(strconv.FormatBool(lua.IsTrue(v)))
	case lua.TypeUserData: // only cjson.null is
		return lua.String("userdata: (nil)")
	default:
		return lua.String(fmt.Sprintf("%s: 0x%012x", v.Type(), m.addressOf(v)))
	}
}

// addressOf numbers objects in the order that they are shown, since real addresses differ between nodes.
func (m *Machine) addressOf(v Value) int {
	m.Spend(2*formatSteps, 4*valueBytes)
	if m.addresses == nil {
		m.addresses = map[Value]int{}
	}
	if m.addresses[v] == 0 {
		m.addresses[v] = len(m.addresses) + 1
	}
	return m.addresses[v]
}
