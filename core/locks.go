package core

import (
	"errors"
	"math"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var lockCommands = []spec{
	{Name: "lock.acquire", Arity: -3, Flags: grows | fast | blocking, Write: lockAcquire, Growth: lockAcquireGrowth,
		Syntax:  "name ttl-ms [WAIT ms] [OWNER label] [ATTEMPT id] [PERMITS n]",
		Summary: "Takes a lock for a time, and gives its fencing token, or nil."},
	{Name: "lock.renew", Arity: 4, Flags: fast, Write: lockRenew,
		Syntax: "name token ttl-ms", Summary: "Extends a lease, and says whether the token still holds."},
	{Name: "lock.release", Arity: 3, Flags: fast, Write: lockRelease,
		Syntax: "name token", Summary: "Gives up a lock, and says whether the token held it."},
	{Name: "lock.guard", Arity: -4, Keys: commandAt(3), Wrap: lockGuard,
		Syntax: "name token command [arg [arg ...]]", Summary: "Runs a command, provided that a token holds a lock."},
	{Name: "lock.info", Arity: 2, Read: lockInfo,
		Syntax: "name", Summary: "Gives a lock's permits, its holders and the number of its waiters, or nil if it is free."},
	{Name: "lock.list", Arity: -1, Read: listNames(readable((*store.View).LockNames)),
		Syntax: "[pattern]", Summary: "Lists the locks that are held, or those of them that match a glob pattern."},
}

var (
	errFenced       = errors.New("FENCED the token does not hold the lock")
	errLeaseTime    = errors.New("ERR ttl-ms must be a positive integer, and not overflow the clock")
	errWaitTime     = errors.New("ERR WAIT must be 0 or a positive integer, and not overflow the clock")
	errEmptyAttempt = errors.New("ERR the ATTEMPT id is empty")
	errToken        = errors.New("ERR the token is not an integer or out of range")
)

// parseLease returns the deadline of a lease that starts now.
func parseLease(arg string, now Moment) (deadlineUs int64, err error) {
	ms, err := parseInt(arg)
	if err != nil || ms <= 0 || now.ElapsedUsAfter(ms) == math.MaxInt64 {
		return 0, errLeaseTime
	}
	return now.ElapsedUsAfter(ms), nil
}

func parseWait(o option, now Moment) (timeoutMs int64, err error) {
	if !o.given {
		return store.NoWait, nil
	}
	ms, err := parseInt(o.value)
	if err != nil || ms < 0 || now.ElapsedUsAfter(ms) == math.MaxInt64 {
		return 0, errWaitTime
	}
	return ms, nil
}

func parseBid(args []string, now Moment) (bid store.Bid, timeoutMs int64, err error) {
	wait, owner, attempt, permits := valued("WAIT"), valued("OWNER"), valued("ATTEMPT"), valued("PERMITS")
	if err := parseOptions(args[3:], &wait, &owner, &attempt, &permits); err != nil {
		return bid, 0, err
	}
	if attempt.given && attempt.value == "" {
		return bid, 0, errEmptyAttempt
	}
	bid = store.Bid{Lock: args[1], Owner: owner.value, Attempt: attempt.value}
	if bid.DeadlineUs, err = parseLease(args[2], now); err != nil {
		return bid, 0, err
	}
	if bid.Permits, err = permits.atLeast(1, 1); err != nil {
		return bid, 0, err
	}
	timeoutMs, err = parseWait(wait, now)
	return bid, timeoutMs, err
}

func lockAcquire(tx *store.Tx, args []string, out *reply.Writer) error {
	bid, timeoutMs, err := parseBid(args, tx.Now())
	if err != nil {
		return err
	}
	switch token, granted, err := tx.Acquire(bid); {
	case err != nil:
		return err
	case granted:
		out.Int(token)
	default:
		tx.WaitForLock(bid, timeoutMs)
		out.Null()
	}
	return nil
}

// lockAcquireGrowth lets an attempt be repeated, and a waiter be served: its grant takes its room.
func lockAcquireGrowth(s *State, args []string) growth {
	bid, _, err := parseBid(args, s.tx.Now())
	return growsUnless(s.headroom.serving || err == nil && s.tx.KnowsAttempt(bid))
}

func lockRenew(tx *store.Tx, args []string, out *reply.Writer) error {
	token, err := parseIntOr(args[2], errToken)
	if err != nil {
		return err
	}
	deadlineUs, err := parseLease(args[3], tx.Now())
	if err != nil {
		return err
	}
	out.Bool(tx.Renew(args[1], token, deadlineUs))
	return nil
}

func lockRelease(tx *store.Tx, args []string, out *reply.Writer) error {
	token, err := parseIntOr(args[2], errToken)
	if err != nil {
		return err
	}
	out.Bool(tx.Release(args[1], token))
	return nil
}

func lockGuard(tx *store.Tx, args []string, inner wrapped, out *reply.Writer) error {
	token, err := parseIntOr(args[2], errToken)
	if err != nil {
		return err
	}
	if !tx.Holds(args[1], token) {
		return errFenced
	}
	inner.run(out)
	return nil
}

func lockInfo(v *store.View, args []string, out *reply.Writer) error {
	info, inUse := v.Lock(args[1])
	if !inUse {
		out.Null()
		return nil
	}
	var size replySize
	for _, g := range info.Holders {
		size.add(g.Owner)
	}
	if err := size.open(out, reply.Map, 3); err != nil {
		return err
	}
	out.BulkString("permits")
	out.Int(info.Permits)
	out.BulkString("holders")
	out.Array(len(info.Holders))
	for _, g := range info.Holders {
		out.Map(3)
		out.BulkString("owner")
		out.BulkString(g.Owner)
		out.BulkString("token")
		out.Int(g.Token)
		out.BulkString("ttl-ms")
		out.Int((g.DeadlineUs - v.Now().ElapsedUs) / 1000)
	}
	out.BulkString("waiters")
	out.Int(int64(info.Waiters))
	return nil
}
