package server

import (
	"errors"
	"net"
	"strconv"
)

// This file has the commands that ask about Redis's replicas. Every node takes
// writes, and a write is acknowledged only once the leader and enough
// other voters for a majority have it on disk. So there is nothing to wait for.

var (
	errTimeoutNotInteger = errors.New("ERR timeout is not an integer or out of range")
	errTimeoutNegative   = errors.New("ERR timeout is negative")
	errNotZeroOrOne      = errors.New("ERR value is out of range, value must between 0 and 1")
	errNotPositive       = errors.New("ERR value is out of range, must be positive")
)

// role agrees with Sentinel, since clients check by it the node that they were sent to.
func (c *conn) role([][]byte) error {
	master := c.server.backend.ReplicaOf(c.server.alive)
	offset := int64(c.server.backend.Status().AppliedIndex)
	if master == "" {
		c.local.Array(3)
		c.local.BulkString("master")
		c.local.Int(offset)
		c.local.Array(0)
		return nil
	}
	host, port, _ := net.SplitHostPort(master) // the node that advertises it has checked it
	portNumber, _ := strconv.ParseInt(port, 10, 64)
	c.local.Array(5)
	c.local.BulkString("slave")
	c.local.BulkString(host)
	c.local.Int(portNumber)
	c.local.BulkString("connected")
	c.local.Int(offset)
	return nil
}

// sureCopies is how many nodes besides the leader have every acknowledged write.
func (s *Server) sureCopies() int64 { return int64(s.backend.Status().Voters / 2) }

func (c *conn) waitForReplicas(args [][]byte) error {
	if _, err := parseInt(args[1], errNotInteger); err != nil {
		return err
	}
	if err := checkTimeout(args[2]); err != nil {
		return err
	}
	c.local.Int(c.server.sureCopies())
	return nil
}

func (c *conn) waitForDisks(args [][]byte) error {
	local, err := parseInt(args[1], errNotInteger)
	if err != nil {
		return err
	}
	if local < 0 || local > 1 {
		return errNotZeroOrOne
	}
	if replicas, err := parseInt(args[2], errNotPositive); err != nil || replicas < 0 {
		return errNotPositive
	}
	if err := checkTimeout(args[3]); err != nil {
		return err
	}
	c.local.Array(2)
	c.local.Int(1)
	c.local.Int(c.server.sureCopies())
	return nil
}

func checkTimeout(arg []byte) error {
	ms, err := parseInt(arg, errTimeoutNotInteger)
	if ms < 0 {
		return errTimeoutNegative
	}
	return err
}
