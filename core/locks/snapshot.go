package locks

import (
	"math"

	"holdfast/core/record"
	"holdfast/core/tree"
)

// Encode writes the last token and then, for each database, its locks with their grants.
func (t *Table) Encode(out *record.Writer) {
	out.Int(t.lastToken)
	for db := range t.locks {
		out.Count(t.locks[db].Len())
		for l := range t.All(db) {
			out.String(l.name)
			out.Int(l.permits)
			out.Count(l.grants.Len())
			for g := range l.grants.All() {
				out.Int(g.Token)
				out.Int(g.DeadlineUs)
				out.String(g.Owner)
				out.String(g.Attempt)
				out.Bool(g.Claimed)
			}
		}
	}
}

// Decode fills an empty table with what Encode wrote.
func (t *Table) Decode(epoch tree.Epoch, in *record.Reader) {
	t.lastToken = in.Int()
	in.Require(0 <= t.lastToken && t.lastToken <= MaxToken)
	for db := range t.locks {
		in.Each(func() {
			name, permits := in.Text(), in.Int()
			in.Require(permits > 0 && t.Find(db, name).Grants() == 0)
			in.Each(func() {
				g := &Grant{DB: db, Lock: name, Token: in.Int(), DeadlineUs: in.Int(), Owner: in.Text(), Attempt: in.Text(), Claimed: in.Bool()}
				if in.Require(t.admits(g)) {
					t.add(epoch, g, permits)
				}
			})
		})
	}
}

func (t *Table) admits(g *Grant) bool {
	return 0 < g.Token && g.Token <= t.lastToken && 0 <= g.DeadlineUs && g.DeadlineUs < math.MaxInt64 &&
		t.OfToken(g.Token) == nil && t.Find(g.DB, g.Lock).OfAttempt(g.Attempt) == nil
}
