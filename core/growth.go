package core

import (
	"errors"
	"strings"

	"holdfast/core/reply"
	"holdfast/core/script"
	"holdfast/core/store"
	"holdfast/core/waiters"
	"holdfast/core/wire"
)

var (
	errOutOfMemory        = store.ErrOutOfMemory
	errTransactionOOM     = errors.New("EXECABORT Transaction discarded because of: " + errOutOfMemory.Error())
	errScriptOOM          = errors.New("OOM allow-oom flag is not set on the script, can not run it when used memory > 'maxmemory'")
	errTooManyToCombine   = errors.New("ERR the result could exceed the limit of a third of the smallest voter's memory")
	errValueTooLargeToFit = errors.New("ERR the string would exceed the limit of an eighth of the smallest voter's memory")
)

// A growth says how a request can add to the data, and so when it is refused.
type growth int

const (
	// noGrowth is never refused. It adds nothing, or a deadline to a key.
	noGrowth growth = iota
	// incidentalGrowth is the bookkeeping of a request that is there to move or
	// consume data. It may use the reserve above maxmemory.
	incidentalGrowth
	// plainGrowth is refused past maxmemory.
	plainGrowth
)

// A growthRule judges a request by its arguments, and by the data as s.tx shows them.
// So a full cluster still serves the uses of a growing command that only read, or
// that renew or release a lock, be it one that a client library has built from a key.
type growthRule = func(s *State, args []string) growth

func incidental(*State, []string) growth { return incidentalGrowth }

func growsUnless(addsNothing bool) growth {
	if addsNothing {
		return noGrowth
	}
	return plainGrowth
}

func (s *State) growthOf(spec *spec, args []string) growth {
	if spec.Growth != nil {
		return spec.Growth(s, args)
	}
	return growsUnless(!spec.Flags.Has(grows))
}

// isRefused is for a request that finds the data past maxmemory, or does not fit below the ceiling.
func (g growth) isRefused(fits bool) bool { return g == plainGrowth || g == incidentalGrowth && !fits }

// elementBytes is about the most that is accounted for an argument besides its text.
const elementBytes = 40

// A headroom is what the request under way may do about maxmemory.
type headroom struct {
	// full is set if the request began past maxmemory, until it has written. As in
	// Redis, a transaction or script that has begun to write gets to finish.
	full    bool
	serving bool   // it is a waiter's turn
	writes  uint64 // counts the write handlers that have succeeded
}

func (h *headroom) noteWrite() { h.full, h.writes = false, h.writes+1 }

// admit decides whether a handler may run. Those that can add much
// more than their arguments hold also ask Tx.Afford.
func (s *State) admit(spec *spec, args []string) error {
	if fits := s.fits(args); (s.headroom.full || !fits) && s.growthOf(spec, args).isRefused(fits) {
		return errOutOfMemory
	}
	return nil
}

// fits reports whether the arguments could be kept without passing the ceiling.
func (s *State) fits(args []string) bool { return keptBytes(args) <= s.store.SpareBytes() }

// mayWait reports whether there is room for a waiter, and for its place in each line.
func (s *State) mayWait(wait store.Wait, args []string) bool {
	return wait.TimeoutMs == store.NoWait || keptBytes(args)+int64(waiters.LineBytes*len(wait.Names)) <= s.store.SpareBytes()
}

func keptBytes(args []string) (bytes int64) {
	for _, arg := range args {
		bytes += int64(elementBytes + len(arg))
	}
	return bytes
}

// admitTransaction refuses a transaction as a whole, so that it does not meet
// maxmemory half-way. The commands are well-formed.
func (d direct) admitTransaction(commands []byte, argCount int) error {
	fits := int64(len(commands)+argCount*elementBytes) <= d.store.SpareBytes()
	if fits && !d.headroom.full {
		return nil
	}
	var cmd wire.Command
	var args borrowedArgs
	for in := wire.NewReader(commands); in.More(); args.release() {
		in.Command(&cmd)
		if d.growthOfRequest(cmd.DB, args.borrow(cmd.Args)).isRefused(fits) {
			return errTransactionOOM
		}
	}
	return nil
}

// growthOfRequest looks inside wrappers, as far as they would run anything.
func (d direct) growthOfRequest(db int, args []string) (most growth) {
	c, err := d.resolve(d.chain[:], args)
	if err != nil {
		return noGrowth
	}
	d.tx.Begin(d.store, db)
	d.tx.SetCaller(d.caller)
	for _, spec := range c {
		g := d.growthOf(spec, args)
		if spec.Name == onceName && g == noGrowth {
			break
		}
		most, args = max(most, g), args[spec.Keys.CommandAt:]
	}
	return most
}

// heedMemoryFlags settles at its start whether a script that declares its flags may write.
func (r *scriptRun) heedMemoryFlags() error {
	switch {
	case r.tx == nil || r.readOnly || r.flags&script.Declared == 0:
	case r.flags&script.AllowOOM != 0:
		r.state.headroom.full = false
	case r.state.headroom.full:
		return errScriptOOM
	}
	return nil
}

// affordCombining checks that the result of an operation on sorted sets can be
// built. A member of a plain set takes more than twice its size there.
func affordCombining(v *store.View, members int) error {
	const memberBytes = 80
	if nodeBytes := v.Capacity().NodeBytes; nodeBytes != 0 && int64(members)*memberBytes > nodeBytes/3 {
		return errTooManyToCombine
	}
	return nil
}

// runUnlessFull is run, and reports false if the command was refused for want
// of memory before it had changed anything.
func (w wrapped) runUnlessFull(out *reply.Writer) (ran bool) {
	start, writes := len(out.Buf), w.state.headroom.writes
	w.run(out)
	in := wire.NewReader(out.Buf[start:])
	e := reply.Next(&in)
	return e.Kind != reply.Error || w.state.headroom.writes != writes || !strings.HasPrefix(borrow(e.Text), "OOM ")
}

// affordText checks that a string may grow from one length to another.
func affordText(tx *store.Tx, from, to int) error {
	if to > from && to > tx.LargestBytes() {
		return errValueTooLargeToFit
	}
	return tx.Afford(int64(to - from))
}
