package core

import (
	"errors"

	"holdfast/core/command"
	"holdfast/core/random"
	"holdfast/core/reply"
	"holdfast/core/script"
	"holdfast/core/store"
)

var (
	errUnknownInScript   = errors.New("ERR Unknown Redis command called from script")
	errArityInScript     = errors.New("ERR Wrong number of args calling Redis command from script")
	errNotInScript       = errors.New("ERR This Redis command is not allowed from script")
	errWriteInReadScript = errors.New("ERR Write commands are not allowed from read-only scripts.")
	errUnknownToCheck    = errors.New("ERR Invalid command passed to redis.acl_check_cmd()")
)

// scripting is what a State has for scripts. It is no part of the replicated state.
type scripting struct {
	// resolve is resolveChain, which a row of the table cannot name: it reads the table.
	resolve func(room chain, args []string) (chain, error)
	find    func(name string) *spec
	log     func(script.LogLevel, string) // may be nil
}

func newScripting() scripting { return scripting{resolve: resolveChain, find: find} }

// OnScriptLog names who hears what scripts give to redis.log. Like OnPanic, a
// restored State needs it again, and reads may call it side by side.
func (s *State) OnScriptLog(log func(level script.LogLevel, message string)) { s.scripting.log = log }

// A scriptRun is one script's way to the data. It is a script.Host.
type scriptRun struct {
	state    *State
	view     *store.View
	tx       *store.Tx // nil outside the log
	readOnly bool
	flags    script.Flags
	room     [maxWrappers + 1]*spec
}

// evaluate calls a Script handler. In the log, view is that of tx.
func (s *State) evaluate(spec *spec, view *store.View, tx *store.Tx, args []string, out *reply.Writer) error {
	return spec.Script(&scriptRun{state: s, view: view, tx: tx, readOnly: spec.Flags.Has(command.ReadOnly)}, args, out)
}

func (r *scriptRun) run(s *script.Script, keys, argv []string, out *reply.Writer) (err error) {
	if r.flags, err = s.Compile(); err != nil {
		return err
	}
	if r.flags&script.NoWrites != 0 {
		r.readOnly = true
	} else if r.readOnly && r.flags&script.Declared != 0 {
		return errDeclaredWrites
	}
	if err := r.heedMemoryFlags(); err != nil {
		return err
	}
	defer r.view.Select(r.view.DB())
	return s.Run(r, keys, argv, out)
}

// Call is where every command of a script passes. One that would wait answers as at a time-out.
func (r *scriptRun) Call(args []string, out *reply.Writer) error {
	spec, err := r.admit(args)
	if err != nil {
		return err
	}
	if spec.info.Flags.Has(command.Local) {
		if err := r.permit(chain{spec}, args, out); err != nil {
			return err
		}
		return r.callLocal(spec, args, out)
	}
	c, err := r.state.scripting.resolve(r.room[:], args)
	if err == nil {
		err = r.permit(c, args, out)
	}
	switch {
	case err != nil:
		return err
	case c[len(c)-1].info.Group == scriptingGroup:
		return errNotInScript
	case r.readOnly && spec.Read == nil:
		return errWriteInReadScript
	}
	out.Steps += stepsOverData(r.view, c, args)
	if r.tx == nil {
		r.state.call(spec, out, func() error { return spec.Read(r.view, args, out) })
		return nil
	}
	bytesBefore := r.state.MemoryBytes()
	r.state.invoke(c, args, out)
	r.tx.End()
	out.Steps += stepsOfEffects(c, r.state.MemoryBytes()-bytesBefore, out.Buf)
	return nil
}

// admit finds a command's row, with the errors that Redis has for scripts.
func (r *scriptRun) admit(args []string) (*spec, error) {
	spec := r.state.scripting.find(args[0])
	if spec != nil && spec.Subcommands != nil && len(args) > 1 {
		spec = spec.subcommand(args[1])
	}
	switch {
	case spec == nil || spec.Flags.Has(command.Internal):
		return nil, errUnknownInScript
	case spec.info.CheckArity(len(args)) != nil:
		return nil, errArityInScript
	default:
		return spec, nil
	}
}

// callLocal answers those of the server's commands that are the same on every node.
func (r *scriptRun) callLocal(spec *spec, args []string, out *reply.Writer) error {
	switch {
	case spec.Name == "select":
		db, err := parseInt(args[1])
		if err != nil {
			return err
		}
		if !isDatabase(db) {
			return errNoSuchDatabase
		}
		r.view.Select(int(db))
		out.OK()
	case spec.Name != "ping" && spec.Name != "echo":
		return errNotInScript
	case len(args) == 1:
		out.Status("PONG")
	case len(args) == 2:
		out.BulkString(args[1])
	default:
		return errArity(args)
	}
	return nil
}

// Chance implements script.Host.
func (r *scriptRun) Chance() *random.Source { return r.view.Chance() }

// Log implements script.Host.
func (r *scriptRun) Log(level script.LogLevel, message string) {
	if log := r.state.scripting.log; log != nil {
		log(level, message)
	}
}
