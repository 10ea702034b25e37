package server

import (
	"slices"

	"holdfast/core/command"
)

var redacted = []byte("(redacted)")

// redact returns the arguments without those that may be a password, even of a
// command that was mistyped.
func redact(info *command.Info, args [][]byte) [][]byte {
	var isPublic func(i int) bool
	switch info.Name {
	case "auth":
		isPublic = func(i int) bool { return i == 0 }
	case "hello":
		public := publicInHello(args)
		isPublic = func(i int) bool { return public[i] }
	case "config|set": // a name that is not ours may be requirepass
		isPublic = func(i int) bool { return i < 3 || findSetting(args[i-i%2]) != nil }
	case "acl|setuser":
		isPublic = func(i int) bool { return i < 3 }
	case "acl|dryrun":
		isPublic = func(i int) bool { return i < 4 }
	default: // a wrapper around any of these is refused before it runs
		return args
	}
	shown := slices.Clone(args)
	for i := range shown {
		if !isPublic(i) {
			shown[i] = redacted
		}
	}
	return shown
}

func publicInHello(args [][]byte) map[int]bool {
	public := map[int]bool{0: true, 1: true}
	for i := 2; i < len(args); {
		switch {
		case is(args[i], "setname"):
			public[i], public[i+1] = true, true
			i += 2
		case is(args[i], "auth"):
			public[i] = true
			i += 3
		default:
			return public
		}
	}
	return public
}
