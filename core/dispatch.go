package core

import (
	"fmt"
	"sync"
	"unsafe"

	"holdfast/core/command"
	"holdfast/core/receipt"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

// Apply runs any data command, and then serves the waiters that it satisfies.
// It writes exactly one reply, or none if the command has lined up to wait
// under the ticket's id. It keeps nothing of cmd.Args.
func (s *State) Apply(cmd wire.Command, ticket Ticket, out *reply.Writer) (waiting bool) {
	args, start := s.args.borrow(cmd.Args), len(out.Buf)
	s.headroom.full = ticket.WaitedMs == 0 && s.store.Full() // one that lines up again was admitted before
	s.popReceipt = s.popReceipt[:0]
	s.beginTracked(cmd.Tracking, ticket.ID.Origin)
	if c, err := s.accept(cmd.User, args); err != nil {
		out.Error(err.Error())
	} else if spec := c[0]; spec.Direct != nil {
		s.call(spec, out, func() error { return spec.Direct(direct{s, ticket.ID.Origin, resolveChain}, args, out) })
	} else if wait, waits := s.run(c, cmd.DB, args, out); waits && !s.mayWait(wait, args) {
		out.Buf = out.Buf[:start]
		out.Error(errOutOfMemory.Error())
	} else if waits && s.lineUp(ticket, cmd, args, wait, out.Buf[start:]) {
		out.Buf, waiting = out.Buf[:start], true
	} else if ticket.PopReceipts {
		s.popReceipt = s.appendPopReceipt(s.popReceipt, c)
	}
	s.endTracked(waiting, out)
	s.args.release()
	s.serveWaiters(ticket.PopReceipts)
	return waiting
}

// direct is what a directHandler works with.
type direct struct {
	*State
	origin string // the node that sent the command
	// resolve is resolveChain, which a row of the table cannot name: it reads the table.
	resolve func(room chain, args []string) (chain, error)
}

func (s *State) run(c chain, db int, args []string, out *reply.Writer) (wait store.Wait, waits bool) {
	s.tx.Begin(s.store, db)
	s.tx.SetCaller(s.caller)
	ok := s.invoke(c, args, out)
	if !ok {
		s.tx.NotePop(store.Pop{}) // a handler that fails has taken nothing
	}
	wait, waits = s.tx.End()
	return wait, waits && ok
}

// invoke calls the first handler of a chain, in the transaction under way.
func (s *State) invoke(c chain, args []string, out *reply.Writer) (ok bool) {
	spec := c[0]
	s.tx.RecordReads(s.tracked.readsOf(spec))
	defer s.tx.RecordReads(nil)
	return s.call(spec, out, func() error {
		if err := s.admit(spec, args); err != nil {
			return err
		}
		switch {
		case spec.Write != nil:
			err := spec.Write(&s.tx, args, out)
			if err == nil {
				s.headroom.noteWrite()
			}
			return err
		case spec.Read != nil:
			return spec.Read(&s.tx.View, args, out)
		case spec.Script != nil:
			return s.evaluate(spec, &s.tx.View, &s.tx, args, out)
		default:
			return spec.Wrap(&s.tx, args, wrapped{s, c[1:], args[spec.Keys.CommandAt:]}, out)
		}
	})
}

// A reading is the room that one call of Read needs.
type reading struct {
	view  store.View
	args  borrowedArgs
	reads receipt.Reads
}

var readings = sync.Pool{New: func() any { return new(reading) }}

// Read answers a read-only command outside the log, as of a time not before Now.
//
// It writes nothing and reports false if the answer would depend on a deadline
// that has passed by now but not by Now: a new leader could undo that expiry.
func (s *State) Read(cmd wire.Command, now Moment, seed uint64, out *reply.Writer) (ok bool) {
	r, start := readings.Get().(*reading), len(out.Buf)
	r.view = s.store.View(cmd.DB, now, seed)
	if cmd.Tracking.Reads {
		r.view.RecordReads(&r.reads)
	}
	args := r.args.borrow(cmd.Args)
	switch spec, err := s.acceptRead(cmd.User, args, &r.view); {
	case err != nil:
		out.Error(err.Error())
	case spec.Script != nil && spec.Flags.Has(command.ReadOnly):
		s.call(spec, out, func() error { return s.evaluate(spec, &r.view, nil, args, out) })
	case spec.Read == nil:
		out.Error(fmt.Sprintf("ERR '%s' writes, and cannot run outside the log", spec.Name))
	default:
		s.call(spec, out, func() error { return spec.Read(&r.view, args, out) })
	}
	if cmd.Tracking.Client != 0 {
		receipt.Write(out, 0, &r.reads)
	}
	if ok = !r.view.Premature(); !ok {
		out.Buf = out.Buf[:start]
	}
	r.view = store.View{}
	r.args.release()
	readings.Put(r)
	return ok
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

// borrowBytes returns bytes that must not be changed.
func borrowBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
