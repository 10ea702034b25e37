package core

import (
	"slices"
	"strings"
	"testing"

	"holdfast/core/command"
)

func TestLookup(t *testing.T) {
	if info := Lookup([]byte("gEt")); info == nil || info.Name != "get" || !info.Flags.Has(command.ReadOnly) {
		t.Errorf("gEt is %+v", info)
	}
	for _, name := range []string{"", "ge", KeyspaceStats, "\u212aeys", strings.Repeat("g", 1000)} {
		if info := Lookup([]byte(name)); info != nil {
			t.Errorf("%q is %s", name, info.Name)
		}
	}
}

func TestEveryCommandIsDescribed(t *testing.T) {
	infos := Commands()
	if !slices.IsSortedFunc(infos, func(a, b *command.Info) int { return strings.Compare(a.Name, b.Name) }) {
		t.Error("the commands are not sorted")
	}
	for _, info := range dataCommands() {
		required, _, optional := strings.Cut(info.Syntax, "[")
		if info.Flags.Has(command.Write) == info.Flags.Has(command.ReadOnly) || info.Summary == "" ||
			optional != (info.Arity < 0) || !optional && info.Arity != len(strings.Split(info.Name, "|"))+len(strings.Fields(required)) {
			t.Errorf("%+v does not add up", info)
		}
	}
}

func TestCommandsThatCannotRunGetAnError(t *testing.T) {
	newSession(t).play(
		"NOPE a -> !ERR unknown command 'NOPE', with args beginning with: 'a' ",
		"GET -> !ERR wrong number of arguments for 'get' command",
		"MSet a 1 b -> !ERR wrong number of arguments for 'mset' command",
		"PING -> !ERR 'ping' needs a connection, and cannot run here",
	)
}
