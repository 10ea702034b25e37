package store

import (
	"cmp"

	"holdfast/core/acl"
	"holdfast/core/record"
)

// Users returns the users.
func (s *Store) Users() *acl.Table { return s.userTable() }

func (c *contents) userTable() *acl.Table { return cmp.Or(c.users, acl.Initial) }

// Users returns the users.
func (v *View) Users() *acl.Table { return v.store.Users() }

// SetUsers replaces the users.
func (tx *Tx) SetUsers(users *acl.Table) {
	if tx.store.users = users; tx.store.hearUsers != nil {
		tx.store.hearUsers(users)
	}
}

// OnUsers names who hears of the users, now and at each change.
func (s *Store) OnUsers(hear func(*acl.Table)) {
	s.hearUsers = hear
	hear(s.Users())
}

// Caller returns the user whose command this is.
func (v *View) Caller() *acl.User { return cmp.Or(v.caller, acl.Unlimited) }

// SetCaller says whose command this is, if not the node's own.
func (v *View) SetCaller(u *acl.User) { v.caller = u }

func (c *contents) encodeUsers(out *record.Writer) { out.String(string(c.userTable().Encode(0))) }

func (c *contents) decodeUsers(in *record.Reader) {
	users, err := acl.Initial.Decode([]byte(in.Text()))
	if in.Require(err == nil) {
		c.users = users
	}
}
