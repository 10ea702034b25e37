package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/rebuild"
	"holdfast/cmd/holdfast/progress"
)

type recoverCmd struct {
	rebuildFlags
}

// Validate runs while the flags are parsed, so its errors count as wrong flags.
func (r *recoverCmd) Validate() error { return r.validate() }

func (r *recoverCmd) Run() error {
	endAtSignals()
	dir, err := datadir.OpenUsed(r.Dir)
	if err != nil {
		return r.explain(err)
	}
	defer dir.Close()
	bar := progress.Bytes("Reading", progress.Unknown)
	remains, err := rebuild.ReadFolder(dir, bar)
	bar.Clear()
	if err != nil {
		return r.explain(err)
	}
	report, err := r.startOver(remains)
	if err != nil {
		return err
	}
	identity := dir.Identity()
	report.source = fmt.Sprintf("The log of %s ends in term %d at entry %d, of %s, %s ago.",
		identity.Name, remains.Position.Term, remains.Position.Index, formatTime(remains.Time()), report.age)
	if identity.Removed {
		report.source += " The node had been removed from its cluster."
	}
	report.lost = "Any later write, which the other members may have acknowledged without this one.\n" +
		"\tThe log's last writes are kept, though some may never have been acknowledged."
	if !r.DryRun {
		if err := report.install(remains, dir, identity.Name); err != nil {
			return err
		}
	}
	report.print(os.Stdout)
	return nil
}

// explain replaces the usual advice for damage, which needs a cluster to join.
func (r *recoverCmd) explain(err error) error {
	if errors.Is(err, disk.ErrDamaged) {
		err = errors.New(strings.Replace(err.Error(), disk.RepairAdvice, "recover another member's folder, or restore a backup", 1))
	}
	return fmt.Errorf("cannot recover: %w", err)
}
