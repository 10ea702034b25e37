package workload

import (
	"cmp"
	"strconv"
	"time"

	"holdfast/server/client"
	"holdfast/test/faults/history"
)

// lock guards a read-modify-write with a fenced lock. Some holders outstay their
// leases, as a client does that is frozen.
var lock = Workload{
	Name: "lock",
	Work: func(s *Session) {
		name := s.key(30)
		lease := time.Duration(50+s.IntN(200)) * time.Millisecond
		acquire := command("LOCK.ACQUIRE", name, strconv.FormatInt(lease.Milliseconds(), 10), "WAIT", "400")
		grant := s.send(acquire)[0]
		if !succeeded(grant) || grant.Reply.IsNull() {
			return
		}
		token := strconv.FormatInt(number(grant.Reply), 10)
		read := s.Do("LOCK.GUARD", name, token, "GET", name)
		if !guarded(read) {
			return
		}
		if s.IntN(15) == 0 {
			time.Sleep(lease + 10*time.Millisecond)
		}
		next := strconv.FormatInt(number(read.Reply)+1, 10)
		s.Pipeline(command("LOCK.GUARD", name, token, "SET", name, next, "GET"), command("LOCK.RELEASE", name, token))
	},
	Audit:   get,
	Check:   func(ops []history.Op) *history.Violation { return cmp.Or(checkLeases(ops), checkGuardedCount(ops)) },
	Refusal: "FENCED",
}

func guarded(op history.Op) bool { return succeeded(op) && op.Reply.Kind != client.KindError }

// checkGuardedCount requires that no update of the guarded number is lost.
func checkGuardedCount(ops []history.Op) *history.Violation {
	var t tally
	for _, op := range ops {
		switch {
		case succeeded(op) && !guarded(op):
		case op.Name() == "LOCK.GUARD" && op.Args[3] == "SET":
			total := parse(op.Args[5])
			if succeeded(op) && number(op.Reply) != total-1 {
				return history.Violated("someone else wrote between a holder's read and its write", op)
			}
			t.add(op, 1, total)
		case op.Name() == "LOCK.GUARD" || op.Name() == "GET":
			t.add(op, 0, number(op.Reply))
		}
	}
	return t.check()
}

// A lease certainly holds from its grant until sureUntil.
type lease struct {
	grant     history.Op
	sureUntil time.Duration
}

// checkLeases requires that tokens rise, that none works once a later one is
// granted, and that no lease ends early.
func checkLeases(ops []history.Op) *history.Violation {
	leases := map[int64]lease{}
	var order []ranked
	for _, op := range ops { // a holder's commands come in the order it sent them
		if op.Name() == "LOCK.ACQUIRE" && succeeded(op) && !op.Reply.IsNull() {
			token := number(op.Reply)
			if other, given := leases[token]; given {
				return history.Violated("a token was granted twice", other.grant, op)
			}
			leases[token] = lease{op, op.Call + time.Duration(parse(op.Args[2]))*time.Millisecond}
			order = append(order, ranked{op, token})
		}
		if op.Name() != "LOCK.GUARD" && op.Name() != "LOCK.RELEASE" {
			continue
		}
		token := parse(op.Args[2])
		held := leases[token]
		denied := succeeded(op) && (!guarded(op) || op.Name() == "LOCK.RELEASE" && op.Reply.Int == 0)
		if denied && op.Return < held.sureUntil {
			return history.Violated("a lease ended early", held.grant, op)
		}
		if succeeded(op) && !denied {
			order = append(order, ranked{op, token})
		}
		if op.Name() == "LOCK.RELEASE" && op.Outcome != history.Failed {
			leases[token] = lease{held.grant, min(held.sureUntil, op.Call)}
		}
	}
	for token, held := range leases {
		for later, next := range leases {
			if later > token && next.grant.Return < held.sureUntil {
				return history.Violated("a lock was granted while another held it", held.grant, next.grant)
			}
		}
	}
	return checkOrder(order)
}
