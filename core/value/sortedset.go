package value

import (
	"iter"
	"math"
	"math/bits"
	"sort"

	"holdfast/core/piecewise"
	"holdfast/core/record"
	"holdfast/core/tree"
)

const scoredBytes = 80

// Scored is a member of a sorted set.
type Scored struct {
	Member string
	Score  float64 // never NaN
}

// Name implements tree.Named.
func (s Scored) Name() string { return s.Member }

// scorePrefix maps scores to integers of the same order. The two zeros are equal.
func scorePrefix(score float64) uint64 {
	if score < 0 {
		return ^math.Float64bits(score)
	}
	return math.Float64bits(score) | 1<<63
}

// A SortedSetView looks at a SortedSet.
type SortedSetView struct {
	byName  tree.Sorted[Scored]
	byScore tree.Sorted[Scored] // the same items, sharing their bytes
}

// Len returns the number of members.
func (z *SortedSetView) Len() int { return z.byName.Len() }

// Score returns a member's score.
func (z *SortedSetView) Score(member string) (score float64, found bool) {
	s, _, found := z.byName.Find(tree.Hash(member), member)
	return s.Score, found
}

// Rank returns how many members precede one that has that name and score.
func (z *SortedSetView) Rank(member string, score float64) int {
	_, rank, _ := z.byScore.Find(scorePrefix(score), member)
	return rank
}

// CountBelowScore returns how many members score less, or no more if orEqual.
func (z *SortedSetView) CountBelowScore(score float64, orEqual bool) int {
	prefix := scorePrefix(score)
	if orEqual {
		prefix++
	}
	return z.byScore.CountBelow(prefix)
}

// CountBelowName is CountBelowScore for names. As in Redis, it is meant for a
// set whose scores are all equal; for others the result is merely repeatable.
func (z *SortedSetView) CountBelowName(name string, orEqual bool) int {
	return sort.Search(z.Len(), func(rank int) bool {
		member := z.byScore.At(rank).Member
		return member > name || member == name && !orEqual
	})
}

// At returns the member of that rank.
func (z *SortedSetView) At(rank int) Scored { return z.byScore.At(rank) }

// All yields every member, the lowest score first.
func (z *SortedSetView) All() iter.Seq[Scored] { return z.byScore.All() }

// Range yields the members whose ranks are in [from, to), the last first if backward.
func (z *SortedSetView) Range(from, to int, backward bool) iter.Seq[Scored] {
	return z.byScore.Range(from, to, backward)
}

// A SortedSet holds distinct strings in the order of their scores, then of their bytes.
type SortedSet struct {
	SortedSetView
	ledger
}

// Kind implements Value.
func (z *SortedSet) Kind() Kind { return KindSortedSet }

// Set gives a member, new or not, a score that is not NaN.
func (z *SortedSet) Set(member string, score float64) {
	if score == 0 {
		score = 0 // not -0, which Redis too keeps only in large sets
	}
	hash := tree.Hash(member)
	s, rank, found := z.byName.Find(hash, member)
	if found {
		z.byScore.Remove(z.epoch, scorePrefix(s.Score), member)
		s.Score = score
		*z.byName.Edit(z.epoch, rank) = s
		z.note(0)
	} else {
		s = Scored{piecewise.Clone(member), score}
		z.byName.Insert(z.epoch, rank, hash, s)
		z.note(scoredBytes + len(member))
	}
	z.byScore.Put(z.epoch, scorePrefix(score), s)
}

// Remove deletes a member, and reports whether it was one.
func (z *SortedSet) Remove(member string) bool {
	s, found := z.forget(member)
	if found {
		z.byScore.Remove(z.epoch, scorePrefix(s.Score), member)
	}
	return found
}

// RemoveRange deletes the members whose ranks are in [from, to).
func (z *SortedSet) RemoveRange(from, to int) {
	for s := range z.byScore.Range(from, to, false) {
		z.forget(s.Member)
	}
	z.byScore.Delete(z.epoch, from, to)
}

// forget removes a member from all but byScore.
func (z *SortedSet) forget(member string) (Scored, bool) {
	s, found := z.byName.Remove(z.epoch, tree.Hash(member), member)
	if found {
		z.note(-scoredBytes - len(member))
	}
	return s, found
}

// Encode implements Value. Scores go with their bytes reversed, which makes round ones short.
func (z *SortedSet) Encode(w *record.Writer) {
	encodeElements(w, &z.byScore.Tree, func(s Scored) {
		w.String(s.Member)
		w.Uint(bits.ReverseBytes64(math.Float64bits(s.Score)))
	})
}

func (z *SortedSet) decodeElement(d *Decoder) {
	member, score := d.In.Borrow(&d.name), math.Float64frombits(bits.ReverseBytes64(d.In.Uint()))
	if d.In.Require(!math.IsNaN(score)) {
		z.Set(member, score)
	}
}
