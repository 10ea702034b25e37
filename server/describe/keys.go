package describe

import (
	"holdfast/core/command"
	"holdfast/core/reply"
)

// A Key is one of a command's arguments, and whether the command may change it.
type Key struct {
	Name    []byte
	Written bool
}

// WriteFlags writes how the key is used, as in a key specification.
func (k Key) WriteFlags(w *reply.Writer) {
	access := "RO"
	if k.Written {
		access = "RW"
	}
	statusSet(w, "", []string{access})
}

// Keys returns the keys among args, whose number suits the command. It reports
// false if the arguments that say where the keys are make no sense.
func Keys(info *command.Info, args [][]byte) (keys []Key, ok bool) {
	ok = command.EachKey(info, args, func(position int) {
		keys = append(keys, Key{Name: args[position], Written: info.Flags.Has(command.Write)})
	})
	return keys, ok
}
