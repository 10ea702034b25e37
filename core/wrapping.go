package core

import (
	"fmt"
	"iter"

	"holdfast/core/command"
	"holdfast/core/reply"
)

// A chain is the rows that one request goes through: any wrappers, the
// outermost first, and then the command that they wrap.
type chain []*spec

// resolveChain finds a request's rows, using room. It refuses the request as a
// whole, so no wrapper acts on a command that cannot run.
func resolveChain(room chain, args []string) (chain, error) {
	c := room[:0]
	for rest := args; ; {
		spec, err := resolve(rest)
		switch {
		case len(c) > 0 && spec != nil && spec.Flags.Has(command.Internal):
			return nil, errUnknown(rest)
		case err != nil:
			return nil, err
		case spec.Wrap == nil:
			c = append(c, spec)
			return c, checkRequestIDs(c, args)
		case len(c) == maxWrappers:
			return nil, errWrappedTooDeep
		}
		c, rest = append(c, spec), rest[spec.Keys.CommandAt:]
	}
}

// resolve finds a command's row, and says if it has no handler or cannot take that many arguments.
func resolve(args []string) (*spec, error) {
	spec := find(args[0])
	switch {
	case spec == nil:
		return nil, errUnknown(args)
	case spec.info.Flags.Has(command.Local):
		return spec, fmt.Errorf("ERR '%s' needs a connection, and cannot run here", spec.Name)
	case spec.Subcommands != nil && len(args) > 1:
		sub := spec.subcommand(args[1])
		if sub == nil {
			return spec, spec.info.UnknownSubcommand(borrowBytes(args[1]))
		}
		spec = sub
	}
	return spec, spec.info.CheckArity(len(args))
}

func errUnknown(args []string) error { return command.Unknown(commandOf(args).Args) }

// levels yields each row with the arguments that are its own, without its name.
func (c chain) levels(args []string) iter.Seq2[*spec, []string] {
	return func(yield func(*spec, []string) bool) {
		rest := args
		for _, spec := range c {
			end := len(rest)
			if spec.Wrap != nil {
				end = spec.Keys.CommandAt
			}
			if !yield(spec, rest[1:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// innermost returns the arguments of the command inside the wrappers.
func (c chain) innermost(args []string) []string {
	for _, wrapper := range c[:len(c)-1] {
		args = args[wrapper.Keys.CommandAt:]
	}
	return args
}

// wrapped is the command inside a wrapper.
type wrapped struct {
	state *State
	chain chain
	args  []string
}

// run writes the command's reply, be that an error. A command that would wait
// answers as if its time had run out.
func (w wrapped) run(out *reply.Writer) {
	w.state.invoke(w.chain, w.args, out)
	w.state.tx.RefuseToWait()
}

// Unwrap returns the command inside any wrappers, whose keys are the request's.
// It stops at a wrapper that has too few arguments.
func Unwrap(args [][]byte) [][]byte {
	for {
		info := Lookup(args[0])
		if info == nil || info.Keys.CommandAt == 0 || info.CheckArity(len(args)) != nil {
			return args
		}
		args = args[info.Keys.CommandAt:]
	}
}
