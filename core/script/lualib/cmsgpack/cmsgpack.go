// Package cmsgpack is Redis's MessagePack library for scripts, lua-cmsgpack
// 0.4.0. It knows neither the bin nor the ext types.
package cmsgpack

import (
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
)

// The first bytes of values. A fix tag holds a small count in its low bits. The
// tags that follow one with a width are for twice, four and eight times as many bits.
const (
	tagFixMap      = 0x80
	tagFixArray    = 0x90
	tagFixText     = 0xa0
	tagNil         = 0xc0
	tagFalse       = 0xc2
	tagTrue        = 0xc3
	tagFloat32     = 0xca
	tagFloat64     = 0xcb
	tagUint8       = 0xcc
	tagInt8        = 0xd0
	tagText8       = 0xd9
	tagArray16     = 0xdc
	tagMap16       = 0xde
	tagFixNegative = 0xe0
)

// Library makes the table that scripts know as cmsgpack.
func Library(m *interp.Machine) *lua.Table {
	library := m.Library([]interp.Export{
		{Name: "pack", Func: pack},
		{Name: "unpack", Func: func(c interp.Call) { unpack(c, 0, 0) }},
		{Name: "unpack_limit", Func: func(c interp.Call) { unpack(c, c.Int(2), c.IntOr(3, 0)) }},
		{Name: "unpack_one", Func: func(c interp.Call) { unpack(c, 1, c.IntOr(2, 0)) }},
	})
	library.Define("_NAME", lua.String("cmsgpack"))
	library.Define("_VERSION", lua.String("lua-cmsgpack 0.4.0"))
	return library
}
