package journal

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

// The first block holds the salt and the ring's size in this envelope. The ring follows.
var fileFormat = disk.Format{Magic: "holdfast journal", Version: disk.FormatVersion}

// A record's header is four words: its serial, the payload's length, the
// payload's checksum, and a checksum of those three. With a checksum of its
// own, a header proves that its record was begun even if the payload is torn.
const (
	lengthAt          = 8
	payloadSumAt      = 16
	headerSumAt       = 24
	recordHeaderBytes = 32
)

func checksum(salt uint64, data []byte) uint64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(salt)
	_, _ = digest.Write(data) // never fails
	return digest.Sum64()
}

func encodeFileHeader(salt uint64, ringBytes int64) []byte {
	return fileFormat.Seal(wire.AppendWord(wire.AppendWord(nil, salt), uint64(ringBytes)))
}

func decodeFileHeader(path string, image []byte) (salt uint64, ring []byte, err error) {
	payload, _, err := fileFormat.Unseal(path, image)
	if err != nil {
		return 0, nil, err
	}
	r := wire.NewReader(payload)
	salt, ringBytes := r.Word(), r.Word()
	if r.End() != nil || ringBytes == 0 || ringBytes%BlockBytes != 0 {
		return 0, nil, disk.Damaged(path, "malformed header")
	}
	if len(image) < BlockBytes || uint64(len(image)-BlockBytes) != ringBytes {
		return 0, nil, disk.Damaged(path, "it has %d bytes instead of %d", len(image), ringBytes+BlockBytes)
	}
	return salt, image[BlockBytes:], nil
}

// recordBytes returns the room that a payload takes in the ring.
func recordBytes(payloadBytes int) int64 {
	return int64(recordHeaderBytes+payloadBytes+BlockBytes-1) / BlockBytes * BlockBytes
}

// encodeRecord fills blocks, which has the length that recordBytes gives.
func encodeRecord(blocks []byte, salt, serial uint64, payload []byte) {
	binary.LittleEndian.PutUint64(blocks, serial)
	binary.LittleEndian.PutUint64(blocks[lengthAt:], uint64(len(payload)))
	binary.LittleEndian.PutUint64(blocks[payloadSumAt:], checksum(salt, payload))
	binary.LittleEndian.PutUint64(blocks[headerSumAt:], checksum(salt, blocks[:headerSumAt]))
	copy(blocks[recordHeaderBytes:], payload)
	clear(blocks[recordHeaderBytes+len(payload):])
}

// record is a record whose header is sound. Its payload may not be.
type record struct {
	serial     uint64
	payload    []byte
	payloadSum uint64
}

// decodeRecord reads the header at the front of blocks, if there is one.
func decodeRecord(blocks []byte, salt uint64) (rec record, ok bool) {
	r := wire.NewReader(blocks)
	serial, length, payloadSum, headerSum := r.Word(), r.Word(), r.Word(), r.Word()
	rec = record{serial: serial, payload: r.Take(length), payloadSum: payloadSum}
	return rec, r.Err() == nil && headerSum == checksum(salt, blocks[:headerSumAt])
}
