package core

import (
	"maps"
	"slices"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
)

type (
	readHandler   = func(v *store.View, args []string, out *reply.Writer) error
	writeHandler  = func(tx *store.Tx, args []string, out *reply.Writer) error
	wrapHandler   = func(tx *store.Tx, args []string, inner wrapped, out *reply.Writer) error
	directHandler = func(d direct, args []string, out *reply.Writer) error
)

// A spec is a row of the command table. A data command has one of the five
// handlers, which decides its Write or ReadOnly flag; the server's have none.
// XREAD is a write that also has a Read, for the requests that NeedsLog lets by.
type spec struct {
	Name    string
	Arity   int
	Flags   command.Flags
	Keys    command.Keys
	Syntax  string
	Summary string
	Read    readHandler
	Write   writeHandler
	Wrap    wrapHandler   // of a write that may run the command at Keys.CommandAt
	Direct  directHandler // of an internal write that needs more than a Tx
	Script  scriptHandler // of a command that runs a script; a write unless Flags has ReadOnly
	// Subcommands, chosen by the first argument, take the place of a handler.
	Subcommands []spec
	// Growth is for a command whose growth does not follow from having the flag grows or not.
	Growth growthRule

	info command.Info // what others see of the above
}

// Short names for the rows.
const (
	fast     = command.Fast
	grows    = command.DenyOOM
	blocking = command.Blocking
)

var (
	firstKey   = command.Keys{First: 1, Last: 1, Step: 1}
	twoKeys    = command.Keys{First: 1, Last: 2, Step: 1}
	onlyKeys   = command.Keys{First: 1, Last: -1, Step: 1}
	allButLast = command.Keys{First: 1, Last: -2, Step: 1}
)

func commandAt(position int) command.Keys { return command.Keys{CommandAt: position} }

// table has every command, by its name in lower case.
var table = buildTable(
	group("generic", keyCommands, expiryCommands, keyScanCommands, sortCommands, objectCommands),
	group("string", stringCommands, compareCommands, boundedCounterCommands, counterCommands, stringRangeCommands, subsequenceCommands),
	group("bitmap", bitmapCommands, bitfieldCommands),
	group("hash", hashCommands, hashScanCommands),
	group("list", listCommands, listPopCommands),
	group("set", setCommands, setAlgebraCommands, setScanCommands),
	group("sorted-set", sortedSetCommands, sortedRangeCommands, sortedPopCommands, sortedAlgebraCommands, sortedScanCommands),
	group("stream", streamCommands, streamReadCommands, streamGroupCommands, streamPendingCommands, streamClaimCommands, streamInfoCommands),
	group("coordination", lockCommands, sequenceCommands, onceCommands, throttleCommands),
	group("pubsub", publishCommands, subscriptionCommands, notificationCommands),
	group("transactions", transactionCommands),
	group(scriptingGroup, scriptCommands),
	group("server", databaseCommands, memoryCommands, maxMemoryCommands, userCommands),
)

func group(name string, families ...[]spec) []spec {
	specs := slices.Concat(families...)
	for i := range specs {
		s := &specs[i]
		access := command.ReadOnly
		if s.Read == nil && !s.Flags.Has(command.ReadOnly) || s.Write != nil {
			access = command.Write
		}
		s.info = command.Info{
			Name: s.Name, Arity: s.Arity, Flags: s.Flags | access, Keys: s.Keys,
			Group: name, Syntax: s.Syntax, Summary: s.Summary,
		}
		if s.Subcommands != nil {
			s.adoptSubcommands()
		}
	}
	return specs
}

func buildTable(groups ...[]spec) map[string]*spec {
	specs := slices.Concat(groups...)
	for _, info := range localCommands {
		specs = append(specs, spec{Name: info.Name, info: info})
	}
	byName := make(map[string]*spec)
	for i, s := range specs {
		if byName[s.Name] != nil || len(s.Name) > maxNameBytes {
			panic("command name repeated or too long: " + s.Name)
		}
		byName[s.Name] = &specs[i]
	}
	return byName
}

const maxNameBytes = 32

func find(name string) *spec {
	if len(name) > maxNameBytes {
		return nil
	}
	var lower [maxNameBytes]byte
	for i, c := range []byte(name) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return table[string(lower[:len(name)])]
}

// Lookup returns the command of that name, in any letter case, or nil if a
// client cannot call one so. It does not allocate.
func Lookup(name []byte) *command.Info {
	if s := find(borrow(name)); s != nil && !s.info.Flags.Has(command.Internal) {
		return &s.info
	}
	return nil
}

// Commands returns every command that a client can call, by name.
func Commands() []*command.Info {
	var infos []*command.Info
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if info := Lookup([]byte(name)); info != nil {
			infos = append(infos, info)
		}
	}
	return infos
}
