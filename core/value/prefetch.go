package value

import (
	"holdfast/core/number"
	"holdfast/core/tree"
)

// PrefetchWidth is the most visits that one Prefetch takes.
const PrefetchWidth = 32

// A Visit is a command that is about to come to a value.
type Visit struct {
	To   Value
	Args [2]string // those after the key; empty where it has none
}

// Prefetch is tree.Prefetch for the elements that commands are likely to want:
// the one that the first argument names, or the second after a score.
func Prefetch(visits []Visit) {
	var (
		fields          = make([]tree.Search[field], 0, PrefetchWidth)
		members         = make([]tree.Search[tree.Name], 0, PrefetchWidth)
		byName, byScore = make([]tree.Search[Scored], 0, PrefetchWidth), make([]tree.Search[Scored], 0, 2*PrefetchWidth)
		rescored        [PrefetchWidth]*SortedSet // of each of byName, if a score is given
	)
	for _, v := range visits {
		switch name := v.Args[0]; c := v.To.(type) {
		case *Hash:
			fields = append(fields, tree.Search[field]{In: c.fields, Prefix: tree.Hash(name)})
		case *Set:
			members = append(members, tree.Search[tree.Name]{In: c.members, Prefix: tree.Hash(name)})
		case *SortedSet:
			if v.Args[1] != "" {
				score, isScore := number.ParseFloat(asBytes(name))
				if !isScore {
					continue
				}
				name, rescored[len(byName)] = v.Args[1], c
				byScore = append(byScore, tree.Search[Scored]{In: c.byScore, Prefix: scorePrefix(score)})
			}
			byName = append(byName, tree.Search[Scored]{In: c.byName, Prefix: tree.Hash(name)})
		}
	}
	tree.Prefetch(fields)
	tree.Prefetch(members)
	tree.Prefetch(byName)
	for i, search := range byName {
		if search.Found != nil && rescored[i] != nil {
			byScore = append(byScore, tree.Search[Scored]{In: rescored[i].byScore, Prefix: scorePrefix(search.Found.Score)})
		}
	}
	tree.Prefetch(byScore)
}
