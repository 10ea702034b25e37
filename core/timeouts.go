package core

import (
	"errors"
	"math"

	"holdfast/core/number"
)

var (
	errTimeoutNotFloat = errors.New("ERR timeout is not a float or out of range")
	errTimeoutNegative = errors.New("ERR timeout is negative")
	errTimeoutTooLong  = errors.New("ERR timeout is out of range")
)

// parseTimeout reads seconds, and rounds them up to milliseconds. 0 means without end.
func parseTimeout(arg string, now Moment) (ms int64, err error) {
	seconds, ok := parseFloat(arg)
	if !ok { // Redis reads a long double here, which has the wider range
		_, ok = number.ParseExtended([]byte(arg))
		seconds, _ = number.ParseBound([]byte(arg))
	}
	rounded := math.Ceil(float64(seconds * 1000))
	switch {
	case !ok:
		return 0, errTimeoutNotFloat
	case rounded < 0:
		return 0, errTimeoutNegative
	case rounded >= 1<<63:
		return 0, errTimeoutTooLong
	}
	if _, err := add(int64(rounded), now.WallUs()/1000); err != nil {
		return 0, errTimeoutTooLong
	}
	return int64(rounded), nil
}
