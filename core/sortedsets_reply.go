package core

import (
	"iter"

	"holdfast/core/reply"
	"holdfast/core/value"
)

// A scoredForm is a way in which a reply lists members of a sorted set.
type scoredForm int

const (
	membersOnly  scoredForm = iota
	pairedScores            // flat under RESP2, nested under RESP3
	flatScores
	nestedScores
)

func scoredIf(withScores bool) scoredForm {
	if withScores {
		return pairedScores
	}
	return membersOnly
}

// writeScored is writeStrings for the members of a sorted set.
func writeScored(out *reply.Writer, members iter.Seq[value.Scored], form scoredForm) error {
	var size replySize
	for s := range members {
		size.add(s.Member)
	}
	kind, length := reply.Array, size.elements
	if form != membersOnly {
		size.bytes += size.elements * replyElementBytes
	}
	if form == pairedScores {
		kind = reply.Pairs
	}
	if form == flatScores {
		length *= 2
	}
	if err := size.open(out, kind, length); err != nil {
		return err
	}
	for s := range members {
		if form == nestedScores {
			out.Array(2)
		}
		if out.BulkString(s.Member); form != membersOnly {
			out.Double(s.Score)
		}
	}
	return nil
}
