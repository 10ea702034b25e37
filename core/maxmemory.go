package core

import (
	"strconv"

	"holdfast/core/command"
	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

const (
	setMaxMemoryName = "holdfast.setmaxmemory"
	getMaxMemoryName = "holdfast.getmaxmemory"
)

var maxMemoryCommands = []spec{
	{Name: setMaxMemoryName, Arity: 2, Flags: command.Internal, Write: setMaxMemory,
		Summary: "Chooses how large the data may grow."},
	{Name: getMaxMemoryName, Arity: 1, Flags: command.Internal, Read: getMaxMemory,
		Summary: "Tells how large the data may grow."},
}

var errMaxMemory = command.RefusedSetting("maxmemory", "argument must be a memory value")

// A Capacity is what nodes have room for.
type Capacity = store.Capacity

// Capacity returns what SetCapacity was last given.
func (s *State) Capacity() Capacity { return s.store.Capacity() }

// SetCapacity records what the voters have room for. That bounds strings and
// replies, and is maxmemory unless SetMaxMemory has chosen another.
func (s *State) SetCapacity(c Capacity) { s.store.SetCapacity(c) }

// MaxMemoryBytes returns maxmemory, or 0 if there is none.
func (s *State) MaxMemoryBytes() int64 { return s.store.MaxMemoryBytes() }

// SetMaxMemory returns the write that sets maxmemory for the whole cluster: to a
// size, to 0 for no limit, or to "auto" for what the voters have room for.
func SetMaxMemory(size []byte) wire.Command {
	return wire.Command{Args: [][]byte{[]byte(setMaxMemoryName), size}}
}

// CheckMaxMemory returns the error with which SetMaxMemory would be answered.
func CheckMaxMemory(size []byte) error {
	_, _, err := parseMaxMemory(borrow(size))
	return err
}

// GetMaxMemory returns the read whose reply, a bulk string, is maxmemory in bytes.
func GetMaxMemory() wire.Command { return wire.Command{Args: [][]byte{[]byte(getMaxMemoryName)}} }

func parseMaxMemory(size string) (bytes int64, chosen bool, err error) {
	if bytes, chosen = number.ParseBytes(size); !chosen && !is(size, "auto") {
		err = errMaxMemory
	}
	return bytes, chosen, err
}

func setMaxMemory(tx *store.Tx, args []string, out *reply.Writer) error {
	bytes, chosen, err := parseMaxMemory(args[1])
	if err != nil {
		return err
	}
	tx.ChooseMaxMemory(bytes, chosen)
	out.OK()
	return nil
}

func getMaxMemory(v *store.View, _ []string, out *reply.Writer) error {
	out.BulkString(strconv.FormatInt(v.MaxMemoryBytes(), 10))
	return nil
}
