package clock_test

import (
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/clock"
)

func TestAgreed(t *testing.T) {
	const hour = 3600e6
	for _, c := range []struct {
		name     string
		aheadUs  []int64
		majority int
		want     int64
	}{
		{"all agree", []int64{70, 50, 60}, 2, 60},
		{"one is ahead", []int64{hour, 0, 0}, 2, 0},
		{"one is behind", []int64{-hour, 0, 0}, 2, 0},
		{"one is ahead, and one is down", []int64{hour, 5}, 2, 5},
		{"one is behind, and one is down", []int64{-hour, 5}, 2, 0},
		{"most are behind", []int64{-hour, -9, 4}, 2, -9},
		{"two of five are ahead", []int64{hour, hour, 1, 2, -1}, 3, 2},
		{"too few", []int64{hour}, 2, 0},
		{"alone", []int64{-hour}, 1, -hour},
	} {
		if got := clock.Agreed(c.aheadUs, c.majority); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestAClockMovesAsLittleAsItMust(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c clock.Clock
		expect := func(why string, wantUs int64) {
			t.Helper()
			if got := c.Now(); got != wantUs {
				t.Fatalf("%s: got %d, want %d", why, got, wantUs)
			}
		}
		time.Sleep(time.Second)
		expect("not running", 0)
		c.Follow(5e6, time.Millisecond)
		time.Sleep(time.Second)
		expect("running", 6e6)
		c.Follow(4e6, 3*time.Second)
		expect("a slow answer", 6e6)
		c.Follow(5e6, time.Millisecond)
		expect("ahead of the leader", 5e6+1e3)
		c.AdvanceTo(1)
		expect("already past", 5e6+1e3)
		c.AdvanceTo(9e6)
		expect("behind the log", 9e6)
	})
}

func TestDoubtAssumesTheWorstOfThoseNotHeard(t *testing.T) {
	for _, c := range []struct {
		aheadUs []int64
		voters  int
		want    int64
	}{
		{[]int64{900, 0}, 3, 900},
		{[]int64{900, 0, 0}, 3, 0},
		{[]int64{-900, 0}, 3, 0},
		{[]int64{900, 700, 0, 0}, 5, 700},
		{[]int64{900, 0, 0}, 4, 0},
	} {
		if got := clock.Doubt(c.aheadUs, c.voters); got != c.want {
			t.Errorf("%v of %d voters: got %d, want %d", c.aheadUs, c.voters, got, c.want)
		}
	}
}
