package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"holdfast/cluster/disk"
)

// standardStream is the file name that stands for standard input or output.
const standardStream = "-"

// An output is where a backup goes. A file is written under a temporary name,
// for its owner only. A pipe or a device is written as it is.
type output struct {
	file    *os.File
	path    string // that commit gives the file; empty if it has its own
	written int64
}

func createOutput(name string) (out *output, err error) {
	out = &output{file: os.Stdout}
	switch info, statErr := os.Stat(name); {
	case name == standardStream || isStandardOutput(info):
	case name == "":
		return nil, errors.New("the file's name is empty")
	case statErr == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder: name a file for the backup", name)
	case statErr == nil && !info.Mode().IsRegular():
		out.file, err = os.OpenFile(name, os.O_WRONLY, 0)
	default:
		if out.path, err = filepath.EvalSymlinks(name); err != nil {
			out.path = name
		}
		out.file, err = os.CreateTemp(filepath.Dir(out.path), filepath.Base(out.path)+".*"+disk.TempSuffix)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create %s (%w): name a file in a folder that this user can write", name, err)
	}
	if term.IsTerminal(int(out.file.Fd())) {
		return nil, errors.New("a backup is not for a terminal: name a file, or redirect the output")
	}
	return out, nil
}

// isStandardOutput recognises names such as /dev/stdout.
func isStandardOutput(info os.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(info, stdout)
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	o.written += int64(n)
	return n, err
}

func (o *output) temporary() bool { return o.path != "" }

// commit durably puts the file in its place.
func (o *output) commit() error {
	if !o.temporary() {
		return o.file.Close()
	}
	if err := errors.Join(o.file.Sync(), o.file.Close()); err != nil {
		return err
	}
	return disk.Publish(disk.OS{}, o.file.Name(), o.path)
}

// discard removes what commit has not kept.
func (o *output) discard() {
	if o.temporary() {
		_ = o.file.Close()
		_ = os.Remove(o.file.Name())
	}
}
