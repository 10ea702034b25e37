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
	return func(to io.Writer) error {
		_, err := io.WriteString(to, firstPiece+"rest")
		return err
	}, b.admin("backup")
}

func TestABackupComesInPieces(t *testing.T) {
	c := start(t, Config{}, newBackend()).dial()
	c.exchange(lines("RAFT BACKUP start", "RAFT BACKUP NEXT", "RAFT BACKUP START"), lines("+OK")+bulk(firstPiece)+lines("+OK"))
	c.exchange(strings.Repeat(lines("RAFT BACKUP NEXT"), 4), bulk(firstPiece)+bulk("rest")+lines("$-1", "-"+errNoBackup.Error()))
}

func TestBackupsAreFewAndEndWithTheirConnections(t *testing.T) {
	f := start(t, Config{}, newBackend())
	var last *rawClient
	for range maxBackups {
		last = f.dial()
		last.exchange(lines("RAFT BACKUP START"), lines("+OK"))
	}
	f.dial().exchange(lines("RAFT BACKUP START"), lines("-"+errManyBackups.Error()))
	_ = last.Close()
	eventually(t, "a backup has ended", func() bool { return f.backups.Load() < maxBackups })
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
		for _, want := range []int64{1, 0} {
			time.Sleep(backupPatience - time.Second)
			if got := c.server.backups.Load(); got != want {
				t.Fatalf("%d backups hold a state, want %d", got, want)
			}
		}
		if err := c.continueBackup(); err == nil || err.Error() != errBackupStalled.Error() {
			t.Errorf("got %v", err)
		}
	})
}
