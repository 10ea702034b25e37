package acl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"holdfast/core/wire"
)

// The ids that every cluster has. Any other user gets the next free one, which
// no later user gets, not even one of the same name.
const (
	Node      wire.UserID = iota // the node itself, which may do anything
	Default                      // a client that has logged in as the default user
	Anonymous                    // one that has not logged in: it is the default user while that is open
)

// DefaultName is the name of the user that always exists.
const DefaultName = "default"

const (
	maxNameBytes  = 256
	maxTableBytes = 16 << 20
	// Accounted sizes, beyond the bytes of the strings.
	userBytes = 200
	ruleBytes = 32
)

// Each error's text is the reply.
var (
	ErrNoAuth        = errors.New("NOAUTH Authentication required.")
	ErrWrongPassword = errors.New("WRONGPASS invalid username-password pair or user is disabled.")
	ErrDeleted       = errors.New("NOPERM the connection's user has been deleted")

	errSpaceInName = errors.New("ERR Usernames can't contain spaces or null characters")
	errNameLength  = fmt.Errorf("ERR a user's name must have 1 to %d bytes", maxNameBytes)
	errTableFull   = fmt.Errorf("ERR the users would exceed the limit of %d MiB", maxTableBytes>>20)
	errNoMoreIDs   = errors.New("ERR the cluster has made its limit of 2^32 users")
	errKeepDefault = errors.New("ERR The 'default' user cannot be removed")
)

// A Table is all users at one moment.
type Table struct {
	version uint64 // rises with each change
	lastID  wire.UserID
	users   []*User // by id, so the default user is the first
	bytes   int64   // accounted, beyond those of Initial
}

// Unlimited is the default user as it starts. It also stands for the node itself.
var Unlimited = &User{id: Default, name: DefaultName, enabled: true, noPass: true, allCommands: true, allKeys: true, allChannels: true}

// Initial is the table of a new cluster.
var Initial = &Table{lastID: Anonymous, users: []*User{Unlimited}}

// Version returns the number of changes that led to the table.
func (t *Table) Version() uint64 { return t.version }

// Bytes returns the accounted size.
func (t *Table) Bytes() int64 { return t.bytes }

func (u *User) bytes() int64 {
	n := userBytes + len(u.name)
	for _, rule := range u.Rules() {
		n += ruleBytes + len(rule)
	}
	return int64(n)
}

// Default returns the default user.
func (t *Table) Default() *User { return t.users[0] }

// Find returns the user of that name, or nil.
func (t *Table) Find(name string) *User {
	if i := slices.IndexFunc(t.users, func(u *User) bool { return u.name == name }); i >= 0 {
		return t.users[i]
	}
	return nil
}

// ByName returns all users, sorted.
func (t *Table) ByName() []*User {
	return slices.SortedFunc(slices.Values(t.users), func(a, b *User) int { return cmp.Compare(a.name, b.name) })
}

// Caller returns the user whose rights a command with that id has, or ErrNoAuth or ErrDeleted.
func (t *Table) Caller(id wire.UserID) (*User, error) {
	switch {
	case id == Node:
		return Unlimited, nil
	case id == Anonymous && !t.Default().Open():
		return nil, ErrNoAuth
	case id <= Anonymous:
		return t.Default(), nil
	}
	if i, found := t.position(id); found {
		return t.users[i], nil
	}
	return nil, ErrDeleted
}

func (t *Table) position(id wire.UserID) (i int, found bool) {
	return slices.BinarySearchFunc(t.users, id, func(u *User, id wire.UserID) int { return cmp.Compare(u.id, id) })
}

func (t *Table) next() *Table {
	return &Table{version: t.version + 1, lastID: t.lastID, users: slices.Clone(t.users), bytes: t.bytes}
}

// CheckName refuses what cannot be a user's name.
func CheckName(name string) error {
	switch {
	case name == "" || len(name) > maxNameBytes:
		return errNameLength
	case strings.ContainsAny(name, separators):
		return errSpaceInName
	}
	return nil
}

// Set returns the table in which a user, new or not, has taken all the rules
// from [Prepare]. It keeps nothing of its arguments.
//
// If the rules add or remove a password of the default user while that is
// nopass, they start from nodePassword, which has stood in for it so far.
func (t *Table) Set(name string, rules []string, nodePassword Hash) (*Table, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	next, u := t.next(), t.Find(name)
	if u != nil {
		next.bytes -= u.bytes()
	} else if next.lastID < math.MaxUint32 {
		next.lastID++
		u = &User{id: next.lastID, name: strings.Clone(name)}
		next.users = append(next.users, u)
	} else {
		return nil, errNoMoreIDs
	}
	if u.id == Default && slices.ContainsFunc(rules, concernsPassword) {
		u = u.Protected(Hash(strings.Clone(string(nodePassword))))
	}
	u = u.clone()
	if err := u.applyAll(rules); err != nil {
		return nil, err
	}
	if next.bytes += u.bytes(); next.bytes > maxTableBytes {
		return nil, errTableFull
	}
	i, _ := next.position(u.id)
	next.users[i], u.version = u, next.version
	return next, nil
}

// Delete returns the table without those users, and how many of them existed.
func (t *Table) Delete(names []string) (_ *Table, deleted int, _ error) {
	doomed := map[string]bool{}
	for _, name := range names {
		doomed[name] = true
	}
	if doomed[DefaultName] {
		return nil, 0, errKeepDefault
	}
	next := t.next()
	next.users = slices.DeleteFunc(next.users, func(u *User) bool {
		if doomed[u.name] {
			next.bytes -= u.bytes()
		}
		return doomed[u.name]
	})
	return next, len(t.users) - len(next.users), nil
}
