package logstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"holdfast/cluster/disk"
	"holdfast/cluster/logstore/boltcheck"
)

// boltLockTimeout keeps an open from waiting for ever on a locked file.
const boltLockTimeout = time.Second

// openBolt opens the Bolt file at path, making it if it is missing.
func openBolt(path string) (Bolt, error) { return openBoltAs(path, false) }

func openBoltAs(path string, readOnly bool) (Bolt, error) {
	var db Bolt
	err := guard(path, func() (err error) {
		if err = checkBolt(path); err != nil {
			return err
		}
		db, err = raftboltdb.New(raftboltdb.Options{
			Path: path,
			BoltOptions: &bbolt.Options{
				Timeout:  boltLockTimeout,
				ReadOnly: readOnly,
				// Otherwise each commit rewrites the list of free pages, which is long after a compaction.
				NoFreelistSync: true,
				FreelistType:   bbolt.FreelistMapType,
			},
			MsgpackUseNewTimeFormat: true,
		})
		return err
	})
	var systemError syscall.Errno
	switch {
	case err == nil:
		return db, nil
	case errors.Is(err, disk.ErrDamaged):
		return nil, err
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is in use by another process: stop that one first", path)
	case errors.As(err, &systemError):
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	default:
		return nil, disk.Damaged(path, "%v", err)
	}
}

// checkBolt checks the structure of the file, if there is one. To find the free
// pages, bbolt walks it on a goroutine of its own, where no panic can be
// caught; it does not when it opens the file only to read.
func checkBolt(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return errors.New("it is empty")
	}
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: boltLockTimeout})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if info.Size() < tx.Size() {
			return errors.New("it is cut short")
		}
		image, err := syscall.Mmap(int(file.Fd()), 0, int(tx.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
		if err != nil {
			return err
		}
		defer func() { _ = syscall.Munmap(image) }()
		return boltcheck.Tree(image, db.Info().PageSize, uint64(tx.Cursor().Bucket().Root()))
	})
}
