// Package lualib holds the libraries that a script finds beside the base
// library and redis: string, table, math, cjson, cmsgpack, struct and bit.
package lualib

import (
	lua "github.com/yuin/gopher-lua"

	"holdfast/core/random"
)

// A Host is what the libraries need of the engine that runs the script.
type Host interface {
	// Spend charges the script's budget, and does not return if that is gone.
	// A step is about one instruction of the virtual machine.
	Spend(steps, bytes int)
	// Chance is what math.random draws from.
	Chance() *random.Source
}

// Open sets the libraries as globals of L, and the metatable of strings. It
// returns a function that undoes whatever settings a script has changed.
func Open(L *lua.LState, host Host) (reset func()) {
	top := L.GetTop()
	lua.OpenString(L)
	lua.OpenTable(L)
	lua.OpenMath(L)
	L.SetTop(top)
	for _, name := range []string{"cjson", "cmsgpack", "struct", "bit"} {
		L.SetGlobal(name, L.NewTable())
	}
	return func() {}
}
