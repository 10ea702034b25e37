// Package lualib holds the libraries that a script finds beside the base
// library and redis: string, table, math, cjson, cmsgpack, struct and bit.
//
// They behave as in Redis, down to the texts of errors. gopher-lua's own do not
// serve: they check and convert arguments differently, treat strings as UTF-8,
// and do work that no budget sees. Every function here charges the script for
// its steps and bytes, and gives the same result on every machine.
package lualib

import (
	lua "github.com/yuin/gopher-lua"

	"holdfast/core/random"
	"holdfast/core/script/lualib/call"
	"holdfast/core/script/lualib/cjson"
	"holdfast/core/script/lualib/cmsgpack"
	"holdfast/core/script/tables"
)

// A Host is what the libraries need of the engine that runs the script.
type Host interface {
	tables.Meter
	// Chance is what math.random draws from, unless the script has set a seed.
	Chance() *random.Source
}

// Open sets the libraries as globals of state, and the metatable of strings. It
// returns a function that undoes whatever settings a script has changed.
func Open(state *lua.LState, host Host) (reset func()) {
	c := call.Call{L: state, Meter: host}
	dice, json := &dice{host: host}, cjson.NewCodec()

	stringLibrary := c.Library(stringExports)
	metatable := state.CreateTable(0, 1)
	metatable.RawSetString("__index", stringLibrary)
	state.SetMetatable(lua.LString(""), metatable)

	state.SetGlobal("string", stringLibrary)
	state.SetGlobal("table", c.Library(tableExports))
	state.SetGlobal("math", mathLibrary(c, dice))
	state.SetGlobal("cjson", json.Library(c))
	state.SetGlobal("cmsgpack", cmsgpack.Library(c))
	state.SetGlobal("struct", c.Library(structExports))
	state.SetGlobal("bit", c.Library(bitExports))
	return func() {
		dice.seeded = false
		json.Reset()
	}
}
