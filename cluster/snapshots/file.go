package snapshots

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/raft"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

// A snapshot file is a header in this envelope, and then the body.
var fileFormat = disk.Format{Magic: "holdfast snapshot", Version: disk.FormatVersion}

const (
	maxHeaderBytes = 256 << 10
	bufferBytes    = 64 << 10
)

type header struct {
	meta    raft.SnapshotMeta
	bodySum uint64
}

// snapshotID gives ids that sort as their snapshots do.
func snapshotID(index, term uint64) string { return fmt.Sprintf("%020d-%020d", index, term) }

// encode gives the same length whatever the body, so that the header's room can
// be left free until the body is known.
func (h *header) encode() []byte {
	b := wire.AppendWord(nil, uint64(h.meta.Size))
	b = wire.AppendWord(b, h.bodySum)
	b = wire.AppendUint(b, uint64(h.meta.Version))
	b = wire.AppendUint(b, h.meta.Index)
	b = wire.AppendUint(b, h.meta.Term)
	b = wire.AppendUint(b, h.meta.ConfigurationIndex)
	for _, server := range h.meta.Configuration.Servers {
		b = wire.AppendUint(b, uint64(server.Suffrage))
		b = wire.AppendBytes(b, string(server.ID))
		b = wire.AppendBytes(b, string(server.Address))
	}
	return fileFormat.Seal(b)
}

// decodeHeader reads the header at the front of data, and returns its length too.
func decodeHeader(path string, data []byte) (h header, length int, err error) {
	payload, rest, err := fileFormat.Unseal(path, data)
	if err != nil {
		return header{}, 0, err
	}
	r := wire.NewReader(payload)
	size, bodySum := r.Word(), r.Word()
	meta := raft.SnapshotMeta{
		Size:               int64(size),
		Version:            raft.SnapshotVersion(r.Uint()),
		Index:              r.Uint(),
		Term:               r.Uint(),
		ConfigurationIndex: r.Uint(),
	}
	meta.ID = snapshotID(meta.Index, meta.Term)
	for r.More() {
		meta.Configuration.Servers = append(meta.Configuration.Servers, raft.Server{
			Suffrage: raft.ServerSuffrage(r.Uint()),
			ID:       raft.ServerID(r.Bytes()),
			Address:  raft.ServerAddress(r.Bytes()),
		})
	}
	if r.End() != nil || size > math.MaxInt64 {
		return header{}, 0, disk.Damaged(path, "malformed header")
	}
	return header{meta: meta, bodySum: bodySum}, len(data) - len(rest), nil
}

// readFile checks the whole of a snapshot file, and returns its metadata and body.
func readFile(path string, file disk.File) (*raft.SnapshotMeta, io.Reader, error) {
	fileBytes, err := file.Size()
	if err != nil {
		return nil, nil, err
	}
	front := make([]byte, min(fileBytes, maxHeaderBytes))
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, fileBytes), front); err != nil {
		return nil, nil, err
	}
	h, headerBytes, err := decodeHeader(path, front)
	if err != nil {
		return nil, nil, err
	}
	if bodyBytes := fileBytes - int64(headerBytes); bodyBytes != h.meta.Size {
		return nil, nil, disk.Damaged(path, "its body has %d bytes instead of %d", bodyBytes, h.meta.Size)
	}
	body := func() io.Reader {
		section := io.NewSectionReader(file, int64(headerBytes), h.meta.Size)
		return &checkedBody{path: path, source: bufio.NewReaderSize(section, bufferBytes), digest: xxhash.New(), leftBytes: h.meta.Size, sum: h.bodySum}
	}
	if _, err := io.Copy(io.Discard, body()); err != nil {
		return nil, nil, err
	}
	return &h.meta, body(), nil
}

// checkedBody withholds the last bytes of a body whose checksum is wrong, so
// that even a reader who stops at the expected size learns of it.
type checkedBody struct {
	path      string
	source    io.Reader
	digest    *xxhash.Digest
	leftBytes int64
	sum       uint64
}

func (b *checkedBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	_, _ = b.digest.Write(p[:n]) // never fails
	b.leftBytes -= int64(n)
	if (b.leftBytes == 0 || errors.Is(err, io.EOF)) && b.digest.Sum64() != b.sum {
		return 0, disk.Damaged(b.path, "its body has a wrong checksum")
	}
	return n, err
}
