package backup

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

// What can be wrong with a backup, beside its version.
var (
	ErrNotBackup = errors.New("it is not a Holdfast backup")
	ErrCutShort  = errors.New("it is cut short")
	ErrDamaged   = errors.New("it is damaged")
)

// A Reader gives the state in a backup. It hands out no byte that it has not
// checked, and io.EOF only if the backup is whole and nothing follows it. It
// repeats its first error.
type Reader struct {
	Header Header

	in     *bufio.Reader
	offset int64 // of the next frame
	digest *xxhash.Digest
	buf    []byte // reused
	unread []byte
	err    error
}

// NewReader reads a backup up to the start of its state.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReader(from), digest: xxhash.New(), buf: make([]byte, maxFrameBytes+sumBytes)}
	if err := r.readEnvelope(); err != nil {
		return nil, err
	}
	data, err := r.frame()
	if err != nil {
		return nil, err
	}
	in := wire.NewReader(data)
	r.Header = Header{Cluster: string(in.Bytes()), Time: time.UnixMicro(in.Int())}
	if in.End() != nil {
		return nil, fmt.Errorf("%w: its header is malformed", ErrDamaged)
	}
	return r, nil
}

func (r *Reader) readEnvelope() error {
	front, err := r.in.Peek(r.in.Size()) // another version may have a payload
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	_, rest, err := format.Unseal("it", front)
	switch {
	case err == nil:
		r.offset = int64(len(front) - len(rest))
		_, err = r.in.Discard(int(r.offset))
	case bytes.HasPrefix(format.Seal(nil), front):
		return cutShortAt(int64(len(front)))
	case !bytes.HasPrefix(front, []byte(format.Magic)):
		return fmt.Errorf("%w, or its start is damaged: it does not begin with %q", ErrNotBackup, format.Magic)
	case errors.Is(err, disk.ErrDamaged):
		return fmt.Errorf("%w: its format version has a wrong checksum", ErrDamaged)
	}
	return err
}

func (r *Reader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		if r.unread, r.err = r.frame(); r.err == nil && len(r.unread) == 0 {
			r.err = r.end()
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.err
}

// Finish checks what has not been read. It returns nil if the whole backup is sound.
func (r *Reader) Finish() error {
	_, err := io.Copy(io.Discard, r)
	return err
}

// frame returns data that is valid until the next call.
func (r *Reader) frame() ([]byte, error) {
	start, prefix := r.offset, r.buf[:prefixBytes]
	if err := r.fill(prefix); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(prefix)
	if length != ^binary.LittleEndian.Uint32(prefix[4:]) || length > maxFrameBytes {
		return nil, fmt.Errorf("%w: the length at byte %d is wrong", ErrDamaged, start)
	}
	if err := r.fill(r.buf[:length+sumBytes]); err != nil {
		return nil, err
	}
	_, _ = r.digest.Write(r.buf[:length]) // never fails
	if r.digest.Sum64() != binary.LittleEndian.Uint64(r.buf[length:]) {
		return nil, fmt.Errorf("%w: bytes %d to %d have a wrong checksum", ErrDamaged, start, r.offset)
	}
	return r.buf[:length], nil
}

func (r *Reader) fill(p []byte) error {
	n, err := io.ReadFull(r.in, p)
	r.offset += int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return cutShortAt(r.offset)
	}
	return err
}

func (r *Reader) end() error {
	if _, err := r.in.Peek(1); err != nil {
		return err
	}
	return fmt.Errorf("%w: more follows its end, at byte %d", ErrDamaged, r.offset)
}

func cutShortAt(offset int64) error { return fmt.Errorf("%w after %d bytes", ErrCutShort, offset) }
