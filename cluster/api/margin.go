package api

import "fmt"

// A Margin says how near a cluster is to losing its majority.
type Margin struct{ Voters, Reachable int }

// MarginOf counts the voters among members.
func MarginOf(members []Member) (m Margin) {
	for _, member := range members {
		if member.Role != Learner {
			m.Voters++
			if member.Reachable {
				m.Reachable++
			}
		}
	}
	return m
}

// Spare returns how many more voters the cluster can lose, or minus how many it lacks.
func (m Margin) Spare() int { return m.Reachable - (m.Voters/2 + 1) }

// String says it in two sentences.
func (m Margin) String() string {
	count := fmt.Sprintf("Voters reachable: %d of %d.", m.Reachable, m.Voters)
	switch spare := m.Spare(); {
	case spare < 0:
		return fmt.Sprintf("%s The cluster needs %d more to serve.", count, -spare)
	case spare == 0:
		return count + " The cluster can lose no more nodes."
	case spare == 1:
		return count + " The cluster can lose 1 more node."
	default:
		return fmt.Sprintf("%s The cluster can lose %d more nodes.", count, spare)
	}
}
