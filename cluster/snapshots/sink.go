package snapshots

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/cespare/xxhash/v2"

	"holdfast/cluster/disk"
)

// syncEveryBytes bounds the unwritten data that a sync of the log can find
// ahead of it in the disk's queue.
const syncEveryBytes = 1 << 20

var errCancelled = errors.New("the snapshot was cancelled")

// sink is a snapshot being written, for one goroutine at a time. Raft and the
// state machine may both end it: the first Close or Cancel decides.
type sink struct {
	store    *Store
	tempPath string
	header   header
	body     bodyWriter
	buffer   *bufio.Writer // in front of body; it remembers a failed write or sync

	ended  bool
	result error // of Close, once ended
}

func (s *sink) ID() string { return s.header.meta.ID }

func (s *sink) Write(p []byte) (int, error) {
	if s.ended {
		return 0, os.ErrClosed
	}
	return s.buffer.Write(p)
}

// Close makes the snapshot durable, and only then lets it replace older ones.
func (s *sink) Close() error {
	if s.ended {
		return s.result
	}
	s.ended = true
	path := s.store.path(s.ID())
	err := errors.Join(s.finishFile(), s.body.file.Close())
	if err == nil {
		err = disk.Publish(s.store.fs, s.tempPath, path)
	}
	if err != nil {
		s.store.remove(s.tempPath)
		s.result = fmt.Errorf("cannot write snapshot %s: %w", path, err)
		return s.result
	}
	s.store.adopt(&s.header.meta)
	return nil
}

func (s *sink) finishFile() error {
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	s.header.meta.Size, s.header.bodySum = s.body.writtenBytes, s.body.digest.Sum64()
	if _, err := s.body.file.WriteAt(s.header.encode(), 0); err != nil {
		return err
	}
	return s.body.file.Sync()
}

func (s *sink) Cancel() error {
	if s.ended {
		return nil
	}
	s.ended, s.result = true, errCancelled
	return errors.Join(s.body.file.Close(), s.store.fs.Remove(s.tempPath))
}

// bodyWriter writes a body behind the room for its header.
type bodyWriter struct {
	file         disk.File
	headerBytes  int64
	digest       *xxhash.Digest
	writtenBytes int64
}

func (w *bodyWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		untilSync := int(syncEveryBytes - w.writtenBytes%syncEveryBytes)
		piece := p[written:min(len(p), written+untilSync)]
		var n int
		n, err = w.file.WriteAt(piece, w.headerBytes+w.writtenBytes)
		_, _ = w.digest.Write(piece[:n]) // never fails
		written += n
		w.writtenBytes += int64(n)
		if err == nil && n == untilSync {
			err = w.file.Sync()
		}
	}
	return written, err
}
