package server

import (
	"errors"
	"fmt"
	"io"
	"time"

	"holdfast/core/command"
)

// A backup under way keeps alive all data that has been changed or deleted since
// it began. So a node sends one at a time, and gives up on a client that stops asking.
const (
	backupPatience   = time.Minute
	backupPieceBytes = 256 << 10
)

var (
	errBackupBusy    = errors.New("TRYAGAIN this node is already sending a backup: wait for it to end, or ask another node")
	errNoBackup      = errors.New("ERR no backup is under way on this connection: send RAFT BACKUP START")
	errBackupStalled = fmt.Errorf("ERR the backup was given up, since no piece was taken for %d seconds", int(backupPatience.Seconds()))
	errBackupSyntax  = errors.New("ERR RAFT BACKUP takes START or NEXT")
)

// A backupStream is a backup that its client takes piece by piece. Only the
// goroutine that writes it holds the state, and closing the pipe ends that one.
type backupStream struct {
	pipe    *io.PipeReader
	ended   <-chan struct{} // closed once the node may send another
	stalled *time.Timer
	piece   []byte // reused
}

func (c *conn) raftBackup(args [][]byte) error {
	switch {
	case is(args[2], "START"):
		return c.startBackup()
	case is(args[2], "NEXT"):
		return c.continueBackup()
	}
	return errBackupSyntax
}

// continuesBackup reports whether a command asks for more of a state that the client
// had the right to when it was frozen. That needs no leader, so a backup outlasts one.
func (c *conn) continuesBackup(info *command.Info, args [][]byte) bool {
	return c.backup != nil && info.Name == "raft|backup" && is(args[2], "NEXT")
}

func (c *conn) startBackup() error {
	c.endBackup()
	s := c.server
	if s.backingUp.Swap(true) {
		return errBackupBusy
	}
	write, err := s.backend.Backup(s.alive)
	if err != nil {
		s.backingUp.Store(false)
		return adminError(err)
	}
	reader, writer := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := write(writer)
		s.backingUp.Store(false)
		writer.CloseWithError(err)
	}()
	stalled := time.AfterFunc(backupPatience, func() { writer.CloseWithError(errBackupStalled) })
	c.backup = &backupStream{pipe: reader, ended: ended, stalled: stalled, piece: make([]byte, backupPieceBytes)}
	c.local.OK()
	return nil
}

func (c *conn) continueBackup() error {
	b := c.backup
	if b == nil {
		return errNoBackup
	}
	b.stalled.Reset(backupPatience)
	n, err := io.ReadFull(b.pipe, b.piece)
	switch {
	case err == nil || errors.Is(err, io.ErrUnexpectedEOF):
		c.local.Bulk(b.piece[:n])
		return nil
	case errors.Is(err, io.EOF):
		c.endBackup()
		c.local.Null()
		return nil
	}
	c.endBackup()
	return adminError(err)
}

func (c *conn) endBackup() {
	if c.backup != nil {
		c.backup.stalled.Stop()
		_ = c.backup.pipe.Close()
		<-c.backup.ended
		c.backup = nil
	}
}
