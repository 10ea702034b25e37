package disk

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"holdfast/core/wire"
)

// ErrDamaged is wrapped by every report of stored bytes that are not what was written.
var ErrDamaged = errors.New("damaged")

// RepairAdvice ends every report of damage.
const RepairAdvice = "move the data folder aside and let this node join its cluster again with an empty one"

// Damaged reports damage to a file, and tells the operator what to do about it.
func Damaged(path, format string, args ...any) error {
	return fmt.Errorf("%s is %w (%s): %s", path, ErrDamaged, fmt.Sprintf(format, args...), RepairAdvice)
}

// FormatVersion is the version of the data folders and backups that this build
// reads and writes. It rises with a change to any of their formats.
const FormatVersion = 1

// A Format names one kind of stored data and the version that this build
// reads and writes. The envelope is the same in all versions: the magic, the
// version, the counted payload, and an XXH64 of those.
type Format struct {
	Magic   string
	Version uint64
}

// Seal wraps payload in an envelope.
func (f Format) Seal(payload []byte) []byte {
	sealed := wire.AppendBytes(wire.AppendUint([]byte(f.Magic), f.Version), payload)
	return wire.AppendWord(sealed, xxhash.Sum64(sealed))
}

// Unseal checks the envelope at the front of data, and returns its payload and
// what follows it. Errors name path as the place that data came from.
func (f Format) Unseal(path string, data []byte) (payload, rest []byte, err error) {
	r := wire.NewReader(data)
	magic := r.Take(uint64(len(f.Magic)))
	version := r.Uint()
	payload = r.Bytes()
	covered := data[:len(data)-len(r.Rest())]
	sum := r.Word()
	switch {
	case string(magic) != f.Magic:
		return nil, nil, Damaged(path, "it lacks the mark %q", f.Magic)
	case r.Err() != nil || sum != xxhash.Sum64(covered):
		return nil, nil, Damaged(path, "wrong checksum")
	case version != f.Version:
		return nil, nil, fmt.Errorf("%s has format version %d and this build reads version %d: run the release of Holdfast that wrote it",
			path, version, f.Version)
	}
	return payload, r.Rest(), nil
}
