package core

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"holdfast/core/value"
)

var (
	errStreamID      = errors.New("ERR Invalid stream ID specified as stream command argument")
	errIntervalStart = errors.New("ERR invalid start ID for the interval")
	errIntervalEnd   = errors.New("ERR invalid end ID for the interval")
)

// parseStreamID reads "ms-seq", or "ms" alone, which stands for ms-missingSeq.
func parseStreamID(arg string, missingSeq uint64) (value.StreamID, error) {
	const maxBytes = 127
	if len(arg) > maxBytes {
		return value.StreamID{}, errStreamID
	}
	arg, _, _ = strings.Cut(arg, "\x00")
	msText, seqText, hasSeq := strings.Cut(arg, "-")
	ms, ok := parseIDPart(msText)
	seq := missingSeq
	if ok && hasSeq {
		seq, ok = parseIDPart(seqText)
	}
	if !ok {
		return value.StreamID{}, errStreamID
	}
	return value.StreamID{Ms: ms, Seq: seq}, nil
}

// parseIDPart allows, as Redis does here, white space, a plus and zeros in front.
func parseIDPart(text string) (n uint64, ok bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimLeft(text, " \t\n\v\f\r"), "+"), 10, 64)
	return n, err == nil
}

func parseIDs(args []string) (ids []value.StreamID, err error) {
	ids = make([]value.StreamID, len(args))
	for i, arg := range args {
		if ids[i], err = parseStreamID(arg, 0); err != nil {
			return ids[:i], err
		}
	}
	return ids, nil
}

// parseIDOrEdge is parseStreamID that also takes "-" and "+".
func parseIDOrEdge(arg string, missingSeq uint64) (value.StreamID, error) {
	switch arg {
	case "-":
		return value.StreamID{}, nil
	case "+":
		return value.MaxStreamID, nil
	}
	return parseStreamID(arg, missingSeq)
}

// parseIDBound reads one end of an interval. After "(", it steps inward.
func parseIDBound(arg string, missingSeq uint64, inward func(value.StreamID) (value.StreamID, bool), errAtEdge error) (value.StreamID, error) {
	rest, excluded := strings.CutPrefix(arg, "(")
	if !excluded {
		return parseIDOrEdge(arg, missingSeq)
	}
	id, err := parseStreamID(rest, missingSeq)
	if err != nil {
		return id, err
	}
	id, ok := inward(id)
	if !ok {
		return id, errAtEdge
	}
	return id, nil
}

func parseFirstID(arg string) (value.StreamID, error) {
	return parseIDBound(arg, 0, value.StreamID.Next, errIntervalStart)
}

func parseIDInterval(start, end string) (first, last value.StreamID, err error) {
	if first, err = parseFirstID(start); err == nil {
		last, err = parseIDBound(end, math.MaxUint64, value.StreamID.Previous, errIntervalEnd)
	}
	return first, last, err
}

// parseAtLeastZero reads a number, and takes a negative one for 0.
func parseAtLeastZero(arg string) (int, error) {
	n, err := parseInt(arg)
	return int(max(n, 0)), err
}

// quotedName returns a name as Redis puts it into an error: in quotes, on one line.
func quotedName(name string) string { return quotable("'" + strings.SplitN(name, "\x00", 2)[0] + "'") }

func errNoKeyOrGroup(key, group string) error {
	return fmt.Errorf("NOGROUP No such key %s or consumer group %s", quotedName(key), quotedName(group))
}

func errNoGroup(key, group string) error {
	return fmt.Errorf("NOGROUP No such consumer group %s for key name %s", quotedName(group), quotedName(key))
}
