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

func TestAClockIsNeverAheadOfItsLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c clock.Clock
		expect := func(why string, term uint64, elapsedUs int64) {
			t.Helper()
			if got, want := c.Read(), (clock.Reading{Term: term, ElapsedUs: elapsedUs}); got != want {
				t.Fatalf("%s: got %+v, want %+v", why, got, want)
			}
		}
		follow := func(term uint64, elapsedUs int64) {
			c.Follow(clock.Reading{Term: term, ElapsedUs: elapsedUs}, 100*time.Microsecond)
		}
		time.Sleep(time.Second)
		expect("not running", 0, 0)
		follow(2, 1000)
		time.Sleep(time.Millisecond)
		expect("running", 2, 2000)
		follow(2, 1950)
		expect("within the round trip", 2, 2000)
		follow(2, 2010)
		expect("behind", 2, 2010)
		follow(2, 1500)
		expect("ahead", 2, 1600)
		follow(3, 1550)
		expect("a new leader", 3, 1550)
		follow(2, 9000)
		expect("an old leader", 3, 1550)
		c.Lead(clock.Reading{Term: 4, ElapsedUs: 1200})
		expect("leading", 4, 1200)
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
