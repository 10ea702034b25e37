// Package lua has Lua's values. Whatever a table does is charged to a [Meter],
// by counts that depend on its history alone, so they are the same on every node.
package lua

// A Value is any of Lua's. Two are the same to Lua if they are to Go's ==.
// Functions and coroutines belong to package interp.
type Value interface{ Type() Type }

// A Type prints as Lua's function type gives it.
type Type uint8

// The types.
const (
	TypeNil Type = iota
	TypeBool
	TypeNumber
	TypeString
	TypeTable
	TypeFunction
	TypeThread
	TypeUserData
)

var typeNames = [...]string{"nil", "boolean", "number", "string", "table", "function", "thread", "userdata"}

func (t Type) String() string { return typeNames[t] }

// The values that have no identity.
type (
	Bool    bool
	Number  float64
	String  string
	nothing struct{}
)

// The booleans.
const (
	True  Bool = true
	False Bool = false
)

// Nil is Lua's nil. Go's is no Value.
var Nil Value = nothing{}

// Type implements Value.
func (Bool) Type() Type { return TypeBool }

// Type implements Value.
func (Number) Type() Type { return TypeNumber }

// Type implements Value.
func (String) Type() Type { return TypeString }

func (nothing) Type() Type { return TypeNil }

// IsNil is v == Nil, without the call that Go makes for that.
func IsNil(v Value) bool {
	_, is := v.(nothing)
	return is
}

// IsTrue reports whether a value is neither false nor nil.
func IsTrue(v Value) bool {
	if b, isBool := v.(Bool); isBool {
		return bool(b)
	}
	return !IsNil(v)
}

// IsText reports whether a value is a string, or a number, which serves as one.
func IsText(v Value) bool { return v.Type() == TypeString || v.Type() == TypeNumber }
