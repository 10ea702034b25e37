package core

import (
	"errors"
	"iter"
	"slices"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var keyAfterSubcommand = command.Keys{First: 2, Last: 2, Step: 1}

var objectCommands = []spec{
	{Name: "object", Arity: -2, Summary: "Describes how a key is held.", Subcommands: []spec{
		{Name: "encoding", Arity: 3, Keys: keyAfterSubcommand, Read: ofExistingKey(objectEncoding),
			Syntax: "key", Summary: "Names the encoding that Redis would choose for a key's present value."},
		{Name: "refcount", Arity: 3, Keys: keyAfterSubcommand, Read: ofExistingKey(objectRefcount),
			Syntax: "key", Summary: "Gives 1 for any key that exists, since each has a value of its own."},
		{Name: "idletime", Arity: 3, Keys: keyAfterSubcommand, Read: ofExistingKey(refusing(errNoIdleTime)),
			Syntax: "key", Summary: "Answers that times of access are not tracked."},
		{Name: "freq", Arity: 3, Keys: keyAfterSubcommand, Read: ofExistingKey(refusing(errNoFrequency)),
			Syntax: "key", Summary: "Answers that frequencies of access are not tracked."},
	}},
}

var memoryCommands = []spec{
	{Name: "memory", Arity: -2, Summary: "Reports on the use of memory.", Subcommands: []spec{
		{Name: "usage", Arity: -3, Keys: keyAfterSubcommand, Read: memoryUsage,
			Syntax: "key [SAMPLES count]", Summary: "Gives the bytes that are accounted for a key and its value."},
	}},
}

var (
	errNoIdleTime  = errors.New("ERR idle time is not tracked: nothing is ever evicted, and reading a key leaves no trace")
	errNoFrequency = errors.New("ERR An LFU maxmemory policy is not selected, access frequency not tracked. " +
		"Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.")
)

// ofExistingKey makes a subcommand answer nil for a missing key.
func ofExistingKey(handler readHandler) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		if !v.Exists(args[2]) {
			out.Null()
			return nil
		}
		return handler(v, args, out)
	}
}

func refusing(err error) readHandler {
	return func(*store.View, []string, *reply.Writer) error { return err }
}

func objectRefcount(_ *store.View, _ []string, out *reply.Writer) error {
	out.Int(1)
	return nil
}

func objectEncoding(v *store.View, args []string, out *reply.Writer) error {
	out.BulkString(encodingOf(v, args[2]))
	return nil
}

// The default limits of Redis's compact encodings.
const (
	embstrBytes          = 44
	intsetMembers        = 512
	listpackFields       = 512
	listpackMembers      = 128
	listpackElementBytes = 64
	listpackListBytes    = 8 << 10
)

func encodingOf(v *store.View, name string) string {
	info, _ := v.Info(name)
	switch info.Kind {
	case value.KindString:
		text, _, _ := v.Text(name)
		return stringEncoding(text.Head(embstrBytes + 1))
	case value.KindHash:
		h, _ := v.Hash(name)
		return listpackOr("hashtable", h.Len() <= listpackFields && every(h.All(), func(f value.Field) bool { return fitsListpack(f.Name) && fitsListpack(f.Value) }))
	case value.KindSet:
		s, _ := v.Set(name)
		if s.Len() <= intsetMembers && every(s.All(), spellsInteger) {
			return "intset"
		}
		return listpackOr("hashtable", s.Len() <= listpackMembers && every(s.All(), fitsListpack))
	case value.KindSortedSet:
		z, _ := v.SortedSet(name)
		return listpackOr("skiplist", z.Len() <= listpackMembers && every(z.All(), func(m value.Scored) bool { return fitsListpack(m.Member) }))
	case value.KindList:
		const framingBytes = 2
		l, _ := v.List(name)
		bytes := 0
		return listpackOr("quicklist", every(l.Range(0, l.Len(), value.Left), func(element string) bool {
			bytes += framingBytes + len(element)
			return bytes <= listpackListBytes
		}))
	default:
		return info.Kind.String()
	}
}

func stringEncoding(text string) string {
	switch {
	case spellsInteger(text):
		return "int"
	case len(text) <= embstrBytes:
		return "embstr"
	}
	return "raw"
}

func listpackOr(general string, compact bool) string {
	if compact {
		return "listpack"
	}
	return general
}

func fitsListpack(element string) bool { return len(element) <= listpackElementBytes }

func spellsInteger(text string) bool {
	_, ok := integers.parse(text)
	return ok
}

func every[T any](items iter.Seq[T], holds func(T) bool) bool {
	for item := range items {
		if !holds(item) {
			return false
		}
	}
	return true
}

// memoryUsage has no use for SAMPLES, since the accounts are exact.
func memoryUsage(v *store.View, args []string, out *reply.Writer) error {
	for pair := range slices.Chunk(args[3:], 2) {
		if len(pair) < 2 || !is(pair[0], "samples") {
			return errSyntax
		}
		samples, err := parseInt(pair[1])
		if err != nil {
			return err
		}
		if samples < 0 {
			return errSyntax
		}
	}
	if bytes, found := v.KeyBytes(args[2]); found {
		out.Int(bytes)
	} else {
		out.Null()
	}
	return nil
}
