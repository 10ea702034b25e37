package acl

import (
	"math"

	"holdfast/core/wire"
)

// Encode returns the table for a reader who has an earlier version of it. Of a
// user that has not been set since, it holds only the id and the version.
func (t *Table) Encode(since uint64) []byte {
	b := wire.AppendUint(nil, t.version)
	b = wire.AppendUint(wire.AppendUint(b, uint64(t.lastID)), uint64(len(t.users)))
	for _, u := range t.users {
		if b = wire.AppendUint(wire.AppendUint(b, uint64(u.id)), u.version); u.version > since {
			rules := u.Rules()
			b = wire.AppendUint(wire.AppendBytes(b, u.name), uint64(len(rules)))
			for _, rule := range rules {
				b = wire.AppendBytes(b, rule)
			}
		}
	}
	return b
}

// Decode returns the later table that was encoded since this one's version.
func (t *Table) Decode(encoded []byte) (*Table, error) {
	in := wire.NewReader(encoded)
	later := &Table{version: in.Uint(), lastID: readID(&in), bytes: t.bytes}
	for range in.Count() {
		u := t.decodeUser(&in)
		if i, _ := later.position(u.id); i < len(later.users) || u.id == Anonymous || u.id > later.lastID || u.version > later.version {
			in.Fail()
		}
		if in.Err() != nil {
			return nil, in.Err()
		}
		if later.users = append(later.users, u); u.version > t.version {
			later.bytes += u.bytes()
		}
	}
	if len(later.users) == 0 || later.Default().id != Default || later.Default().name != DefaultName || later.lastID < Anonymous {
		in.Fail()
	}
	for _, old := range t.users {
		if i, found := later.position(old.id); !found || later.users[i] != old {
			later.bytes -= old.bytes()
		}
	}
	return later, in.End()
}

func (t *Table) decodeUser(in *wire.Reader) *User {
	u := &User{id: readID(in), version: in.Uint()}
	if u.version <= t.version {
		if i, found := t.position(u.id); found {
			return t.users[i]
		}
		in.Fail()
	}
	u.name = string(in.Bytes())
	rules := make([]string, in.Count())
	for i := range rules {
		rules[i] = string(in.Bytes())
	}
	if CheckName(u.name) != nil || u.applyAll(rules) != nil {
		in.Fail()
	}
	return u
}

func readID(in *wire.Reader) wire.UserID {
	id := in.Uint()
	if id > math.MaxUint32 {
		in.Fail()
	}
	return wire.UserID(id)
}
