package core

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

// Apply runs any data command, and then serves the waiters that it satisfies.
// It writes exactly one reply, or none if the command has lined up to wait
// under the ticket's id. It keeps nothing of cmd.Args.
func (s *State) Apply(cmd wire.Command, ticket Ticket, out *reply.Writer) (waiting bool) {
	spec, err := resolve(cmd.Args)
	if err != nil {
		out.Error(err.Error())
		return false
	}
	args, start := s.args.borrow(cmd.Args), len(out.Buf)
	if wait, waits := s.run(spec, cmd.DB, args, out); waits && s.lineUp(ticket, cmd.DB, args, wait, out.Buf[start:]) {
		out.Buf, waiting = out.Buf[:start], true
	}
	s.args.release()
	s.store.ServeWaiters(s.serve)
	return waiting
}

func (s *State) run(spec *spec, db int, args []string, out *reply.Writer) (wait store.Wait, waits bool) {
	s.tx.Begin(s.store, db)
	var ok bool
	if spec.Write != nil {
		ok = call(spec.Write, &s.tx, args, out)
	} else {
		ok = call(spec.Read, &s.tx.View, args, out)
	}
	wait, waits = s.tx.End()
	return wait, waits && ok
}

// A reading is the room that one call of Read needs.
type reading struct {
	view store.View
	args borrowedArgs
}

var readings = sync.Pool{New: func() any { return new(reading) }}

// Read answers a read-only command outside the log, as of a time not before Now.
//
// It writes nothing and reports false if the answer would depend on a deadline
// that has passed by now but not by Now: a new leader could undo that expiry.
func (s *State) Read(cmd wire.Command, now Moment, seed uint64, out *reply.Writer) (ok bool) {
	spec, err := resolve(cmd.Args)
	if err == nil && spec.Read == nil {
		err = fmt.Errorf("ERR '%s' writes, and cannot run outside the log", spec.Name)
	}
	if err != nil {
		out.Error(err.Error())
		return true
	}
	r, start := readings.Get().(*reading), len(out.Buf)
	r.view = s.store.View(cmd.DB, now, seed)
	call(spec.Read, &r.view, r.args.borrow(cmd.Args), out)
	if ok = !r.view.Premature(); !ok {
		out.Buf = out.Buf[:start]
	}
	r.view = store.View{}
	r.args.release()
	readings.Put(r)
	return ok
}

// resolve finds the handler of a command that has the right number of arguments.
func resolve(args [][]byte) (*spec, error) {
	spec := find(args[0])
	if spec == nil {
		return nil, command.Unknown(args)
	}
	if spec.Read == nil && spec.Write == nil {
		return nil, fmt.Errorf("ERR '%s' needs a connection, and cannot run here", spec.Name)
	}
	return spec, spec.info.CheckArity(len(args))
}

// errPanicked does not give the cause, which might differ between replicas.
var errPanicked = errors.New("ERR internal error: the command failed, and may have been applied in part")

// call runs a handler, and turns its error or panic into the reply. A crash
// here would come back at each replay of the log, on every node.
func call[On any](handler func(On, []string, *reply.Writer) error, on On, args []string, out *reply.Writer) (ok bool) {
	start, err := len(out.Buf), errPanicked
	defer func() {
		if err != nil {
			_ = recover()
			out.Buf = out.Buf[:start]
			out.Error(err.Error())
		}
	}()
	err = handler(on, args, out)
	return err == nil
}

// borrowedArgs presents a command's arguments as strings without copying them.
type borrowedArgs []string

// keptArgs bounds the room that one large command leaves behind.
const keptArgs = 1024

func (b *borrowedArgs) borrow(args [][]byte) []string {
	for _, arg := range args {
		*b = append(*b, borrow(arg))
	}
	return *b
}

func (b *borrowedArgs) release() {
	clear(*b)
	if *b = (*b)[:0]; cap(*b) > keptArgs {
		*b = nil
	}
}

// borrow returns a string that is valid for as long as b stays as it is.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
