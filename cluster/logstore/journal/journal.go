// Package journal is a ring of numbered records in a file of fixed size, where
// making a record durable costs one write and one sync.
//
// The file is written in full when it is made, so an append allocates nothing
// on disk. Records start on block boundaries, so a torn write cannot harm an
// earlier one. Space is reused only after [Journal.Release].
//
// A record is written only once the one before it is durable. Hence only the
// highest-numbered record can be torn, and [Open] drops it if it is; any other
// that is needed and is bad or missing is damage. Checksums are salted with a
// random number of the file's own, so that no payload can pass for a record.
package journal

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"holdfast/cluster/disk"
)

// BlockBytes is the unit that the file is laid out in.
const BlockBytes = disk.BlockBytes

// ErrFull refuses a payload that does not fit until more is released.
var ErrFull = errors.New("the journal is full")

// Position is the place just after a record.
type Position struct {
	// Serial is that record's number. The first is 1.
	Serial uint64
	// offset counts ring bytes over all laps.
	offset int64
}

// Journal is an open journal. Release, UsedBytes and the methods that return
// constants may be called beside any other; the rest by one goroutine at a time.
type Journal struct {
	file      disk.File
	salt      uint64
	ringBytes int64
	buffer    []byte

	serial   uint64       // of the last record
	head     atomic.Int64 // offset of the end of the last record
	released atomic.Int64 // offset before which no record is needed
}

// Create atomically makes an empty journal that has ringBytes, a multiple of
// BlockBytes, for its records.
func Create(fsys disk.FS, path string, ringBytes int64) error {
	var salt [8]byte
	_, _ = rand.Read(salt[:]) // documented never to fail
	image := make([]byte, BlockBytes+ringBytes)
	copy(image, encodeFileHeader(binary.LittleEndian.Uint64(salt[:]), ringBytes))
	return disk.WriteFile(fsys, path, image)
}

// Open opens a journal, and returns what it holds. The caller must keep
// durably elsewhere what it needs of that, and the Serial of End, before it
// appends: the whole ring counts as released.
func Open(fsys disk.FS, path string) (*Journal, *Contents, error) {
	image, err := disk.ReadFile(fsys, path)
	if err != nil {
		return nil, nil, err
	}
	contents, err := scan(path, image)
	if err != nil {
		return nil, nil, err
	}
	file, err := fsys.Open(path)
	if err != nil {
		return nil, nil, err
	}
	file.BypassCache()
	j := &Journal{file: file, salt: contents.salt, ringBytes: int64(len(image) - BlockBytes), serial: contents.end.Serial}
	j.head.Store(contents.end.offset)
	j.released.Store(contents.end.offset)
	return j, contents, nil
}

// ID tells this journal from any other.
func (j *Journal) ID() uint64 { return checksum(j.salt, nil) }

// End returns the position after the last record, or after a torn one, whose
// number is not used again.
func (j *Journal) End() Position { return Position{Serial: j.serial, offset: j.head.Load()} }

// MaxPayloadBytes returns the limit for one record. It is a quarter of the
// ring, so that a record always fits while no more than half is in use.
func (j *Journal) MaxPayloadBytes() int {
	return int(j.ringBytes/4/BlockBytes*BlockBytes) - recordHeaderBytes
}

// UsedBytes returns how much of the ring has not been released.
func (j *Journal) UsedBytes() int64 {
	released := j.released.Load()
	return j.head.Load() - released
}

// Fits reports whether there is room now for a payload of that size.
func (j *Journal) Fits(payloadBytes int) bool {
	_, end := j.place(payloadBytes)
	return end-j.released.Load() <= j.ringBytes
}

// place finds the offsets of the next record, which never straddles two laps.
func (j *Journal) place(payloadBytes int) (start, end int64) {
	start, size := j.head.Load(), recordBytes(payloadBytes)
	if left := j.ringBytes - start%j.ringBytes; size > left {
		start += left
	}
	return start, start + size
}

// Append makes payload durable as the next record. After a failed write or
// sync the record may or may not exist, and the journal can only be closed.
func (j *Journal) Append(payload []byte) (Position, error) {
	if len(payload) > j.MaxPayloadBytes() {
		return Position{}, fmt.Errorf("a journal record of %d bytes is over the limit of %d", len(payload), j.MaxPayloadBytes())
	}
	if !j.Fits(len(payload)) {
		return Position{}, ErrFull
	}
	start, end := j.place(len(payload))
	if size := int(end - start); size > cap(j.buffer) {
		j.buffer = disk.Blocks(size + size/4)
	}
	j.buffer = j.buffer[:end-start]
	encodeRecord(j.buffer, j.salt, j.serial+1, payload)
	if _, err := j.file.WriteAt(j.buffer, BlockBytes+start%j.ringBytes); err != nil {
		return Position{}, err
	}
	if err := j.file.Sync(); err != nil {
		return Position{}, err
	}
	j.serial++
	j.head.Store(end)
	return j.End(), nil
}

// Release lets the records before a position be overwritten.
func (j *Journal) Release(upTo Position) { j.released.Store(upTo.offset) }

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }

// SkipTo makes sure that later records are numbered above serial. The caller
// may know of a record that Open did not find: one that it kept elsewhere, and
// that was lost from the file afterwards.
func (j *Journal) SkipTo(serial uint64) { j.serial = max(j.serial, serial) }
