package value

import (
	"iter"

	"holdfast/core/record"
	"holdfast/core/tree"
)

const fieldBytes = 44

// A field holds its name and value in one allocation.
type field struct {
	data    string
	nameLen int
}

func (f field) Name() string { return f.data[:f.nameLen] }

func (f field) value() string { return f.data[f.nameLen:] }

// A HashView looks at a Hash.
type HashView struct{ fields tree.Sorted[field] }

// Len returns the number of fields.
func (h *HashView) Len() int { return h.fields.Len() }

// Get returns a field's value.
func (h *HashView) Get(name string) (value string, found bool) {
	f, _, found := h.fields.Find(tree.Hash(name), name)
	return f.value(), found
}

// A Field is a name in a hash, with its value.
type Field struct{ Name, Value string }

// At returns the field that All yields at that rank.
func (h *HashView) At(rank int) Field {
	f := h.fields.At(rank)
	return Field{f.Name(), f.value()}
}

// All yields every field.
func (h *HashView) All() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for f := range h.fields.All() {
			if !yield(Field{f.Name(), f.value()}) {
				return
			}
		}
	}
}

// A Hash maps field names to values.
type Hash struct {
	HashView
	ledger
}

// Kind implements Value.
func (h *Hash) Kind() Kind { return KindHash }

// Set gives a field, new or not, its value.
func (h *Hash) Set(name, value string) {
	f := field{Join(name, value), len(name)}
	old, replaced := h.fields.Put(h.epoch, tree.Hash(name), f)
	if replaced {
		h.note(len(f.data) - len(old.data))
	} else {
		h.note(fieldBytes + len(f.data))
	}
}

// Remove deletes a field, and reports whether it was there.
func (h *Hash) Remove(name string) bool {
	old, found := h.fields.Remove(h.epoch, tree.Hash(name), name)
	if found {
		h.note(-fieldBytes - len(old.data))
	}
	return found
}

// Encode implements Value.
func (h *Hash) Encode(w *record.Writer) {
	encodeElements(w, &h.fields.Tree, func(f field) {
		w.String(f.Name())
		w.String(f.value())
	})
}

func (h *Hash) decodeElement(d *Decoder) { h.Set(d.In.Borrow(&d.name), d.In.Borrow(&d.text)) }
