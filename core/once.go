package core

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"holdfast/core/acl"
	"holdfast/core/reply"
	"holdfast/core/requests"
	"holdfast/core/store"
	"holdfast/core/wire"
)

const onceName = "once"

var onceCommands = []spec{
	{Name: onceName, Arity: -3, Flags: grows, Keys: commandAt(2), Wrap: runOnce, Growth: onceGrowth,
		Syntax:  "request-id command [arg [arg ...]]",
		Summary: "Runs a command, and for ten minutes answers a repeat of the request with the same reply."},
}

var (
	errEmptyRequestID  = errors.New("ERR the request id is empty")
	errRequestIDReused = errors.New("ERR the request id was used for another command or database")
	errRequestIDNested = errors.New("ERR a request id cannot be nested in itself")
)

func runOnce(tx *store.Tx, args []string, inner wrapped, out *reply.Writer) error {
	id, fingerprint := requestKey(tx.Caller(), args[1]), fingerprintOf(tx.DB(), inner)
	switch earlier := tx.Recall(id); {
	case earlier == nil:
		start := len(out.Buf)
		if !inner.runUnlessFull(out) || inner.lacksScript(out.Buf[start:]) {
			return nil // a retry may find room, or bring the script
		}
		tx.Remember(requests.Request{
			ID: id, Fingerprint: fingerprint, Reply: borrow(out.Buf[start:]), DeadlineUs: tx.Now().ElapsedUsAfter(onceWindowMs),
		})
	case earlier.Fingerprint == fingerprint:
		out.Buf = append(out.Buf, earlier.Reply...)
	default:
		return errRequestIDReused
	}
	return nil
}

// onceGrowth is of the remembered reply alone. A repeat adds nothing, and runs nothing.
func onceGrowth(s *State, args []string) growth {
	if s.tx.Recall(requestKey(s.tx.Caller(), args[1])) != nil {
		return noGrowth
	}
	return incidentalGrowth
}

// requestKey keeps each user's ids for ONCE apart from every other's.
func requestKey(u *acl.User, id string) string {
	return string(wire.AppendUint(nil, uint64(u.ID()))) + id
}

// checkRequestIDs refuses the ids that could not be remembered rightly.
func checkRequestIDs(c chain, args []string) error {
	seen := make([]string, 0, maxWrappers)
	for spec, own := range c.levels(args) {
		if spec.Name != onceName {
			continue
		}
		if own[0] == "" {
			return errEmptyRequestID
		}
		if slices.Contains(seen, own[0]) {
			return errRequestIDNested
		}
		seen = append(seen, own[0])
	}
	return nil
}

// fingerprintOf takes the names of commands from the table, so that their letter case does not count.
func fingerprintOf(db int, inner wrapped) (sum requests.Fingerprint) {
	hash := sha256.New()
	hash.Write([]byte{byte(db)})
	add := func(word string) {
		hash.Write(wire.AppendUint(make([]byte, 0, binary.MaxVarintLen64), uint64(len(word))))
		hash.Write(borrowBytes(word))
	}
	for spec, own := range inner.chain.levels(inner.args) {
		name, own := asRequested(spec, own)
		add(name)
		for _, arg := range own {
			add(arg)
		}
	}
	hash.Sum(sum[:0])
	return sum
}
