package server

import (
	"errors"
	"fmt"
	"strings"

	"holdfast/core/glob"
	"holdfast/core/number"
)

var (
	errSyntax     = errors.New("ERR syntax error")
	errNotInteger = errors.New("ERR value is not an integer or out of range")
)

// errSubcommandSyntax is Redis's error for a subcommand with too many arguments.
func errSubcommandSyntax(args [][]byte) error {
	return fmt.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", args[1], strings.ToUpper(string(args[0])))
}

// is reports whether arg is the keyword, in any letter case.
func is(arg []byte, keyword string) bool {
	return len(arg) == len(keyword) && strings.EqualFold(string(arg), keyword)
}

// matchesName matches a pattern in any letter case against a lower-case name.
func matchesName(pattern []byte, name string) bool {
	return glob.Match(strings.ToLower(string(pattern)), name)
}

// parseInt returns the given error for anything but an integer.
func parseInt(arg []byte, otherwise error) (int64, error) {
	n, ok := number.ParseInt(arg)
	if !ok {
		return 0, otherwise
	}
	return n, nil
}

func texts(args [][]byte) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = string(arg)
	}
	return all
}
