package core

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"holdfast/core/reply"
)

// errPanicked does not give the cause, which might differ between replicas.
var errPanicked = errors.New("ERR internal error: the command failed, and may have been applied in part")

// A Panic describes a handler's bug. It holds nothing that a client sent.
type Panic struct {
	Command string // its name in the table
	Cause   string
	Stack   string // a line for each call, the innermost first
}

// OnPanic names who hears of handlers' panics. That is no part of the
// replicated state, so a restored State needs it again. Reads that run side by
// side may call report side by side.
func (s *State) OnPanic(report func(Panic)) { s.reportPanic = report }

// call runs a handler, and turns its error or panic into the reply. A crash
// here would come back at each replay of the log, on every node.
func (s *State) call(spec *spec, out *reply.Writer, handler func() error) (ok bool) {
	start, err := len(out.Buf), errPanicked
	out.LimitBytes = s.store.Capacity().LargestBytes()
	defer func() {
		if err == nil {
			return
		}
		if cause := recover(); cause != nil && s.reportPanic != nil {
			s.reportPanic(Panic{Command: spec.Name, Cause: describeCause(cause), Stack: describeStack()})
		}
		out.Buf = out.Buf[:start]
		out.Error(err.Error())
	}()
	err = handler()
	return err == nil
}

// describeCause leaves out whatever could quote an argument: the runtime puts
// indexes in brackets, and any other value may say anything.
func describeCause(cause any) string {
	if fault, ok := cause.(runtime.Error); ok {
		text, _, _ := strings.Cut(fault.Error(), " [")
		return text
	}
	return fmt.Sprintf("a panic with a value of type %T", cause)
}

// describeStack differs from debug.Stack in not showing the arguments of calls.
func describeStack() string {
	const skipped, depth = 3, 32 // Callers, describeStack and its caller
	var calls [depth]uintptr
	var lines []string
	frames := runtime.CallersFrames(calls[:runtime.Callers(skipped, calls[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		lines = append(lines, fmt.Sprintf("%s %s:%d", frame.Function, frame.File, frame.Line))
	}
	return strings.Join(lines, "\n")
}
