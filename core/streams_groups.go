package core

import (
	"errors"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var streamGroupCommands = []spec{
	{Name: "xgroup", Arity: -2, Summary: "Manages the consumer groups of a stream.", Subcommands: []spec{
		{Name: "create", Arity: -5, Flags: grows, Keys: keyAfterSubcommand, Write: xgroupCreate,
			Syntax: "key group id [MKSTREAM] [ENTRIESREAD entries-read]", Summary: "Makes a group that reads on after an ID; $ is the last."},
		{Name: "setid", Arity: -5, Keys: keyAfterSubcommand, Write: xgroupSetID,
			Syntax: "key group id [ENTRIESREAD entries-read]", Summary: "Makes a group read on after another ID; $ is the last."},
		{Name: "destroy", Arity: 4, Keys: keyAfterSubcommand, Write: xgroupDestroy,
			Syntax: "key group", Summary: "Removes a group, with its consumers and pending entries."},
		{Name: "createconsumer", Arity: 5, Flags: grows, Keys: keyAfterSubcommand, Write: xgroupCreateConsumer,
			Syntax: "key group consumer", Summary: "Adds a consumer to a group."},
		{Name: "delconsumer", Arity: 5, Keys: keyAfterSubcommand, Write: xgroupDelConsumer,
			Syntax: "key group consumer", Summary: "Removes a consumer, and forgets its pending entries."},
	}},
}

var (
	errGroupExists      = errors.New("BUSYGROUP Consumer Group name already exists")
	errEntriesRead      = errors.New("ERR value for ENTRIESREAD must be positive or -1")
	errGroupNeedsStream = errors.New("ERR The XGROUP subcommand requires the key to exist. " +
		"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.")
)

// parseGroupOptions reads those of XGROUP CREATE, or of SETID, which lacks MKSTREAM.
func parseGroupOptions(args []string, creating bool) (entriesRead int64, makeStream bool, err error) {
	entriesRead = value.UnknownCount
	for i := 5; i < len(args) && err == nil; i++ {
		switch {
		case creating && is(args[i], "MKSTREAM"):
			makeStream = true
		case is(args[i], "ENTRIESREAD") && i+1 < len(args):
			i++
			if entriesRead, err = parseInt(args[i]); entriesRead < value.UnknownCount {
				err = errEntriesRead
			}
		default:
			err = errSubcommandSyntax(args)
		}
	}
	return entriesRead, makeStream, err
}

func editGroupsOf(tx *store.Tx, name string, mayBeMissing bool) (*value.Stream, error) {
	if !mayBeMissing && !tx.Exists(name) {
		return nil, errGroupNeedsStream
	}
	return tx.EditStream(name, 0)
}

// editNamedGroup opens the group that a subcommand of XGROUP names.
func editNamedGroup(tx *store.Tx, args []string) (s *value.Stream, g value.GroupEditor, err error) {
	if s, err = editGroupsOf(tx, args[2], false); err != nil {
		return nil, g, err
	}
	if _, found := s.Group(args[3]); !found {
		return nil, g, errNoGroup(args[2], args[3])
	}
	return s, s.EditGroup(args[3]), nil
}

func xgroupCreate(tx *store.Tx, args []string, out *reply.Writer) error {
	const maxArgs = 8
	entriesRead, makeStream, err := parseGroupOptions(args, true)
	if err != nil {
		return err
	}
	s, err := editGroupsOf(tx, args[2], makeStream)
	if err != nil {
		return err
	}
	if len(args) > maxArgs {
		return errSubcommandSyntax(args)
	}
	id := s.History().LastID
	if args[4] != "$" {
		if id, err = parseStreamID(args[4], 0); err != nil {
			return err
		}
	}
	if !s.AddGroup(args[3], value.Position{LastID: id, EntriesRead: entriesRead}) {
		return errGroupExists
	}
	tx.Notify(store.StreamEvent, "xgroup-create", args[2])
	out.OK()
	return nil
}

func xgroupSetID(tx *store.Tx, args []string, out *reply.Writer) error {
	const maxArgs = 7
	entriesRead, _, err := parseGroupOptions(args, false)
	if err != nil {
		return err
	}
	s, g, err := editNamedGroup(tx, args)
	if err != nil {
		return err
	}
	if len(args) > maxArgs {
		return errSubcommandSyntax(args)
	}
	id := s.History().LastID
	if args[4] != "$" {
		if id, err = parseIDOrEdge(args[4], 0); err != nil {
			return err
		}
	}
	g.MoveTo(value.Position{LastID: id, EntriesRead: entriesRead})
	tx.Notify(store.StreamEvent, "xgroup-setid", args[2])
	out.OK()
	return nil
}

func xgroupDestroy(tx *store.Tx, args []string, out *reply.Writer) error {
	s, err := editGroupsOf(tx, args[2], false)
	if err != nil {
		return err
	}
	found := s.RemoveGroup(args[3])
	if found {
		tx.Notify(store.StreamEvent, "xgroup-destroy", args[2])
	}
	out.Bool(found)
	return nil
}

func xgroupCreateConsumer(tx *store.Tx, args []string, out *reply.Writer) error {
	_, g, err := editNamedGroup(tx, args)
	if err == nil {
		out.Bool(addConsumer(tx, args[2], g, args[4]))
	}
	return err
}

func xgroupDelConsumer(tx *store.Tx, args []string, out *reply.Writer) error {
	_, g, err := editNamedGroup(tx, args)
	if err != nil {
		return err
	}
	deliveries, found := g.RemoveConsumer(args[4])
	if found {
		tx.Notify(store.StreamEvent, "xgroup-delconsumer", args[2])
	}
	out.Int(int64(deliveries))
	return nil
}

func addConsumer(tx *store.Tx, key string, g value.GroupEditor, consumer string) (added bool) {
	if added = g.AddConsumer(consumer, elapsedMs(tx.Now())); added {
		tx.Notify(store.StreamEvent, "xgroup-createconsumer", key)
	}
	return added
}

// seeConsumer notes that a consumer, new or not, asks for entries.
func seeConsumer(tx *store.Tx, key string, g value.GroupEditor, consumer string) {
	if !addConsumer(tx, key, g, consumer) {
		g.See(consumer, elapsedMs(tx.Now()))
	}
}
