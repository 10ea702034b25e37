package describe

import (
	"slices"
	"strings"
)

// An argument is a node of the tree by which COMMAND DOCS gives a syntax.
type argument struct {
	name     string
	kind     string // "string", "pure-token", "oneof" or "block"
	token    string // of a pure-token
	optional bool
	multiple bool
	parts    []argument // of a oneof or a block
}

// parseSyntax reads the notation of command.Info's Syntax:
//
//	WORD        a keyword; any other word stands for a value
//	[a b]       optional
//	a [a ...]   repeated
//	A|B         a choice of keywords
//	[A a|B b]   a choice of all that stands on either side
func parseSyntax(syntax string) []argument {
	var words []string
	for _, word := range strings.Fields(strings.NewReplacer("[", " [ ", "]", " ] ").Replace(syntax)) {
		if !isKeyword(word) {
			word = strings.ReplaceAll(word, "|", " | ")
		}
		words = append(words, strings.Fields(word)...)
	}
	args, _, _ := parseGroup(words)
	return args
}

// parseGroup reads up to a closing bracket, or the end.
func parseGroup(words []string) (args []argument, repeats bool, rest []string) {
	var choices []argument
	for len(words) > 0 {
		word := words[0]
		if words = words[1:]; word == "]" {
			break
		}
		switch word {
		case "...":
			repeats = true
		case "|":
			choices, args = append(choices, combine("block", args)), nil
		case "[":
			inner, innerRepeats, after := parseGroup(words)
			args, words = appendOptional(args, inner, innerRepeats), after
		default:
			args = append(args, parseWord(word))
		}
	}
	if choices != nil {
		args = []argument{combine("oneof", append(choices, combine("block", args)))}
	}
	return args, repeats, words
}

func appendOptional(args, inner []argument, repeats bool) []argument {
	arg := combine("block", inner)
	arg.multiple = arg.multiple || repeats
	start := len(args) - len(inner)
	if repeats && start >= 0 && slices.EqualFunc(args[start:], inner, func(a, b argument) bool { return a.name == b.name }) {
		return append(args[:start], arg)
	}
	arg.optional = true
	return append(args, arg)
}

func parseWord(word string) argument {
	if !isKeyword(word) {
		return argument{name: word, kind: "string"}
	}
	var choices []argument
	for token := range strings.SplitSeq(word, "|") {
		choices = append(choices, argument{name: strings.ToLower(token), kind: "pure-token", token: token})
	}
	return combine("oneof", choices)
}

// combine makes one argument of several.
func combine(kind string, parts []argument) argument {
	if len(parts) == 1 {
		return parts[0]
	}
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	return argument{name: strings.Join(names, "-"), kind: kind, parts: parts}
}

func isKeyword(word string) bool { return word == strings.ToUpper(word) }
