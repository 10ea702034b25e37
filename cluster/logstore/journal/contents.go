package journal

import (
	"bytes"

	"holdfast/cluster/disk"
)

// Contents is what a journal held when it was opened.
type Contents struct {
	path    string
	salt    uint64
	records map[uint64]record // by serial
	end     Position          // after the highest-numbered record
}

// scan looks for a record at every block, so that one bad record hides no other.
func scan(path string, image []byte) (*Contents, error) {
	salt, ring, err := decodeFileHeader(path, image)
	if err != nil {
		return nil, err
	}
	c := &Contents{path: path, salt: salt, records: make(map[uint64]record)}
	for offset := 0; offset < len(ring); offset += BlockBytes {
		rec, ok := decodeRecord(ring[offset:], salt)
		if !ok {
			continue
		}
		c.records[rec.serial] = rec
		if rec.serial > c.end.Serial {
			c.end = Position{Serial: rec.serial, offset: int64(offset) + recordBytes(len(rec.payload))}
		}
	}
	return c, nil
}

// Replay hands visit a copy of each payload whose serial is above after, in
// order, and reports whether it dropped a torn record at the end.
func (c *Contents) Replay(after uint64, visit func(serial uint64, payload []byte) error) (torn bool, err error) {
	for previous := after; previous < c.end.Serial; previous++ {
		serial := previous + 1
		rec, found := c.records[serial]
		if !found || checksum(c.salt, rec.payload) != rec.payloadSum {
			if serial == c.end.Serial {
				return true, nil
			}
			return false, disk.Damaged(c.path, "record %d is bad or missing, though record %d was written after it", serial, c.end.Serial)
		}
		if err := visit(serial, bytes.Clone(rec.payload)); err != nil {
			return false, err
		}
	}
	return false, nil
}
