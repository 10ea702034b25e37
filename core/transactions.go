package core

import (
	"errors"
	"slices"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

const (
	transactionName = "holdfast.exec"
	watchName       = "holdfast.watch"
)

var transactionCommands = []spec{
	{Name: transactionName, Arity: 3, Flags: command.Internal, Direct: runTransaction,
		Summary: "Runs commands as one step, unless a watched key has changed."},
	{Name: watchName, Arity: -1, Flags: command.Internal, Read: watchKeys,
		Summary: "Describes the present state of keys, for a later transaction."},
}

var (
	errMalformed        = errors.New("ERR internal error: the node sent a malformed command")
	errNotInTransaction = errors.New("ERR Command not allowed inside a transaction")
	errReplyLeftOut     = errors.New("ERR the transaction's replies exceed the limit of " + largestText + "; this command ran, but its reply is left out")
)

// Transaction returns the write that runs commands, each from wire.AppendCommand,
// as one step. It replies with an array of their replies, or with the null array
// if a key has changed since its watch; watches is the replies to Watch, joined.
// Nothing inside waits, and waiters are served after the last command.
func Transaction(watches, commands []byte) wire.Command {
	return wire.Command{Args: [][]byte{[]byte(transactionName), watches, commands}}
}

// Watch returns the read whose reply, a bulk string, lets a Transaction tell
// whether the keys have changed since. No state is kept for it.
func Watch(db int, keys [][]byte) wire.Command {
	return wire.Command{DB: db, Args: slices.Concat([][]byte{[]byte(watchName)}, keys)}
}

func watchKeys(v *store.View, args []string, out *reply.Writer) error {
	var b []byte
	for _, name := range args[1:] {
		w := v.Watch(name)
		b = wire.AppendBool(wire.AppendBytes(append(b, byte(w.DB)), w.Name), w.Existed)
		b = wire.AppendUint(wire.AppendUint(b, w.Version), w.Deletions)
	}
	out.Bulk(b)
	return nil
}

func (s *State) disturbed(watches []byte) (bool, error) {
	in := wire.NewReader(watches)
	disturbed := in.More() && s.store.Disturbed(func(yield func(store.Watch) bool) {
		for in.More() {
			w := store.Watch{DB: int(in.Byte()), Name: borrow(in.Bytes()), Existed: in.Bool(), Version: in.Uint(), Deletions: in.Uint()}
			if w.DB >= wire.Databases {
				in.Fail()
			}
			if in.Err() != nil || !yield(w) {
				return
			}
		}
	})
	return disturbed, in.Err()
}

func runTransaction(d direct, args []string, out *reply.Writer) error {
	disturbed, err := d.disturbed(borrowBytes(args[1]))
	switch {
	case err != nil:
		return errMalformed
	case disturbed:
		out.NullArray()
		return nil
	}
	return d.runAll(borrowBytes(args[2]), d.store.Capacity().LargestBytes(), out)
}

// runAll runs every write, whatever the size of the replies. From the one that
// passes limitBytes on, reads are refused and long replies left out.
func (d direct) runAll(commands []byte, limitBytes int, out *reply.Writer) error {
	var cmd wire.Command
	count, argCount, in := 0, 0, wire.NewReader(commands)
	for ; in.More(); count++ {
		in.Command(&cmd)
		argCount += len(cmd.Args)
	}
	if in.Err() != nil {
		return errMalformed
	}
	if err := d.admitTransaction(commands, argCount); err != nil {
		return err
	}
	var args borrowedArgs
	var refusal error // of reads
	end, lastStep := len(out.Buf)+limitBytes, out.Steps+maxTransactionSteps
	out.Array(count)
	for in = wire.NewReader(commands); in.More(); args.release() {
		in.Command(&cmd)
		start := len(out.Buf)
		if out.Steps >= lastStep {
			refusal = errTransactionCostly
		}
		if err := d.runQueued(cmd.DB, args.borrow(cmd.Args), refusal, out); err != nil {
			out.Error(err.Error())
		} else if len(out.Buf) > end && len(out.Buf)-start > len(errReplyLeftOut.Error()) {
			out.Buf, refusal = out.Buf[:start], errReplyTooLarge
			out.Error(errReplyLeftOut.Error())
		}
	}
	return nil
}

func (d direct) runQueued(db int, args []string, readRefusal error, out *reply.Writer) error {
	c, err := d.resolve(d.chain[:], args)
	if err == nil {
		err = permitQueued(d.caller, c, args)
	}
	switch {
	case err != nil:
		return err
	case c[0].Direct != nil:
		return errNotInTransaction
	case readRefusal != nil && isRefusable(c[len(c)-1], readRefusal): // inside a wrapper too
		return readRefusal
	}
	start := len(out.Buf)
	// One that would wait answers as at a time-out, but for these two in Redis.
	if _, waits := d.run(c, db, args, out); waits && (c[0].Name == "blmove" || c[0].Name == "brpoplpush") {
		out.Buf = out.Buf[:start]
		out.Null()
	}
	return nil
}

// isRefusable reports whether a transaction that has passed a limit leaves out a command.
func isRefusable(spec *spec, limit error) bool {
	compilesOrRuns := spec.Script != nil || spec.Name == "script|load"
	return spec.Read != nil || spec.Flags.Has(command.ReadOnly) || compilesOrRuns && errors.Is(limit, errTransactionCostly)
}
