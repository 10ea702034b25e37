package logstore

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/logstore/journal"
)

// Options are a store's links to its node. Both may be nil.
type Options struct {
	Logger hclog.Logger
	// Fatal is called at most once, after Open has returned, when the store finds
	// damage or cannot write. It runs on the goroutine that found the fault, so it
	// must neither wait for Raft nor write to or close the store.
	Fatal func(error)
}

// environment is what tests replace.
type environment struct {
	fs       disk.FS
	openBolt func(path string) (Bolt, error)
	readOnly bool

	journalBytes int64         // of a new journal
	moveAtBytes  int64         // of journal in use; at most a quarter of it, or writers could wait for a mover at rest
	recentBytes  int           // of entries kept in memory once Bolt has them
	sweepEntries uint64        // deleted from Bolt in one transaction
	idleAfter    time.Duration // without a write, and the journal is drained
}

// Storage is where a store keeps its files.
type Storage struct {
	FS           disk.FS
	OpenBolt     func(path string) (Bolt, error) // makes the file if it is missing
	JournalBytes int64                           // of a new journal
}

// RealStorage returns the operating system's.
func RealStorage() Storage { return Storage{FS: disk.OS{}, OpenBolt: openBolt, JournalBytes: 16 << 20} }

func (s Storage) environment() environment {
	return environment{
		fs:           s.FS,
		openBolt:     s.OpenBolt,
		journalBytes: s.JournalBytes,
		moveAtBytes:  s.JournalBytes / 4,
		recentBytes:  int(s.JournalBytes / 2),
		sweepEntries: 4096,
		idleAfter:    250 * time.Millisecond,
	}
}

// Open opens the store in the data folder dir, making its files if both are missing.
func Open(storage Storage, dir string, options Options) (*Store, error) {
	s, err := load(dir, options, storage.environment())
	if err != nil {
		return nil, err
	}
	s.mover.Go(s.runMover)
	return s, nil
}

// load returns a store that has all its data in Bolt and no mover yet.
func load(dir string, options Options, env environment) (*Store, error) {
	if options.Logger == nil {
		options.Logger = hclog.NewNullLogger()
	}
	s := &Store{
		env:         env,
		options:     options,
		journalPath: filepath.Join(dir, datadir.JournalFile),
		archive:     archive{path: filepath.Join(dir, datadir.BoltFile)},
		wake:        make(chan struct{}, 1),
		stop:        make(chan struct{}),
	}
	s.roomMade.L = &s.mu
	contents, err := s.openFiles(dir)
	if err == nil {
		err = s.replay(contents)
	}
	if err != nil {
		return nil, errors.Join(err, s.closeFiles())
	}
	return s, nil
}

// openFiles makes the journal first and Bolt second, each atomically. So an
// unused journal alone is a first start that was cut short, and any other file
// alone has lost its partner.
func (s *Store) openFiles(dir string) (*journal.Contents, error) {
	fsys := s.env.fs
	if err := disk.MakeDir(fsys, dir); err != nil {
		return nil, err
	}
	files, err := fsys.List(dir)
	if err != nil {
		return nil, err
	}
	hasBolt := slices.Contains(files, datadir.BoltFile)
	if !slices.Contains(files, datadir.JournalFile) {
		if hasBolt {
			return nil, disk.Damaged(dir, "%s is missing", datadir.JournalFile)
		}
		if err := journal.Create(fsys, s.journalPath, s.env.journalBytes); err != nil {
			return nil, writeFailure(s.journalPath, err)
		}
	}
	// A process that was killed may have left a name that is not durable yet.
	if err := fsys.SyncDir(dir); err != nil {
		return nil, writeFailure(dir, err)
	}
	var contents *journal.Contents
	if s.journal, contents, err = journal.Open(fsys, s.journalPath); err != nil {
		return nil, err
	}
	if !hasBolt {
		if s.journal.End().Serial > 0 {
			return nil, disk.Damaged(dir, "%s is missing", datadir.BoltFile)
		}
		if err := s.createBolt(); err != nil {
			return nil, err
		}
	}
	s.archive.db, err = s.env.openBolt(s.archive.path)
	return contents, err
}

func (s *Store) createBolt() (err error) {
	temp := archive{path: s.archive.path + disk.TempSuffix}
	if err := s.env.fs.Remove(temp.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if temp.db, err = s.env.openBolt(temp.path); err != nil {
		return err
	}
	if err := errors.Join(temp.write(nil, &checkpoint{journalID: s.journal.ID()}), temp.db.Close()); err != nil {
		return err
	}
	return disk.Publish(s.env.fs, temp.path, s.archive.path)
}

// replay applies the records that Bolt lacks, and moves them there at once: a
// record that a killed process wrote can be readable without being durable.
func (s *Store) replay(contents *journal.Contents) (err error) {
	if s.state, err = s.archive.readCheckpoint(); err != nil {
		return err
	}
	if s.state.journalID != s.journal.ID() {
		return disk.Damaged(s.journalPath, "it does not belong with %s", datadir.BoltFile)
	}
	s.noteMoved(&s.state)
	torn, err := contents.Replay(s.movedSerial, func(serial uint64, payload []byte) error {
		c, err := decodeChange(payload)
		if err != nil {
			return disk.Damaged(s.journalPath, "record %d is malformed", serial)
		}
		s.apply(&c, serial)
		return nil
	})
	if err != nil {
		return err
	}
	if torn {
		s.options.Logger.Warn("dropped the journal's incomplete last record", "record", s.journal.End().Serial)
	}
	s.journal.SkipTo(s.movedSerial)
	s.applied = s.journal.End()
	if s.env.readOnly {
		return nil
	}
	return s.move()
}

// Close moves what the journal holds into Bolt and closes the files. It returns
// the fault that stopped the store, if one did. Later calls return the same.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		// A writer that waits for room needs the mover, so writers finish first.
		s.writing.Lock()
		defer s.writing.Unlock()
		close(s.stop)
		s.mover.Wait()
		err := s.writable()
		if err == nil {
			err = s.move()
		}
		s.mu.Lock()
		s.closed = true
		s.mu.Unlock()
		s.closeErr = errors.Join(err, s.closeFiles())
	})
	return s.closeErr
}

func (s *Store) closeFiles() (err error) {
	if s.journal != nil {
		err = s.journal.Close()
	}
	if s.archive.db != nil {
		err = errors.Join(err, s.archive.db.Close())
	}
	return err
}
