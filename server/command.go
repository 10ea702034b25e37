package server

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"holdfast/core"
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/server/describe"
)

// maxDescribed bounds a reply that is a hundred times the size of its request.
const maxDescribed = 10_000

var (
	errTooManyNames   = fmt.Errorf("ERR more command names than the limit of %d", maxDescribed)
	errInvalidCommand = errors.New("ERR Invalid command specified")
	errNoKeys         = errors.New("ERR The command has no key arguments")
	errInvalidArity   = errors.New("ERR Invalid number of arguments specified for command")
	errInvalidArgs    = errors.New("ERR Invalid arguments specified for command")
)

func (c *conn) commandCount([][]byte) error {
	c.local.Int(int64(len(core.Commands())))
	return nil
}

// commandInfo also serves COMMAND without a subcommand.
func (c *conn) commandInfo(args [][]byte) error {
	infos, err := namedCommands(args)
	if err != nil {
		return err
	}
	c.local.Array(len(infos))
	for _, info := range infos {
		if info == nil {
			c.local.Null()
		} else {
			describe.Info(&c.local, info)
		}
	}
	return nil
}

func (c *conn) commandDocs(args [][]byte) error {
	infos, err := namedCommands(args)
	if err != nil {
		return err
	}
	infos = slices.DeleteFunc(infos, func(info *command.Info) bool { return info == nil })
	c.local.Map(len(infos))
	for _, info := range infos {
		describe.Docs(&c.local, info)
	}
	return nil
}

// namedCommands returns the commands named after the subcommand, with nil for
// an unknown one, or all if none is named.
func namedCommands(args [][]byte) ([]*command.Info, error) {
	if len(args) <= 2 {
		return core.Commands(), nil
	}
	if len(args[2:]) > maxDescribed {
		return nil, errTooManyNames
	}
	var infos []*command.Info
	for _, name := range args[2:] {
		parent, sub, isSub := bytes.Cut(name, []byte("|"))
		info := core.Lookup(parent)
		if info != nil && isSub {
			info = info.Subcommand(sub)
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (c *conn) commandList(args [][]byte) error {
	wanted, err := listFilter(args[2:])
	if err != nil {
		return err
	}
	header, found := c.local.Open(reply.Array), 0
	for _, parent := range core.Commands() {
		for _, info := range append([]command.Info{*parent}, parent.Subcommands...) {
			if wanted(&info) {
				c.local.BulkString(info.Name)
				found++
			}
		}
	}
	c.local.SetLen(header, found)
	return nil
}

func listFilter(args [][]byte) (func(*command.Info) bool, error) {
	switch {
	case len(args) == 0:
		return func(*command.Info) bool { return true }, nil
	case len(args) != 3 || !is(args[0], "filterby"):
		return nil, errSyntax
	case is(args[1], "module"):
		return func(*command.Info) bool { return false }, nil
	case is(args[1], "pattern"):
		return func(info *command.Info) bool { return matchesName(args[2], info.Name) }, nil
	case is(args[1], "aclcat"):
		return func(info *command.Info) bool {
			return info.Categories()&command.Category(string(args[2])) != 0
		}, nil
	}
	return nil, errSyntax
}

func (c *conn) commandGetKeys(args [][]byte) error {
	keys, err := keysOf(args[2:])
	c.local.Array(len(keys))
	for _, key := range keys {
		c.local.Bulk(key.Name)
	}
	return err
}

func (c *conn) commandGetKeysAndFlags(args [][]byte) error {
	keys, err := keysOf(args[2:])
	c.local.Array(len(keys))
	for _, key := range keys {
		c.local.Array(2)
		c.local.Bulk(key.Name)
		key.WriteFlags(&c.local)
	}
	return err
}

func keysOf(args [][]byte) ([]describe.Key, error) {
	args = core.Unwrap(args)
	info, err := resolve(args)
	switch {
	case info == nil:
		return nil, errInvalidCommand
	case !info.HasKeys():
		return nil, errNoKeys
	case err != nil:
		return nil, errInvalidArity
	}
	keys, ok := describe.Keys(info, args)
	if !ok {
		return nil, errInvalidArgs
	}
	return keys, nil
}
