package api_test

import (
	"strings"
	"testing"

	"holdfast/cluster/api"
)

func TestMarginCountsReachableVotersOnly(t *testing.T) {
	// V is a reachable voter, v an unreachable one, and L a learner.
	for cluster, want := range map[string]string{
		"V":     "can lose no more",
		"VV":    "can lose no more",
		"VVV":   "can lose 1 more node.",
		"VVvL":  "can lose no more",
		"VVVV":  "can lose 1 more node.",
		"VVvv":  "needs 1 more",
		"VVVVV": "can lose 2 more nodes.",
		"Vvvvv": "needs 2 more",
	} {
		var members []api.Member
		for _, kind := range cluster {
			member := api.Member{Role: api.Follower, Reachable: kind != 'v'}
			if kind == 'L' {
				member.Role = api.Learner
			}
			members = append(members, member)
		}
		if got := api.MarginOf(members).String(); !strings.Contains(got, want) {
			t.Errorf("%s: %q, want %q", cluster, got, want)
		}
	}
}
