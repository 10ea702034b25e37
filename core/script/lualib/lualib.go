// Package lualib holds the libraries that a script finds beside the base
// library and redis: string, table, math, cjson, cmsgpack, struct and bit.
//
// They behave as in Redis, down to the texts of errors. Every function here charges
// the script for its steps and bytes, and gives the same result on every machine.
package lualib

import (
	"holdfast/core/random"
	"holdfast/core/script/interp"
	"holdfast/core/script/lualib/cjson"
	"holdfast/core/script/lualib/cmsgpack"
)

// Open sets the libraries as globals. Chance gives what math.random draws from, unless the
// script has set a seed. The result undoes whatever settings a script has changed.
func Open(m *interp.Machine, chance func() *random.Source) (reset func()) {
	dice, json, globals := &dice{chance: chance}, cjson.NewCodec(), m.Globals()
	globals.Define("string", m.Library(stringExports))
	globals.Define("table", m.Library(tableExports))
	globals.Define("math", mathLibrary(m, dice))
	globals.Define("cjson", json.Library(m))
	globals.Define("cmsgpack", cmsgpack.Library(m))
	globals.Define("struct", m.Library(structExports))
	globals.Define("bit", m.Library(bitExports))
	return func() {
		dice.seeded = false
		json.Reset()
	}
}
