package store

import "holdfast/core/value"

// Text returns a string value, which is empty for a missing key.
func (v *View) Text(name string) (text value.TextView, found bool, err error) {
	k, found := v.lookup(name)
	text, ok := k.text()
	if !ok {
		return text, false, ErrWrongType
	}
	return text, found, nil
}

// SetText gives a key, of whatever kind, a string value.
func (tx *Tx) SetText(name, text string, deadline Deadline) {
	tx.settle()
	tx.put(tx.db, stringKey(name, text, deadline))
}

// ReplaceText is SetText that keeps the key's deadline.
func (tx *Tx) ReplaceText(name, text string) {
	info, _ := tx.Info(name)
	tx.SetText(name, text, info.Deadline)
}

// EditText opens a key's string for changing in place. Whoever changes it must
// then give it to SaveText, before any other change.
func (tx *Tx) EditText(name string) (value.Text, error) {
	view, _, err := tx.Text(name)
	return value.OpenText(view, tx.store.epoch), err
}

// SaveText is PutText that keeps the key's deadline.
func (tx *Tx) SaveText(name string, text value.Text) {
	info, _ := tx.Info(name)
	tx.PutText(name, text, info.Deadline)
}

// PutText is SetText for a Text that no other key has.
func (tx *Tx) PutText(name string, text value.Text, deadline Deadline) {
	if text.Len() <= maxInlineBytes {
		tx.SetText(name, text.String(), deadline)
		return
	}
	tx.settle()
	tx.put(tx.db, valueKey(name, new(text), deadline))
}
