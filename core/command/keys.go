package command

import (
	"strings"

	"holdfast/core/number"
)

// A Word is an argument, as the server or the state machine holds it.
type Word interface{ string | []byte }

func is[W Word](arg W, keyword string) bool {
	return len(arg) == len(keyword) && strings.EqualFold(string(arg), keyword)
}

// HasKeys reports whether any of the command's arguments can be a key.
func (i *Info) HasKeys() bool { return i.Keys != Keys{} || i.HasMovableKeys() }

// HasMovableKeys reports whether it takes reading the arguments to find the keys.
func (i *Info) HasMovableKeys() bool {
	return i.Keys.CountAt > 0 || i.Keys.CommandAt > 0 || i.Name == "sort" || i.readsStreams()
}

func (i *Info) readsStreams() bool { return i.Name == "xread" || i.Name == "xreadgroup" }

// EachKey visits the position of each key among args, whose number suits the
// command. It reports false if the arguments that say where the keys are make no
// sense, in which case the command's handler refuses them too.
func EachKey[W Word](info *Info, args []W, visit func(position int)) (ok bool) {
	at := info.Keys
	if at.Last < 0 {
		at.Last += len(args)
	}
	for i := at.First; i > 0 && i <= at.Last && i < len(args); i += at.Step {
		visit(i)
	}
	var first, count int
	switch ok = true; {
	case at.CountAt > 0:
		first, count, ok = countedKeys(info, args)
	case info.Name == "sort":
		first, count = sortDestination(args)
	case info.readsStreams():
		first, count, ok = streamKeys(args)
	}
	for i := range count {
		visit(first + i)
	}
	return ok
}

func countedKeys[W Word](info *Info, args []W) (first, count int, ok bool) {
	first = info.Keys.CountAt + 1
	n, ok := number.ParseInt([]byte(args[info.Keys.CountAt]))
	if !ok || n < 0 || n > int64(len(args)-first) || n == 0 && info.Group != "scripting" {
		return 0, 0, false
	}
	return first, int(n), true
}

func sortDestination[W Word](args []W) (first, count int) {
	for i := 2; i < len(args)-1; i++ {
		switch arg := args[i]; {
		case is(arg, "limit"):
			i += 2
		case is(arg, "by"), is(arg, "get"):
			i++
		case is(arg, "store"):
			i++
			first, count = i, 1
		}
	}
	return first, count
}

// streamKeys finds the first half of what follows STREAMS.
func streamKeys[W Word](args []W) (first, count int, ok bool) {
	for i := 1; i < len(args); i++ {
		switch arg, rest := args[i], len(args)-i-1; {
		case is(arg, "group"):
			i += 2
		case is(arg, "count"), is(arg, "block"):
			i++
		case is(arg, "noack"):
		case is(arg, "streams") && rest > 0 && rest%2 == 0:
			return i + 1, rest / 2, true
		default:
			return 0, 0, false
		}
	}
	return 0, 0, false
}
