package server

import (
	"holdfast/cluster/api"
	"holdfast/core/command"
)

// holdCommand is hold for a command that a starting node cannot answer by itself.
func (c *conn) holdCommand(info *command.Info) error {
	if c.server.backend.Held() == nil {
		return nil
	}
	needsMembers := info.Name == "raft|nodes" && c.server.backend.Status().Loading
	if worksWithoutLeader(info) && !needsMembers {
		return nil
	}
	return c.hold()
}

// hold waits while the node is starting or joining. It ends the connection if the
// client hangs up meanwhile: that one has timed out and may send its commands
// again, so none of them may run.
func (c *conn) hold() error {
	over := c.server.backend.Held()
	if over == nil {
		return nil
	}
	c.flush()
	select {
	case <-over:
	case <-c.socket.startReadAhead():
	case <-c.server.draining.Done():
	}
	c.socket.endReadAhead()
	if c.socket.ended != nil || c.socket.hungUp() {
		c.fail(errClientGone)
	}
	if !c.alive() {
		return api.ErrLoading
	}
	return nil
}
