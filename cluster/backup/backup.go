// Package backup is the format of a backup. It is written and checked as a
// stream, in constant memory and without knowledge of what the state holds.
//
// A backup is an empty envelope, which gives the version, and then frames: one
// with the [Header], any number with the state, and an empty one to end. A frame
// is the length of its data (4 bytes), the complement of that length, the data,
// and an XXH64 of the data of all frames so far. The complement tells a damaged
// length from a file that is cut short.
package backup

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

var format = disk.Format{Magic: "holdfast backup", Version: disk.FormatVersion}

const (
	maxFrameBytes = 256 << 10 // of data
	prefixBytes   = 8
	sumBytes      = 8
)

// A Header says where a backup comes from.
type Header struct {
	Cluster string
	Time    time.Time // of the state, by the cluster's clock
}

// Write streams a backup of what writeState writes.
func Write(to io.Writer, header Header, writeState func(io.Writer) error) error {
	if _, err := to.Write(format.Seal(nil)); err != nil {
		return err
	}
	w := &writer{to: to, digest: xxhash.New()}
	if err := w.frame(wire.AppendInt(wire.AppendBytes(nil, header.Cluster), header.Time.UnixMicro())); err != nil {
		return err
	}
	if err := writeState(w); err != nil {
		return err
	}
	return w.frame(nil)
}

type writer struct {
	to     io.Writer
	digest *xxhash.Digest
	buf    []byte // reused
}

func (w *writer) Write(p []byte) (written int, err error) {
	for written < len(p) {
		data := p[written:min(len(p), written+maxFrameBytes)]
		if err := w.frame(data); err != nil {
			return written, err
		}
		written += len(data)
	}
	return written, nil
}

func (w *writer) frame(data []byte) error {
	_, _ = w.digest.Write(data) // never fails
	w.buf = binary.LittleEndian.AppendUint32(w.buf[:0], uint32(len(data)))
	w.buf = binary.LittleEndian.AppendUint32(w.buf, ^uint32(len(data)))
	w.buf = binary.LittleEndian.AppendUint64(append(w.buf, data...), w.digest.Sum64())
	_, err := w.to.Write(w.buf)
	return err
}
