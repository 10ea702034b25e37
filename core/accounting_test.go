package core

import (
	"strings"
	"testing"
)

// The sizing of a node rests on this. Strings are worst just past a size class or a page.
func TestNothingTakesMuchMoreThanIsAccounted(t *testing.T) {
	for _, line := range []string{
		"SET # " + strings.Repeat("v", 1030), "SET # " + strings.Repeat("v", 4097), "RPUSH k " + strings.Repeat("v", 4097), "SETBIT # 40000 1",
		"XADD # * f v", "XADD k * f #", "XGROUP CREATE k # 0 MKSTREAM", "CL.THROTTLE # 1 1 100", "SCRIPT LOAD --#",
	} {
		if _, live, accounted := footprint(t, line, 2000); live > accounted*3/2 {
			t.Errorf("%.30s: %d bytes live, %d accounted", line, live, accounted)
		}
	}
}
