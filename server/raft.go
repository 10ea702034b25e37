package server

import (
	"errors"
	"fmt"
	"strings"

	"holdfast/cluster/api"
	"holdfast/core/command"
)

func (c *conn) raftNodes([][]byte) error {
	members, err := c.server.backend.Members(c.server.alive)
	if err != nil {
		return adminError(err)
	}
	c.local.Array(len(members))
	for _, member := range members {
		c.local.Map(6)
		c.field("id", member.ID)
		c.field("role", string(member.Role))
		c.field("addr", member.Addr)
		c.field("peer-addr", member.PeerAddr)
		c.intField("reachable", bit(member.Reachable))
		c.intField("lag", int64(member.Lag))
	}
	return nil
}

func (c *conn) raftLeader([][]byte) error {
	c.textOrNull(c.server.backend.Status().Leader)
	return nil
}

func (c *conn) raftJoin(args [][]byte) error {
	return c.acknowledge(c.server.backend.Join(c.server.alive, string(args[2]), string(args[3])))
}

func (c *conn) raftLeave(args [][]byte) error {
	id, err := optionalID("raft|leave", args)
	if err != nil {
		return err
	}
	return c.acknowledge(c.server.backend.Leave(c.server.alive, id))
}

func (c *conn) raftTransfer(args [][]byte) error {
	id, err := optionalID("raft|transfer", args)
	if err != nil {
		return err
	}
	return c.acknowledge(c.server.backend.Transfer(c.server.alive, id))
}

func (c *conn) raftSnapshot([][]byte) error {
	return c.acknowledge(c.server.backend.Snapshot(c.server.alive))
}

func (c *conn) raftDigest([][]byte) error {
	digests, err := c.server.backend.Digests(c.server.alive)
	if err != nil {
		return adminError(err)
	}
	c.local.Map(len(digests))
	for _, digest := range digests {
		c.field(digest.ID, digest.Hash)
	}
	return nil
}

var errEmptyID = errors.New("ERR the node id is empty")

// optionalID returns "" if no id is given. It refuses an empty one, so that a
// script with an unset variable does not remove the node that it talks to.
func optionalID(name string, args [][]byte) (string, error) {
	switch {
	case len(args) == 2:
		return "", nil
	case len(args) > 3:
		return "", command.WrongArity(name)
	case len(args[2]) == 0:
		return "", errEmptyID
	}
	return string(args[2]), nil
}

func (c *conn) acknowledge(err error) error {
	if err != nil {
		return adminError(err)
	}
	c.local.OK()
	return nil
}

// adminError makes err start with a code: that of the api error in it, or ERR.
func adminError(err error) error {
	code := "ERR"
	for _, coded := range []error{api.ErrTryAgain, api.ErrLoading, api.ErrStopping, api.ErrUncertain} {
		if errors.Is(err, coded) {
			code, _, _ = strings.Cut(coded.Error(), " ")
		}
	}
	if strings.HasPrefix(err.Error(), code+" ") {
		return err
	}
	return fmt.Errorf("%s %w", code, err)
}
