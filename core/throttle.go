package core

import (
	"errors"
	"math"
	"strconv"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var throttleCommands = []spec{
	{Name: "cl.throttle", Arity: -5, Flags: grows | fast, Keys: firstKey, Write: throttle,
		Syntax:  "key max-burst count period-s [quantity]",
		Summary: "Takes from a rate limit, and says whether that was refused, what is left and when to try again."},
}

var (
	errRateTooHigh      = errors.New("ERR the rate is above the limit of one a nanosecond")
	errThrottleOverflow = errors.New("ERR the period, or the time to earn the burst or the quantity, overflows the clock")
)

const (
	nsPerUs     = 1_000
	nsPerMs     = 1_000_000
	nsPerSecond = 1_000_000_000
)

// A throttling is a request in the terms of the generic cell rate algorithm.
// Each unit taken adds intervalNs to a debt that time pays off, and the debt may
// reach toleranceNs. The key holds the elapsed time at which it will be paid.
type throttling struct {
	limit       int64
	intervalNs  int64
	toleranceNs int64
	costNs      int64
	nowNs       int64 // toleranceNs can be added to it
}

func parseThrottling(args []string, now Moment) (t throttling, err error) {
	if len(args) > 6 {
		return t, errArity(args)
	}
	numbers := [...]struct {
		name          string
		lowest, value int64
	}{{"max-burst", 0, 0}, {"count", 1, 0}, {"period-s", 1, 0}, {"quantity", 0, 1}}
	for i, arg := range args[2:] {
		if numbers[i].value, err = parseAtLeast(numbers[i].name, arg, numbers[i].lowest); err != nil {
			return t, err
		}
	}
	burst, count, period, quantity := numbers[0].value, numbers[1].value, numbers[2].value, numbers[3].value

	if period > math.MaxInt64/nsPerSecond || now.ElapsedUs > math.MaxInt64/nsPerUs {
		return t, errThrottleOverflow
	}
	t.intervalNs, t.nowNs = period*nsPerSecond/count, now.ElapsedUs*nsPerUs
	switch {
	case t.intervalNs == 0:
		return t, errRateTooHigh
	case burst >= (math.MaxInt64-t.nowNs)/t.intervalNs || quantity > math.MaxInt64/t.intervalNs:
		return t, errThrottleOverflow
	}
	t.limit = burst + 1
	t.toleranceNs, t.costNs = t.limit*t.intervalNs, quantity*t.intervalNs
	return t, nil
}

func throttle(tx *store.Tx, args []string, out *reply.Writer) error {
	t, err := parseThrottling(args, tx.Now())
	if err != nil {
		return err
	}
	text, found, err := numeral(&tx.View, args[1])
	if err != nil {
		return err
	}
	var paidAtNs int64
	if found {
		if paidAtNs, err = parseInt(text); err != nil {
			return err
		}
	}

	debtNs, allowedDebtNs := max(paidAtNs, t.nowNs)-t.nowNs, t.toleranceNs-t.costNs
	limited, retrySeconds := debtNs > allowedDebtNs, int64(-1)
	switch {
	case limited && allowedDebtNs >= 0:
		retrySeconds = divideUp(debtNs-allowedDebtNs, nsPerSecond)
	case !limited && t.costNs > 0:
		debtNs += t.costNs
		var digits [maxIntDigits]byte
		tx.SetText(args[1], borrow(strconv.AppendInt(digits[:0], t.nowNs+debtNs, 10)), tx.Now().After(divideUp(debtNs, nsPerMs)))
		tx.Notify(store.StringEvent, "set", args[1])
		tx.Notify(store.GenericEvent, "expire", args[1])
	}
	out.Array(5)
	out.Bool(limited)
	out.Int(t.limit)
	out.Int(max(t.toleranceNs-debtNs, 0) / t.intervalNs)
	out.Int(retrySeconds)
	out.Int(divideUp(debtNs, nsPerSecond))
	return nil
}

// divideUp takes an n that is not negative.
func divideUp(n, unit int64) int64 { return n/unit + min(n%unit, 1) }
