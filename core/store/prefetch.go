package store

import (
	"holdfast/core/tree"
	"holdfast/core/value"
)

// A Hint is the start of a command that is about to run.
type Hint struct {
	DB   int
	Key  string
	Args [2]string // those after the key; empty where it has none
}

// Prefetch is tree.Prefetch for the keys of up to value.PrefetchWidth commands,
// with their short strings and the elements that they are likely to want.
func (s *Store) Prefetch(hints []Hint) {
	searches, visits := make([]tree.Search[key], 0, value.PrefetchWidth), make([]value.Visit, 0, value.PrefetchWidth)
	for i := range hints {
		searches = append(searches, tree.Search[key]{In: s.dbs[hints[i].DB].keys, Prefix: tree.Hash(hints[i].Key)})
	}
	tree.Prefetch(searches)
	for i := range searches {
		switch k := searches[i].Found; {
		case k == nil:
		case k.value == nil:
			tree.Touch(k.data)
		default:
			visits = append(visits, value.Visit{To: k.value, Args: hints[i].Args})
		}
	}
	if len(visits) > 0 {
		value.Prefetch(visits)
	}
}
