package core

import (
	"fmt"
	"math"
	"testing"
)

func TestTimedIDsRiseWhateverWallTimeDoes(t *testing.T) {
	const hourUs, idsPerMs, first = 3600_000_000, 1 << 20, startUs / 1000 << 20
	s := newSession(t)
	s.play("SEQ.CREATE s TIME -> OK")
	for _, step := range []struct {
		offsetUs int64
		want     any
	}{
		{0, first},
		{-hourUs, first + 1},
		{math.MinInt64, first + 2},
		{1000, first + idsPerMs},
		{math.MaxInt64, "!" + errExhausted.Error()},
		{0, first + idsPerMs + 1},
	} {
		s.Advance(Moment{ElapsedUs: startUs, WallOffsetUs: step.offsetUs}, 0)
		s.play(fmt.Sprint("SEQ.NEXT s -> ", step.want))
		s.restore()
	}
}

func TestLeasesAndRatesIgnoreWallTime(t *testing.T) {
	s := newSession(t)
	s.play("LOCK.ACQUIRE l 10 -> 1", "CL.THROTTLE k 0 1 5 -> [0 1 0 -1 5]", "ONCE id INCR n -> 1")
	s.Advance(Moment{ElapsedUs: startUs, WallOffsetUs: 3600_000_000}, 0)
	s.play("LOCK.ACQUIRE l 10 -> nil", "CL.THROTTLE k 0 1 5 -> [1 1 0 5 5]", "ONCE id INCR n -> 1")
}
