package value

import "holdfast/core/record"

// Encode implements Value. It writes the entries, the history and the groups.
// A delivery comes under its consumer, so that no name is repeated.
func (s *Stream) Encode(w *record.Writer) {
	encodeElements(w, &s.entries.Tree, func(e Entry) {
		e.ID().encode(w)
		count, _ := e.Size()
		w.Count(count)
		for text := range e.NamesAndValues() {
			w.String(text)
		}
	})
	s.history.LastID.encode(w)
	s.history.MaxDeletedID.encode(w)
	w.Int(s.history.Added)
	encodeElements(w, &s.groups.Tree, func(g Group) {
		w.String(g.name)
		g.LastID.encode(w)
		w.Int(g.EntriesRead)
		encodeElements(w, &g.consumers.Tree, func(c Consumer) { g.encodeConsumer(w, c) })
	})
}

func (g Group) encodeConsumer(w *record.Writer, c Consumer) {
	w.String(c.name)
	w.Int(c.SeenMs)
	w.Int(c.ActiveMs)
	encodeElements(w, &c.pending.Tree, func(key idKey) {
		d, _ := g.Delivery(key.ID())
		key.ID().encode(w)
		w.Int(d.AtMs)
		w.Int(d.Count)
	})
}

func (id StreamID) encode(w *record.Writer) {
	w.Uint(id.Ms)
	w.Uint(id.Seq)
}

func (d *Decoder) streamID() StreamID { return StreamID{d.In.Uint(), d.In.Uint()} }

func (s *Stream) decodeElement(d *Decoder) {
	id := d.streamID()
	var texts []string
	d.In.Each(func() { texts = append(texts, d.In.Text()) })
	if d.In.Require(s.history.LastID.Before(id) && len(texts) > 0 && len(texts)%2 == 0) {
		s.Add(id, texts)
	}
}

// decodeRest reads what follows the entries.
func (s *Stream) decodeRest(d *Decoder) {
	in := d.In
	h := StreamHistory{d.streamID(), d.streamID(), in.Int()}
	in.Require(!h.LastID.Before(s.history.LastID))
	s.SetHistory(h)
	in.Each(func() {
		name := in.Borrow(&d.name)
		if in.Require(s.AddGroup(name, Position{d.streamID(), in.Int()})) {
			g := s.EditGroup(name)
			in.Each(func() { g.decodeConsumer(d) })
		}
	})
}

func (g GroupEditor) decodeConsumer(d *Decoder) {
	in := d.In
	name := in.Borrow(&d.text)
	in.Require(g.AddConsumer(name, in.Int()))
	g.Activate(name, in.Int())
	in.Each(func() {
		before := g.PendingCount()
		g.Deliver(d.streamID(), name, in.Int(), in.Int())
		in.Require(g.PendingCount() > before)
	})
}
