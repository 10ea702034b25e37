package leader

import (
	"fmt"
	"testing"

	"github.com/hashicorp/raft"
)

func TestOnlyVotersCountInATermCheck(t *testing.T) {
	servers := []raft.Server{{ID: "a"}, {ID: "b"}, {ID: "c"}, {ID: "learner", Suffrage: raft.Nonvoter}}
	for _, c := range []struct {
		self, vouching raft.ServerID
		want           string
	}{
		{"a", "", "1 of bc"},
		{"a", "b", "0 of c"},
		{"a", "learner", "1 of bc"},
		{"a", "a", "1 of bc"},
		{"removed", "b", "1 of ac"},
	} {
		others, needed := votersToAsk(servers, c.self, c.vouching)
		got := fmt.Sprint(needed, " of ")
		for _, other := range others {
			got += string(other.ID)
		}
		if got != c.want {
			t.Errorf("leader %q, vouched for by %q: asks %s, want %s", c.self, c.vouching, got, c.want)
		}
	}
}
