package waiters

import (
	"holdfast/core/record"
	"holdfast/core/tree"
	"holdfast/core/wire"
)

// Encode writes the waiters in order of arrival. Only that order matters, so
// Decode numbers them afresh.
func (r *Room) Encode(out *record.Writer) {
	out.Count(r.all.Len())
	for p := range r.all.All() {
		w := p.waiter
		out.String(w.ID.Origin)
		out.Uint(w.ID.Serial)
		out.Uint(uint64(w.DB))
		out.Uint(uint64(w.Space))
		out.Int(w.DeadlineUs)
		out.String(w.TimeoutReply)
		out.String(w.Tag)
		encodeStrings(out, w.Args)
		encodeStrings(out, w.Names)
		out.Uint(uint64(w.User))
	}
}

// Decode adds the waiters that Encode wrote.
func (r *Room) Decode(epoch tree.Epoch, in *record.Reader) {
	in.Each(func() {
		id, db, space := ID{in.Text(), in.Uint()}, in.Uint(), in.Uint()
		w := Waiter{ID: id, DB: int(db), Space: Space(space), DeadlineUs: in.Int(), TimeoutReply: in.Text(), Tag: in.Text()}
		w.Args, w.Names = decodeStrings(in), decodeStrings(in)
		user := in.Uint()
		w.User = wire.UserID(user)
		in.Require(uint64(w.User) == user)
		if in.Require(db < wire.Databases && uint64(w.Space) == space && w.DeadlineUs >= 0 && len(w.Args) > 0 && r.Tagged(&w) == nil) {
			in.Require(r.Add(epoch, w))
		}
	})
}

func encodeStrings(out *record.Writer, all []string) {
	out.Count(len(all))
	for _, s := range all {
		out.String(s)
	}
}

func decodeStrings(in *record.Reader) (all []string) {
	in.Each(func() { all = append(all, in.Text()) })
	return all
}
