package core

import (
	"errors"
	"math"
	"strconv"

	"holdfast/core/reply"
	"holdfast/core/sequences"
	"holdfast/core/store"
)

var sequenceCommands = []spec{
	{Name: "seq.next", Arity: -2, Flags: grows | fast, Write: seqNext,
		Syntax: "name [COUNT n]", Summary: "Reserves one ID of a sequence or several, and gives the first."},
	{Name: "seq.create", Arity: -2, Flags: grows | fast, Write: seqCreate,
		Syntax:  "name [START n] [STEP n] [MAX n] [NOSKIP] [TIME]",
		Summary: "Makes a sequence that counts, or with TIME alone one whose IDs follow the clock."},
	{Name: "seq.info", Arity: 2, Flags: fast, Read: seqInfo,
		Syntax: "name", Summary: "Gives a sequence's settings and its last ID, or nil."},
	{Name: "seq.list", Arity: -1, Read: listNames(readable((*store.View).SequenceNames)),
		Syntax: "[pattern]", Summary: "Lists the sequences, or those that match a glob pattern."},
	{Name: "seq.drop", Arity: 2, Flags: fast, Write: seqDrop,
		Syntax: "name", Summary: "Forgets a sequence, so that its IDs may come again."},
}

var (
	errExhausted     = errors.New("EXHAUSTED the sequence has too few IDs left")
	errSkippedPast   = errors.New("EXHAUSTED the sequence has too few IDs left, after the skip of a restore or recovery; SEQ.CREATE with NOSKIP begins one without it")
	errOtherSettings = errors.New("ERR the sequence exists with other settings")
	errTimeNotAlone  = errors.New("ERR TIME cannot be combined with START, STEP or MAX")
	errMaxBelowStart = errors.New("ERR MAX is below START")
)

func seqNext(tx *store.Tx, args []string, out *reply.Writer) error {
	count := valued("COUNT")
	if err := parseOptions(args[2:], &count); err != nil {
		return err
	}
	n, err := count.atLeast(1, 1)
	if err != nil {
		return err
	}
	s, _ := tx.Sequence(args[1])
	first, ok := s.Reserve(n, tx.Now().WallUs()/1000)
	if !ok && tx.Skipped() > 0 {
		return errSkippedPast
	}
	if !ok {
		return errExhausted
	}
	tx.PutSequence(args[1], s)
	writeID(out, s.Settings, first)
	return nil
}

// writeID gives a timed ID as text, since JavaScript and Lua would round the number.
func writeID(out *reply.Writer, s sequences.Settings, id int64) {
	if s.Timed {
		var digits [maxIntDigits]byte
		out.Bulk(strconv.AppendInt(digits[:0], id, 10))
	} else {
		out.Int(id)
	}
}

func parseSequenceSettings(args []string, noSkip *option) (s sequences.Settings, err error) {
	start, step, highest, timed := valued("START"), valued("STEP"), valued("MAX"), flag("TIME")
	if err := parseOptions(args, &start, &step, &highest, &timed, noSkip); err != nil {
		return s, err
	}
	if s.Timed = timed.given; s.Timed && (start.given || step.given || highest.given) {
		return s, errTimeNotAlone
	}
	if s.Start, err = start.atLeast(math.MinInt64, sequences.Defaults.Start); err != nil {
		return s, err
	}
	if s.Step, err = step.atLeast(1, sequences.Defaults.Step); err != nil {
		return s, err
	}
	if s.Max, err = highest.atLeast(math.MinInt64, sequences.Defaults.Max); err == nil && s.Max < s.Start {
		err = errMaxBelowStart
	}
	return s, err
}

func seqCreate(tx *store.Tx, args []string, out *reply.Writer) error {
	noSkip := flag("NOSKIP")
	settings, err := parseSequenceSettings(args[2:], &noSkip)
	if err != nil {
		return err
	}
	switch s, found := tx.Sequence(args[1]); {
	case !found && noSkip.given:
		tx.PutSequence(args[1], sequences.Sequence{Settings: settings})
	case !found:
		tx.PutSequence(args[1], tx.BeginSequence(settings))
	case s.Settings != settings:
		return errOtherSettings
	}
	out.OK()
	return nil
}

func seqInfo(v *store.View, args []string, out *reply.Writer) error {
	s, found := v.Sequence(args[1])
	if !found {
		out.Null()
		return nil
	}
	kind := "counter"
	if s.Timed {
		kind = "time"
	}
	out.Map(5)
	out.BulkString("type")
	out.BulkString(kind)
	out.BulkString("start")
	writeID(out, s.Settings, s.Start)
	out.BulkString("step")
	out.Int(s.Step)
	out.BulkString("max")
	writeID(out, s.Settings, s.Max)
	out.BulkString("last")
	if s.Used {
		writeID(out, s.Settings, s.Last)
	} else {
		out.Null()
	}
	return nil
}

func seqDrop(tx *store.Tx, args []string, out *reply.Writer) error {
	out.Bool(tx.DropSequence(args[1]))
	return nil
}
