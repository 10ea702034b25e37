package describe

import (
	"regexp"
	"strings"
	"testing"

	"holdfast/core"
	"holdfast/core/command"
)

// show prints arguments as redis-cli does, with each block and choice between the marks.
func show(args []argument, separator, left, right string) string {
	var words []string
	for _, arg := range args {
		word := arg.name
		switch arg.kind {
		case "pure-token":
			word = arg.token
		case "block":
			word = left + show(arg.parts, " ", left, right) + right
		case "oneof":
			word = left + show(arg.parts, "|", left, right) + right
		}
		if arg.multiple {
			word += " [" + word + " ...]"
		}
		if arg.optional {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, separator)
}

func TestSyntaxTree(t *testing.T) {
	for syntax, want := range map[string]string{
		"key LEFT|RIGHT LEFT|RIGHT":         "key (LEFT|RIGHT) (LEFT|RIGHT)",
		"[EX seconds|PX ms|KEEPTTL]":        "[((EX seconds)|(PX ms)|KEEPTTL)]",
		"[AGGREGATE SUM|MIN]":               "[(AGGREGATE (SUM|MIN))]",
		"key field value [field value ...]": "key (field value) [(field value) ...]",
		"name [arg ...]":                    "name [arg [arg ...]]",
	} {
		if got := show(parseSyntax(syntax), " ", "(", ")"); got != want {
			t.Errorf("%s: got %s; want %s", syntax, got, want)
		}
	}
}

// shorten gives an optional repeated part its other spelling.
func shorten(syntax string) string {
	for _, match := range regexp.MustCompile(`\[([^][]+) \.\.\.\]`).FindAllStringSubmatch(syntax, -1) {
		syntax = strings.ReplaceAll(syntax, "["+match[1]+" "+match[0]+"]", match[0])
	}
	return syntax
}

func TestEverySyntaxSurvivesParsing(t *testing.T) {
	for _, parent := range core.Commands() {
		for _, info := range append([]command.Info{*parent}, parent.Subcommands...) {
			if got := show(parseSyntax(info.Syntax), " ", "", ""); got != info.Syntax && shorten(got) != info.Syntax {
				t.Errorf("%s: got %s; want %s", info.Name, got, info.Syntax)
			}
		}
	}
}
