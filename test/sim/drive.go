package sim

import (
	"bytes"
	"sync/atomic"
	"time"

	"holdfast/cluster/disk"
	"holdfast/cluster/disk/simdisk"
	"holdfast/cluster/logstore"
)

// A drive is a node's disk as one process sees it. Its syncs take time.
type drive struct {
	*simdisk.Disk
	random   *lockedRand
	syncTime time.Duration
	announce func(Moment)

	hang atomic.Pointer[chan struct{}] // closed when the disk works again
}

func (d *drive) storage(journalBytes int64) logstore.Storage {
	return logstore.Storage{
		FS: d, JournalBytes: journalBytes,
		OpenBolt: func(path string) (logstore.Bolt, error) { return simdisk.OpenBolt(d, path) },
	}
}

func (d *drive) wait() {
	time.Sleep(d.random.between(d.syncTime/2, d.syncTime*3/2))
	if resumed := d.hang.Load(); resumed != nil {
		<-*resumed
	}
}

func (d *drive) resume() {
	if resumed := d.hang.Swap(nil); resumed != nil {
		close(*resumed)
	}
}

func (d *drive) SyncDir(dir string) error {
	d.wait()
	return d.Disk.SyncDir(dir)
}

func (d *drive) Create(path string) (disk.File, error) {
	f, err := d.Disk.Create(path)
	return &file{File: f, drive: d}, err
}

func (d *drive) Open(path string) (disk.File, error) {
	f, err := d.Disk.Open(path)
	return &file{File: f, drive: d}, err
}

type file struct {
	disk.File
	drive     *drive
	isJournal bool     // which alone bypasses the cache
	unsynced  []Moment // that its next sync brings
}

func (f *file) BypassCache() { f.isJournal = true }

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	for mark, moment := range storedMoments {
		if f.isJournal && bytes.Contains(p, []byte(mark)) {
			f.unsynced = append(f.unsynced, moment)
		}
	}
	return f.File.WriteAt(p, offset)
}

func (f *file) Sync() error {
	f.drive.wait()
	for _, moment := range f.unsynced {
		defer f.drive.announce(moment)
	}
	f.unsynced = nil
	return f.File.Sync()
}
