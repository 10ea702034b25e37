package describe

import (
	"holdfast/core/command"
	"holdfast/core/reply"
)

// Docs writes a command's name and its entry in COMMAND DOCS.
func Docs(w *reply.Writer, info *command.Info) {
	w.BulkString(info.Name)
	m := openMap(w)
	m.text("summary", info.Summary)
	m.text("group", info.Group)
	m.arguments(parseSyntax(info.Syntax))
	if len(info.Subcommands) > 0 {
		m.key("subcommands")
		w.Map(len(info.Subcommands))
		for i := range info.Subcommands {
			Docs(w, &info.Subcommands[i])
		}
	}
}

// A docMap is a map being written, which leaves out what is empty.
type docMap struct {
	w      *reply.Writer
	header reply.Header
	size   int
}

func openMap(w *reply.Writer) *docMap { return &docMap{w: w, header: w.Open(reply.Map)} }

func (m *docMap) key(name string) {
	m.size++
	m.w.SetLen(m.header, m.size)
	m.w.BulkString(name)
}

func (m *docMap) text(name, value string) {
	if value != "" {
		m.key(name)
		m.w.BulkString(value)
	}
}

func (m *docMap) arguments(args []argument) {
	if len(args) == 0 {
		return
	}
	m.key("arguments")
	m.w.Array(len(args))
	for _, arg := range args {
		entry := openMap(m.w)
		entry.text("name", arg.name)
		entry.text("type", arg.kind)
		entry.text("token", arg.token)
		var flags []string
		if arg.optional {
			flags = append(flags, "optional")
		}
		if arg.multiple {
			flags = append(flags, "multiple")
		}
		if flags != nil {
			entry.key("flags")
			statusSet(m.w, "", flags)
		}
		entry.arguments(arg.parts)
	}
}
