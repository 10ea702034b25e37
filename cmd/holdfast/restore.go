package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"holdfast/cluster/datadir"
	"holdfast/cluster/rebuild"
	"holdfast/cmd/holdfast/progress"
)

type restoreCmd struct {
	File string `arg:"" help:"The backup, or - for standard input."`
	ID   string `placeholder:"NAME" help:"The new node's name. Default: n1."`
	rebuildFlags
}

// Validate runs while the flags are parsed, so its errors count as wrong flags.
func (r *restoreCmd) Validate() error {
	r.ID = cmp.Or(strings.TrimSpace(r.ID), datadir.DefaultName)
	return cmp.Or(datadir.CheckName(r.ID), r.validate())
}

func (r *restoreCmd) Run() error {
	endAtSignals()
	if !r.DryRun {
		if err := datadir.CheckUnused(r.Dir); err != nil {
			return err
		}
	}
	remains, err := r.read()
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", r.source(), err)
	}
	report, err := r.startOver(remains)
	if err != nil {
		return err
	}
	report.source = fmt.Sprintf("The backup is whole. It was taken at %s, %s ago.", formatTime(remains.Time()), report.age)
	report.lost = "Every write since then."
	if !r.DryRun {
		dir, err := datadir.OpenUnused(r.Dir)
		if err != nil {
			return err
		}
		defer dir.Close()
		if err := report.install(remains, dir, r.ID); err != nil {
			return err
		}
	}
	report.print(os.Stdout)
	return nil
}

func (r *restoreCmd) source() string {
	if r.File == standardStream {
		return "standard input"
	}
	return r.File
}

func (r *restoreCmd) read() (_ *rebuild.Remains, err error) {
	file := os.Stdin
	if r.File != standardStream {
		if file, err = os.Open(r.File); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	size := int64(progress.Unknown)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	bar := progress.Bytes("Reading", size)
	defer bar.Clear()
	return rebuild.ReadBackup(io.TeeReader(file, bar))
}
