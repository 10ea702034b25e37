// Package describe presents the command table in the shapes of Redis's COMMAND
// replies, from which clients learn key positions and redis-cli its hints.
package describe

import (
	"holdfast/core/command"
	"holdfast/core/reply"
)

// Info writes a command's entry in COMMAND INFO.
func Info(w *reply.Writer, info *command.Info) {
	w.Array(10)
	w.BulkString(info.Name)
	w.Int(int64(info.Arity))
	statusSet(w, "", flags(info))
	w.Int(int64(info.Keys.First))
	w.Int(int64(info.Keys.Last))
	w.Int(int64(info.Keys.Step))
	statusSet(w, "@", info.Categories().Names())
	w.Set(0) // tips, which guide the clients of Redis Cluster
	keySpecs(w, info)
	w.Array(len(info.Subcommands))
	for i := range info.Subcommands {
		Info(w, &info.Subcommands[i])
	}
}

type flagName struct {
	flag command.Flags
	name string
}

var (
	flagNames = []flagName{
		{command.Write, "write"}, {command.ReadOnly, "readonly"}, {command.DenyOOM, "denyoom"},
		{command.Admin, "admin"}, {command.Blocking, "blocking"}, {command.Loading, "loading"},
		{command.Fast, "fast"}, {command.NoAuth, "no_auth"}, {command.NoMulti, "no_multi"},
	}
)

func namesOf(flags command.Flags, table []flagName) (names []string) {
	for _, row := range table {
		if flags.Has(row.flag) {
			names = append(names, row.name)
		}
	}
	return names
}

func flags(info *command.Info) []string {
	names := namesOf(info.Flags, flagNames)
	if info.HasMovableKeys() {
		names = append(names, "movablekeys")
	}
	return names
}

func statusSet(w *reply.Writer, prefix string, names []string) {
	w.Set(len(names))
	for _, name := range names {
		w.Status(prefix + name)
	}
}

type figure struct {
	name  string
	value int
}

func keySpecs(w *reply.Writer, info *command.Info) {
	header, count, keys := w.Open(reply.Set), 0, info.Keys
	if keys.First > 0 {
		last := keys.Last
		if last > 0 {
			last -= keys.First
		}
		keySpec(w, info, keys.First, "range", figure{"lastkey", last}, figure{"keystep", keys.Step}, figure{"limit", 0})
		count++
	}
	if keys.CountAt > 0 {
		keySpec(w, info, keys.CountAt, "keynum", figure{"keynumidx", 0}, figure{"firstkey", 1}, figure{"keystep", 1})
		count++
	}
	w.SetLen(header, count)
}

func keySpec(w *reply.Writer, info *command.Info, index int, method string, figures ...figure) {
	w.Map(3)
	w.BulkString("flags")
	Key{Written: info.Flags.Has(command.Write)}.WriteFlags(w)
	searchStep(w, "begin_search", "index", figure{"index", index})
	searchStep(w, "find_keys", method, figures...)
}

func searchStep(w *reply.Writer, name, method string, figures ...figure) {
	w.BulkString(name)
	w.Map(2)
	w.BulkString("type")
	w.BulkString(method)
	w.BulkString("spec")
	w.Map(len(figures))
	for _, f := range figures {
		w.BulkString(f.name)
		w.Int(int64(f.value))
	}
}
