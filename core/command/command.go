// Package command describes commands: what the table knows about each without
// running it. Arity errors, routing, COMMAND and the command reference all
// derive from these descriptions.
package command

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// Info describes a command or a subcommand.
type Info struct {
	Name        string // lower case; "parent|name" for a subcommand, as in Redis
	Arity       int    // the number of arguments, the name included; -n means at least n
	Flags       Flags
	Keys        Keys
	Group       string // Redis's name for the family, such as "string" or "sorted-set"
	Syntax      string // the arguments, as in "key value [NX|XX] [GET]"
	Summary     string // one sentence
	Subcommands []Info // chosen by the first argument
}

// Flags is a set of a command's properties.
type Flags uint16

// The properties.
const (
	Write    Flags = 1 << iota // may change the data
	ReadOnly                   // reads the data and never changes it
	DenyOOM                    // may make the data grow
	Fast                       // takes constant or logarithmic time
	Blocking                   // may wait for another client
	Admin                      // manages the node or the cluster
	NoAuth                     // is allowed before AUTH
	Loading                    // is allowed while the node is loading
	Local                      // is run by the server, not by the state machine
	Internal                   // cannot be called by clients
	NoMulti                    // is refused inside a transaction
)

// Has reports whether f holds all of wanted.
func (f Flags) Has(wanted Flags) bool { return f&wanted == wanted }

// Keys says which arguments are keys. The command's name is at position 0.
type Keys struct {
	First   int // 0 if there is no range of keys
	Last    int // counted from the end if negative: -1 is the last argument
	Step    int
	CountAt int // if not 0, the position of a number that so many more keys follow
	// CommandAt, if not 0, is the position of a wrapped command, which runs to the
	// end of the arguments. The keys are that command's, and it may wrap another.
	CommandAt int
}

// CheckArity checks the number of arguments, the name included. The error's
// text is the whole reply.
func (i *Info) CheckArity(argc int) error {
	if argc == i.Arity || (i.Arity < 0 && argc >= -i.Arity) {
		return nil
	}
	return WrongArity(i.Name)
}

// Subcommand returns the subcommand of that name, in any letter case, or nil.
func (i *Info) Subcommand(name []byte) *Info {
	for n := range i.Subcommands {
		sub := &i.Subcommands[n]
		own := sub.Name[len(i.Name)+1:]
		if len(name) == len(own) && strings.EqualFold(string(name), own) {
			return sub
		}
	}
	return nil
}

// WrongArity returns Redis's error for a wrong number of arguments.
func WrongArity(name string) error {
	return errors.New("ERR wrong number of arguments for '" + name + "' command")
}

// RefusedSetting returns Redis's error for a setting that CONFIG SET cannot take.
func RefusedSetting(name, why string) error {
	return errors.New("ERR CONFIG SET failed (possibly related to argument '" + name + "') - " + why)
}

// maxQuotedBytes is how much of a client's words an error repeats.
const maxQuotedBytes = 128

// Unknown returns Redis's error for a command that is not in the table.
func Unknown(args [][]byte) error {
	var name, rest []byte
	if len(args) > 0 {
		name, args = args[0], args[1:]
	}
	for _, arg := range args {
		if len(rest) >= maxQuotedBytes {
			break
		}
		rest = fmt.Appendf(rest, "'%s' ", clip(arg, maxQuotedBytes-len(rest)))
	}
	return fmt.Errorf("ERR unknown command '%s', with args beginning with: %s", clip(name, maxQuotedBytes), rest)
}

// UnknownSubcommand returns Redis's error for a subcommand that i lacks.
func (i *Info) UnknownSubcommand(name []byte) error {
	return errors.New("ERR unknown subcommand '" + string(clip(name, maxQuotedBytes)) + "'. Try " + strings.ToUpper(i.Name) + " HELP.")
}

// clip cuts a word as C's "%.*s" does: at a limit, or at a zero byte.
func clip(word []byte, limit int) []byte {
	word, _, _ = bytes.Cut(word[:min(len(word), limit)], []byte{0})
	return word
}
