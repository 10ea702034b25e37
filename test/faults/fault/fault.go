// Package fault lists what can go wrong. Each family of faults is one file, and
// one part of All.
package fault

import (
	"slices"
	"time"

	"holdfast/test/faults/stage"
)

// askTimeout bounds one attempt at a command that a fault repeats.
const askTimeout = time.Second

// All are the faults.
var All = slices.Concat(crashes, pauses, network, disks, damage, clocks, Changes, impostors)

// A Fault is a script that does harm. It need not undo any: the stage's Recover does.
type Fault struct {
	Name   string
	Inject func(*stage.Stage)

	// First says that it needs a healthy cluster. Others may follow on top of it.
	First bool
	// Spends says that it takes a member's data or its vote for good, or makes its
	// clock wrong. The promise covers only a minority of members so affected.
	Spends bool
}

// Mix returns an episode that begins with first: one further fault of any kind,
// then sometimes another, and a change of members or leader somewhere among them.
func Mix(s *stage.Stage, first Fault) []Fault {
	episode := []Fault{first}
	add := func(from []Fault, at int) {
		spent := 0
		for _, f := range episode {
			if f.Spends {
				spent++
			}
		}
		allowed := slices.DeleteFunc(slices.Clone(from), func(f Fault) bool { return f.First || f.Spends && spent >= s.Tolerated() })
		episode = slices.Insert(episode, at, allowed[s.IntN(len(allowed))])
	}
	for range 1 + s.IntN(2) {
		add(All, len(episode))
	}
	add(Changes, 1+s.IntN(len(episode)))
	return episode
}
