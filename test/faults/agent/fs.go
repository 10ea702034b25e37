package agent

import "holdfast/cluster/disk"

// faultyFS is the real file system, with a trap before each change and a note
// of how to undo it until it is synced.
type faultyFS struct {
	disk.OS
	*agent
}

func (f faultyFS) Create(path string) (disk.File, error) {
	if err := f.before(Create, path); err != nil {
		return nil, err
	}
	file, err := f.OS.Create(path)
	if err != nil {
		return nil, err
	}
	f.unsynced.forget(path)
	return faultyFile{file, f.agent, path}, nil
}

func (f faultyFS) Open(path string) (disk.File, error) {
	file, err := f.OS.Open(path)
	if err != nil {
		return nil, err
	}
	return faultyFile{file, f.agent, path}, nil
}

func (f faultyFS) Rename(from, to string) error {
	if err := f.before(Rename, to); err != nil {
		return err
	}
	return f.unsynced.rename(from, to)
}

func (f faultyFS) Remove(path string) error {
	if err := f.before(Remove, path); err != nil {
		return err
	}
	f.unsynced.forget(path)
	return f.OS.Remove(path)
}

func (f faultyFS) SyncDir(dir string) error {
	if err := f.before(SyncDir, dir); err != nil {
		return err
	}
	if err := f.OS.SyncDir(dir); err != nil {
		return err
	}
	f.unsynced.forgetRenames(dir)
	return nil
}

type faultyFile struct {
	disk.File
	*agent
	path string
}

func (f faultyFile) WriteAt(data []byte, offset int64) (int, error) {
	size, err := f.Size()
	if err != nil {
		return 0, err
	}
	call := Overwrite
	if offset+int64(len(data)) > size {
		call = Extend
	}
	if err := f.before(call, f.path); err != nil {
		return 0, err
	}
	return f.unsynced.write(f.File, f.path, size, data, offset)
}

func (f faultyFile) Sync() error {
	if err := f.before(Sync, f.path); err != nil {
		return err
	}
	if err := f.File.Sync(); err != nil {
		return err
	}
	f.unsynced.forget(f.path)
	return nil
}
