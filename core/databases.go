package core

import (
	"errors"
	"math"
	"strconv"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

// KeyspaceStats is the internal command behind INFO's keyspace section. Its
// reply has an array for each database: its keys, and how many of those expire.
const KeyspaceStats = "holdfast.keyspace"

var databaseCommands = []spec{
	{Name: "dbsize", Arity: 1, Flags: fast, Read: dbsize,
		Summary: "Counts the keys of the selected database."},
	{Name: "flushdb", Arity: -1, Write: flushdb,
		Syntax: "[ASYNC|SYNC]", Summary: "Removes every key of the selected database."},
	{Name: "flushall", Arity: -1, Write: flushall,
		Syntax: "[ASYNC|SYNC]", Summary: "Removes every key of every database."},
	{Name: "swapdb", Arity: 3, Flags: fast, Write: swapdb,
		Syntax: "index1 index2", Summary: "Exchanges the keys of two databases."},
	{Name: "time", Arity: 1, Flags: fast, Read: wallTime,
		Summary: "Gives the cluster's Unix time, as seconds and microseconds."},
	{Name: KeyspaceStats, Arity: 1, Flags: command.Internal, Read: keyspaceStats,
		Summary: "Counts the keys and the deadlines of each database."},
}

var (
	errFirstDatabase  = errors.New("ERR invalid first DB index")
	errSecondDatabase = errors.New("ERR invalid second DB index")
)

func dbsize(v *store.View, _ []string, out *reply.Writer) error {
	count, _ := v.Count(v.DB())
	out.Int(int64(count))
	return nil
}

func flushdb(tx *store.Tx, args []string, out *reply.Writer) error {
	return flush(tx, args, tx.DB(), tx.DB()+1, out)
}

func flushall(tx *store.Tx, args []string, out *reply.Writer) error {
	return flush(tx, args, 0, wire.Databases, out)
}

// isFlushMode accepts ASYNC, SYNC or nothing. Flushing takes no time, so all are the same.
func isFlushMode(args []string) bool {
	return len(args) == 0 || len(args) == 1 && (is(args[0], "async") || is(args[0], "sync"))
}

// flush empties databases [from, to).
func flush(tx *store.Tx, args []string, from, to int, out *reply.Writer) error {
	if !isFlushMode(args[1:]) {
		return errSyntax
	}
	for db := from; db < to; db++ {
		tx.Flush(db)
	}
	tx.InvalidateAll()
	out.OK()
	return nil
}

func swapdb(tx *store.Tx, args []string, out *reply.Writer) error {
	first, firstErr := parseIntBetween(args[1], math.MinInt32, math.MaxInt32)
	second, secondErr := parseIntBetween(args[2], math.MinInt32, math.MaxInt32)
	switch {
	case firstErr != nil:
		return errFirstDatabase
	case secondErr != nil:
		return errSecondDatabase
	case !isDatabase(first) || !isDatabase(second):
		return errNoSuchDatabase
	case first != second:
		tx.Swap(int(first), int(second))
		tx.InvalidateAll()
	}
	out.OK()
	return nil
}

func wallTime(v *store.View, _ []string, out *reply.Writer) error {
	us := v.Now().WallUs()
	out.Array(2)
	out.BulkString(strconv.FormatInt(us/1e6, 10))
	out.BulkString(strconv.FormatInt(us%1e6, 10))
	return nil
}

func keyspaceStats(v *store.View, _ []string, out *reply.Writer) error {
	out.Array(wire.Databases)
	for db := range wire.Databases {
		count, expiring := v.Count(db)
		out.Array(2)
		out.Int(int64(count))
		out.Int(int64(expiring))
	}
	return nil
}
