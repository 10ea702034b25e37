package server

import (
	"errors"
	"fmt"
	"slices"
)

// This file has the subcommands of CLIENT that concern the caller alone.

var errClientName = errors.New("ERR Client names cannot contain spaces, newlines or special characters.")

func (c *conn) clientID([][]byte) error {
	c.local.Int(c.id)
	return nil
}

func (c *conn) clientGetName([][]byte) error {
	c.textOrNull(c.profile.name)
	return nil
}

func (c *conn) clientSetName(args [][]byte) error {
	if !isLabel(args[2]) {
		return errClientName
	}
	c.profile.change(func(l *labels) { l.name = string(args[2]) })
	c.local.OK()
	return nil
}

func (c *conn) clientSetInfo(args [][]byte) error {
	var attribute *string
	switch {
	case is(args[2], "lib-name"):
		attribute = &c.profile.library
	case is(args[2], "lib-ver"):
		attribute = &c.profile.libraryVersion
	default:
		return fmt.Errorf("ERR Unrecognized option '%s'", args[2])
	}
	if !isLabel(args[3]) {
		return fmt.Errorf("ERR %s cannot contain spaces, newlines or special characters.", args[2])
	}
	c.profile.change(func(*labels) { *attribute = string(args[3]) })
	c.local.OK()
	return nil
}

// isLabel reports whether text is printable ASCII without spaces.
func isLabel(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c < '!' || c > '~' })
}

func (c *conn) clientInfo([][]byte) error {
	c.publish()
	c.local.Verbatim(string(c.appendProfile(nil)))
	return nil
}

// What NO-TOUCH asks for holds for every client: no read leaves a trace on a key.
func (c *conn) clientNoEvict(args [][]byte) error { return c.setFlag(&c.profile.noEvict, args[2]) }
func (c *conn) clientNoTouch(args [][]byte) error { return c.setFlag(&c.profile.noTouch, args[2]) }

func (c *conn) setFlag(flag *bool, word []byte) error {
	if !is(word, "on") && !is(word, "off") {
		return errSyntax
	}
	c.profile.change(func(*labels) { *flag = is(word, "on") })
	c.local.OK()
	return nil
}

// A replyMode says whether replies are sent. Pushes always are.
type replyMode uint8

const (
	repliesOn replyMode = iota
	repliesOff
	skipNext // the command at hand is CLIENT REPLY SKIP
	skipThis // it is the one after that
)

func (c *conn) clientReply(args [][]byte) error {
	switch {
	case is(args[2], "on"):
		c.replies = repliesOn
	case is(args[2], "off"):
		c.replies = repliesOff
	case !is(args[2], "skip"):
		return errSyntax
	case c.replies != repliesOff:
		c.replies = skipNext
	}
	c.local.OK()
	return nil
}

// advanceSkip follows each command.
func (c *conn) advanceSkip() {
	switch c.replies {
	case skipNext:
		c.replies = skipThis
	case skipThis:
		c.finishRun()
		c.replies = repliesOn
	case repliesOn, repliesOff:
	}
}
