package call

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// Raise raises an error of exactly that text. Like the Fail methods, it does
// not return.
func (c Call) Raise(text string) {
	c.Spend(100+len(text)/BytesPerStep, len(text))
	c.L.Error(lua.LString(text), 0)
}

// Fail raises an error that starts with the caller's place in the script.
func (c Call) Fail(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if proto, line := c.caller(); proto != nil {
		text = fmt.Sprintf("%s:%d: %s", proto.SourceName, line, text)
	}
	c.Raise(text)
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
	name, isMethod := c.calledAs()
	if isMethod {
		n--
		if n == 0 {
			c.Fail("calling '%s' on bad self (%s)", name, problem)
		}
	}
	c.Fail("bad argument #%d to '%s' (%s)", n, name, problem)
}

// caller returns nil if the caller is written in Go.
func (c Call) caller() (proto *lua.FunctionProto, line int) {
	frame, ok := c.L.GetStack(1)
	if !ok {
		return nil, 0
	}
	f, err := c.L.GetInfo("fl", frame, lua.LNil)
	if err != nil {
		return nil, 0
	}
	return f.(*lua.LFunction).Proto, frame.CurrentLine
}

// calledAs returns the name that the caller used for the running function.
// gopher-lua does not record whether it was called as a method, so it counts as
// one if the caller's line has a method call of that name.
func (c Call) calledAs() (name string, isMethod bool) {
	proto, line := c.caller()
	if proto == nil {
		return "?", false
	}
	c.Spend(len(proto.Code)/4, 0)
	frame, _ := c.L.GetStack(0)
	if _, err := c.L.GetInfo("n", frame, lua.LNil); err != nil || frame.Name == "(anonymous)" {
		return "?", false
	}
	for pc, instruction := range proto.Code {
		const opcodeShift, operandShift, isConstant = 26, 9, 0x100
		operand := instruction >> operandShift
		if int(instruction>>opcodeShift) == lua.OP_SELF && proto.DbgSourcePositions[pc] == line &&
			operand&isConstant != 0 && proto.Constants[operand&0xff] == lua.LString(frame.Name) {
			return frame.Name, true
		}
	}
	return frame.Name, false
}
