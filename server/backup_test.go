package server

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/api"
)

var firstPiece = strings.Repeat("x", backupPieceBytes)

func (b *fakeBackend) Backup(context.Context) (api.Backup, error) {
	return func(to *io.PipeWriter) error {
		_, err := io.WriteString(to, firstPiece+"rest")
		return err
	}, b.admin("backup")
}

func TestABackupComesInPieces(t *testing.T) {
	c := start(t, Config{}, newBackend()).dial()
	c.exchange(lines("RAFT BACKUP start", "RAFT BACKUP NEXT", "RAFT BACKUP START"), lines("+OK")+bulk(firstPiece)+lines("+OK"))
	c.exchange(strings.Repeat(lines("RAFT BACKUP NEXT"), 4), bulk(firstPiece)+bulk("rest")+lines("$-1", "-"+errNoBackup.Error()))
}

func TestOneBackupRunsAtATimeAndEndsWithItsConnection(t *testing.T) {
	f := start(t, Config{}, newBackend())
	first := f.dial()
	first.exchange(lines("RAFT BACKUP START"), lines("+OK"))
	f.dial().exchange(lines("RAFT BACKUP START"), lines("-"+errBackupBusy.Error()))
	_ = first.Close()
	eventually(t, "the backup has ended", func() bool { return !f.backingUp.Load() })
	f.do("RAFT", "BACKUP", "START")
}

func TestAStalledBackupIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &conn{server: &Server{backend: newBackend(), alive: t.Context()}}
		if err := c.startBackup(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(backupPatience - time.Second)
		if err := c.continueBackup(); err != nil {
			t.Fatal(err)
		}
		for _, want := range []bool{true, false} {
			time.Sleep(backupPatience - time.Second)
			if got := c.server.backingUp.Load(); got != want {
				t.Fatalf("a backup holds a state: %t, want %t", got, want)
			}
		}
		if err := c.continueBackup(); err == nil || err.Error() != errBackupStalled.Error() {
			t.Errorf("got %v", err)
		}
	})
}
