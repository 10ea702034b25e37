package call

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// Fail raises an error, to which the engine adds the place in the script. Like
// the other Fail methods, it does not return.
func (c Call) Fail(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.Spend(100, len(text))
	c.L.Error(lua.LString(text), 0)
}

// FailType says that argument n is not of the expected type.
func (c Call) FailType(n int, expected string) {
	got := "no value"
	if n <= c.L.GetTop() {
		got = c.L.Get(n).Type().String()
	}
	c.FailArgument(n, expected+" expected, got "+got)
}

// FailArgument says what is wrong with argument n.
func (c Call) FailArgument(n int, problem string) {
	c.Fail("bad argument #%d to '%s' (%s)", n, c.name, problem)
}
