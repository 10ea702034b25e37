// Package interp runs Lua 5.1 within a budget, and with the same result on every machine.
//
// Of gopher-lua it uses only the parser. That module's compiler and virtual machine
// assign "a, b = b, a" wrongly, cut closures off from their variables at an error,
// convert numbers otherwise than Lua, and have instructions whose time and memory
// cannot be bounded from outside. Instead [Compile] turns the syntax tree into Go
// closures, which a [Machine] runs. Every library is made of [Func] values.
//
// A run depends on its program, its arguments and what its Go functions give it,
// never on earlier runs of the Machine. Every operation is charged, before it
// runs, in proportion to its time and to the memory that it allocates. So the
// charges decide results, and are part of the log's meaning.
package interp
