package fsm

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"math"
)

// A record of a snapshot is its length (8 bytes), a CRC-32C of that length and
// its body (4 bytes), and its body.
const (
	recordPrefixBytes = 12
	// streamBufferBytes is also how much a paced writer does between two rests, while commands wait for its core.
	streamBufferBytes = 64 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func recordChecksum(prefix, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(prefix[:8], castagnoli), castagnoli, body)
}

type recordWriter struct{ *bufio.Writer }

func (w recordWriter) record(body []byte) error {
	prefix := binary.LittleEndian.AppendUint64(w.AvailableBuffer(), uint64(len(body)))
	_, _ = w.Write(binary.LittleEndian.AppendUint32(prefix, recordChecksum(prefix, body)))
	_, err := w.Write(body)
	return err
}

// A recordReader keeps its first error, and returns nothing from then on.
type recordReader struct {
	in   *bufio.Reader
	body bytes.Buffer
	err  error
}

// next returns a record that is valid until the next call.
func (r *recordReader) next() []byte {
	if r.err == nil {
		r.err = r.read()
	}
	if errors.Is(r.err, io.EOF) || errors.Is(r.err, io.ErrUnexpectedEOF) {
		r.err = errors.New("it is cut short")
	}
	if r.err != nil {
		return nil
	}
	return r.body.Bytes()
}

func (r *recordReader) read() error {
	var prefix [recordPrefixBytes]byte
	if _, err := io.ReadFull(r.in, prefix[:]); err != nil {
		return err
	}
	// The buffer grows with what arrives, since the length is not yet checked.
	length := min(binary.LittleEndian.Uint64(prefix[:]), math.MaxInt64)
	r.body.Reset()
	if _, err := io.CopyN(&r.body, r.in, int64(length)); err != nil {
		return err
	}
	if recordChecksum(prefix[:], r.body.Bytes()) != binary.LittleEndian.Uint32(prefix[8:]) {
		return errors.New("a record fails its checksum")
	}
	return nil
}

// untilEnd yields the records up to the empty one that ends a snapshot.
func (r *recordReader) untilEnd() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for record := r.next(); len(record) > 0 && yield(record); record = r.next() {
		}
	}
}
