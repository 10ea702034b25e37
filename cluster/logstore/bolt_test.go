package logstore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

func TestBoltNeitherWaitsOnALockNorWritesItsFreelist(t *testing.T) {
	dir, options := t.TempDir(), Options{Logger: hclog.NewNullLogger(), Fatal: func(error) {}}
	store, err := Open(RealStorage(), dir, options)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Open(RealStorage(), dir, options); err == nil {
		t.Error("a locked store was opened again")
	}
	if err := store.StoreLog(&raft.Log{Index: 1, Term: 1}); err != nil {
		t.Fatal(err)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(filepath.Join(dir, "raft.db"))
	if err != nil {
		t.Fatal(err)
	}
	// A meta page names its freelist's page here, or has all ones for none.
	const freelistAt = 48
	if got := string(file[freelistAt : freelistAt+8]); got != strings.Repeat("\xff", 8) {
		t.Errorf("the freelist is at page %x", got)
	}
}
