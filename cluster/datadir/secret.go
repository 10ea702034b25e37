package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"holdfast/cluster/disk"
)

const (
	newSecretBytes     = 32
	maxSecretFileBytes = 64 << 10
	byteOrderMark      = "\uFEFF"
)

// ReadSecret returns the secret in a file, without the white space, line ending
// or byte order mark that an editor may have put around it.
func ReadSecret(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the secret file: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSecretFileBytes+1))
	if err != nil {
		return "", fmt.Errorf("cannot read the secret file: %w", err)
	}
	if len(data) > maxSecretFileBytes {
		return "", fmt.Errorf("secret file %s is larger than %d KiB: name a file that holds only the secret", path, maxSecretFileBytes>>10)
	}
	secret := strings.TrimSpace(strings.TrimPrefix(string(data), byteOrderMark))
	if secret == "" {
		return "", fmt.Errorf("secret file %s is empty: put the secret in it", path)
	}
	return secret, nil
}

// InitSecret writes a new random secret to path, unless a file is there. Of
// several processes that race, one creates it, and none sees it incomplete.
func InitSecret(path string) (created bool, err error) {
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return false, fmt.Errorf("%s is a folder: name a file for the secret", path)
		}
		_, err := ReadSecret(path)
		return false, err
	}
	if created, err = linkNewSecret(path); err != nil {
		return false, fmt.Errorf("cannot create secret file %s (%w): name a file in a folder that this user can write", path, err)
	}
	return created, nil
}

func linkNewSecret(path string) (created bool, err error) {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, filepath.Base(path)+".*"+disk.TempSuffix)
	if err != nil {
		return false, err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if _, err := temp.WriteString(randomHex(newSecretBytes) + "\n"); err != nil {
		return false, err
	}
	if err := temp.Sync(); err != nil {
		return false, err
	}
	// Unlike a rename, a link never replaces the winner's file.
	err = os.Link(temp.Name(), path)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return false, err
	}
	return err == nil, disk.OS{}.SyncDir(dir)
}
