package core

import (
	"strconv"

	"holdfast/core/acl"
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

const (
	setUserName     = "holdfast.setuser"
	deleteUsersName = "holdfast.deluser"
	getUsersName    = "holdfast.users"
)

var userCommands = []spec{
	{Name: setUserName, Arity: -3, Flags: command.Internal, Write: setUser,
		Summary: "Makes or changes a user, by rules that hold no password."},
	{Name: deleteUsersName, Arity: -2, Flags: command.Internal, Write: deleteUsers,
		Summary: "Deletes users, and counts them."},
	{Name: getUsersName, Arity: 2, Flags: command.Internal, Read: getUsers,
		Summary: "Gives what has changed among the users since a version."},
}

// SetUser returns the write that does acl.Table.Set.
func SetUser(name string, rules []string, nodePassword acl.Hash) wire.Command {
	return commandOf(append([]string{setUserName, name, string(nodePassword)}, rules...))
}

// DeleteUsers returns the write that deletes users. It replies with their number.
func DeleteUsers(names []string) wire.Command {
	return commandOf(append([]string{deleteUsersName}, names...))
}

// GetUsers returns the read that brings a table up to date. It replies with null
// if nothing has changed, and else with a bulk string for the table's Decode.
func GetUsers(known *acl.Table) wire.Command {
	return commandOf([]string{getUsersName, strconv.FormatUint(known.Version(), 10)})
}

// OnUsers names who hears of the users, now and during each change. That is no
// part of the replicated state, so a restored State needs it again.
func (s *State) OnUsers(hear func(*acl.Table)) { s.store.OnUsers(hear) }

func setUser(tx *store.Tx, args []string, out *reply.Writer) error {
	users, err := tx.Users().Set(args[1], args[3:], acl.Hash(args[2]))
	if err != nil {
		return err
	}
	tx.SetUsers(users)
	out.OK()
	return nil
}

func deleteUsers(tx *store.Tx, args []string, out *reply.Writer) error {
	users, deleted, err := tx.Users().Delete(args[1:])
	if err != nil {
		return err
	}
	if deleted > 0 {
		tx.SetUsers(users)
	}
	out.Int(int64(deleted))
	return nil
}

func getUsers(v *store.View, args []string, out *reply.Writer) error {
	switch since, err := strconv.ParseUint(args[1], 10, 64); {
	case err != nil:
		return errMalformed
	case since >= v.Users().Version():
		out.Null()
	default:
		out.Bulk(v.Users().Encode(since))
	}
	return nil
}
