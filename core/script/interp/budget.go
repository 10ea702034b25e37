package interp

import (
	"errors"
	"fmt"
)

// The budget of one run. A step takes about 15 ns. Memory counts when it is
// allocated and is never given back, since collecting it is not deterministic.
const (
	MaxSteps = 1 << 26
	MaxBytes = 256 << 20
)

// The limits on nesting, which Lua has too. Passing one is an ordinary error.
const (
	maxCalls  = 20_000  // of Lua functions
	maxNested = 200     // calls that pass through Go: metamethods, pcall, libraries, coroutines
	maxDepth  = 250_000 // nodes under evaluation, each of which is a call in Go
	maxStack  = 1 << 20 // values
	maxChain  = 100     // tables that __index or __newindex leads through
)

const (
	// MaxValues is how many values Lua 5.1 lets a Func return.
	MaxValues = 8000
	// BytesPerStep is how much memory a Func compares or searches in one step.
	// Memory that is charged pays for being written.
	BytesPerStep = 32
)

// What Go's stack takes, counted in nodes under evaluation.
const (
	nestedDepth = 16 // for a call that passes through Go
	levelDepth  = 3  // for a level of a Func's own recursion
)

const (
	bytesPerStep   = 64 // copied, compared or cleared
	callSteps      = 4
	nativeSteps    = 2
	errorSteps     = 150
	formatSteps    = 20
	switchSteps    = 20   // to a coroutine and back
	parserSteps    = 1500 // to set it up
	compileSteps   = 32   // for each byte of source
	compileBytes   = 128  // likewise
	valueBytes     = 32   // on the stack, with its room to grow
	depthBytes     = 256  // of Go's stack, likewise
	stringBytes    = 16
	cellBytes      = 24
	functionBytes  = 160
	coroutineBytes = 8 << 10
)

var (
	errOutOfSteps  = fmt.Errorf("the script exceeded its budget of %d steps", MaxSteps)
	errOutOfMemory = errors.New("the script exceeded its budget")
)

// Spend charges for work, and for memory that is about to be allocated. If the
// budget is gone it ends the run, whatever pcall or coroutine is under way.
func (m *Machine) Spend(steps, bytes int) {
	if bytes > m.bytesLeft {
		m.halt(fmt.Errorf("%w of %d MiB of memory", errOutOfMemory, m.maxBytes>>20))
	}
	m.bytesLeft -= bytes
	m.step(min(steps, MaxSteps+1) + bytes/bytesPerStep)
}

func (m *Machine) step(steps int) {
	if m.stepsLeft -= steps; m.stepsLeft < 0 {
		m.halt(errOutOfSteps)
	}
}

// Steps returns how many steps the last run has taken.
func (m *Machine) Steps() int { return MaxSteps - max(m.stepsLeft, 0) }

// CompileSteps is the most that Compile takes for a source.
func CompileSteps(source string) int { return parserSteps + compileSteps*len(source) }
