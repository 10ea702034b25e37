package server

import "errors"

// This file has the commands that ask about Redis's replicas. To a client every
// node is a master, and a write is acknowledged only once the leader and enough
// other voters for a majority have it on disk. So there is nothing to wait for.

var (
	errTimeoutNotInteger = errors.New("ERR timeout is not an integer or out of range")
	errTimeoutNegative   = errors.New("ERR timeout is negative")
	errNotZeroOrOne      = errors.New("ERR value is out of range, value must between 0 and 1")
	errNotPositive       = errors.New("ERR value is out of range, must be positive")
)

func (c *conn) role([][]byte) error {
	c.local.Array(3)
	c.local.BulkString("master")
	c.local.Int(int64(c.server.backend.Status().AppliedIndex))
	c.local.Array(0)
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
