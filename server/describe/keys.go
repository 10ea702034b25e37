package describe

import (
	"bytes"

	"holdfast/core/command"
	"holdfast/core/number"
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

// keyFinders serve the commands whose keys can be found only by reading their
// options. Each returns the keys beyond those that command.Keys describes.
var keyFinders = map[string]func(args [][]byte) (keys [][]byte, ok bool){
	"sort":       sortDestination,
	"xread":      streamKeys,
	"xreadgroup": streamKeys,
}

// HasKeys reports whether any of the command's arguments can be a key.
func HasKeys(info *command.Info) bool {
	return info.Keys != command.Keys{} || keyFinders[info.Name] != nil
}

func hasMovableKeys(info *command.Info) bool {
	return info.Keys.CountAt > 0 || info.Keys.CommandAt > 0 || keyFinders[info.Name] != nil
}

// Keys returns the keys among args, whose number suits the command. It reports
// false if the arguments that say where the keys are make no sense.
func Keys(info *command.Info, args [][]byte) (keys []Key, ok bool) {
	var names [][]byte
	at := info.Keys
	if at.Last < 0 {
		at.Last += len(args)
	}
	for i := at.First; i > 0 && i <= at.Last && i < len(args); i += at.Step {
		names = append(names, args[i])
	}
	if at.CountAt > 0 {
		counted := args[at.CountAt+1:]
		count, ok := number.ParseInt(args[at.CountAt])
		if !ok || count < 0 || count == 0 && info.Group != "scripting" || count > int64(len(counted)) {
			return nil, false
		}
		names = append(names, counted[:count]...)
	}
	if find := keyFinders[info.Name]; find != nil {
		found, ok := find(args)
		if !ok {
			return nil, false
		}
		names = append(names, found...)
	}
	for _, name := range names {
		keys = append(keys, Key{Name: name, Written: info.Flags.Has(command.Write)})
	}
	return keys, true
}

func sortDestination(args [][]byte) (keys [][]byte, ok bool) {
	for i := 2; i < len(args)-1; i++ {
		switch string(bytes.ToLower(args[i])) {
		case "limit":
			i += 2
		case "by", "get":
			i++
		case "store":
			i++
			keys = args[i : i+1]
		}
	}
	return keys, true
}

// streamKeys returns the first half of what follows STREAMS.
func streamKeys(args [][]byte) (keys [][]byte, ok bool) {
	for i := 1; i < len(args); i++ {
		switch string(bytes.ToLower(args[i])) {
		case "group":
			i += 2
		case "count", "block":
			i++
		case "noack":
		case "streams":
			rest := args[i+1:]
			return rest[:len(rest)/2], len(rest) > 0 && len(rest)%2 == 0
		default:
			return nil, false
		}
	}
	return nil, false
}
