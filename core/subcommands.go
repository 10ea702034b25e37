package core

import (
	"fmt"
	"slices"
	"strings"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
)

// adoptSubcommands completes the rows of a command's subcommands, and adds HELP.
// The command counts as a write if any of them is one.
func (s *spec) adoptSubcommands() {
	help := spec{Name: "help", Arity: 2, Summary: "Lists the subcommands.", Read: listSubcommands(&s.info.Subcommands)}
	rows := slices.Concat(s.Subcommands, []spec{help})
	for i := range rows {
		rows[i].Name = s.Name + "|" + rows[i].Name
	}
	s.Subcommands = group(s.info.Group, rows)
	for _, sub := range s.Subcommands {
		s.info.Subcommands = append(s.info.Subcommands, sub.info)
	}
	if !slices.ContainsFunc(s.Subcommands, func(sub spec) bool { return sub.Read == nil }) {
		s.info.Flags = s.Flags | command.ReadOnly
	}
}

// subcommand returns the row of that name, in any letter case, or nil.
func (s *spec) subcommand(name string) *spec {
	for i := range s.Subcommands {
		if sub := &s.Subcommands[i]; is(name, sub.Name[len(s.Name)+1:]) {
			return sub
		}
	}
	return nil
}

// listSubcommands makes the handler of HELP.
func listSubcommands(subcommands *[]command.Info) readHandler {
	return func(_ *store.View, args []string, out *reply.Writer) error {
		command.WriteHelp(out, args[0], *subcommands)
		return nil
	}
}

// errSubcommandSyntax is for a subcommand's options.
func errSubcommandSyntax(args []string) error {
	return fmt.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", args[1], strings.ToUpper(args[0]))
}
