package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

// UsersFile has the cluster's users as the node last knew them. The log has them
// too, but a node that starts without a leader cannot tell how much of that counts.
const UsersFile = "users"

var usersFormat = disk.Format{Magic: "holdfast users", Version: disk.FormatVersion}

// Users returns what SaveUsers was last given, or nil. A folder that has become
// another instance since has none, because its history may be a shorter one.
func (d *Dir) Users() ([]byte, error) {
	path := d.File(UsersFile)
	data, err := disk.ReadFile(d.fs, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, unusable(d.path, err)
	}
	payload, _, err := usersFormat.Unseal(path, data)
	if r := wire.NewReader(payload); string(r.Bytes()) == d.Identity().Instance {
		return r.Rest(), nil
	}
	return nil, err
}

// SaveUsers replaces the users, atomically and durably.
func (d *Dir) SaveUsers(encoded []byte) error {
	d.updating.Lock()
	defer d.updating.Unlock()
	if d.closed {
		return fmt.Errorf("data folder %s: %w", d.path, os.ErrClosed)
	}
	return writeUsers(d.fs, d.path, d.Identity().Instance, encoded)
}

// FillUsers is SaveUsers for a Filler.
func FillUsers(path string, identity *Identity, encoded []byte) error {
	return writeUsers(disk.OS{}, path, identity.Instance, encoded)
}

func writeUsers(files disk.FS, path, instance string, encoded []byte) error {
	payload := append(wire.AppendBytes(nil, instance), encoded...)
	return disk.WriteFile(files, filepath.Join(path, UsersFile), usersFormat.Seal(payload))
}
