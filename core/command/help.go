package command

import (
	"strings"

	"holdfast/core/reply"
)

// WriteHelp writes the reply of a command's HELP, in Redis's layout.
func WriteHelp(out *reply.Writer, parent string, subcommands []Info) {
	out.Array(1 + 2*len(subcommands))
	out.Status(strings.ToUpper(parent) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for _, sub := range subcommands {
		_, name, _ := strings.Cut(sub.Name, "|")
		out.Status(strings.TrimSpace(strings.ToUpper(name) + " " + sub.Syntax))
		out.Status("    " + sub.Summary)
	}
}
