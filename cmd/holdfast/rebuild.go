package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
	"time"

	"holdfast/cluster/datadir"
	"holdfast/cluster/rebuild"
	"holdfast/cmd/holdfast/progress"
	"holdfast/core"
)

// rebuildFlags belong to restore and recover.
type rebuildFlags struct {
	Dir    string `default:"holdfast-data" help:"The node's data folder."`
	Skip   *int64 `placeholder:"STEPS" help:"How far fencing tokens and sequences skip ahead. Default: a million, and a million for each second of the data's age."`
	DryRun bool   `help:"Check the data and say what would be done, but do not do it."`
}

func (f rebuildFlags) validate() error {
	switch {
	case f.Dir == "":
		return errors.New("--dir is empty: name a folder")
	case f.Skip != nil && *f.Skip < 0:
		return errors.New("--skip must not be negative")
	}
	return nil
}

// endAtSignals is for work that survives a crash, and so needs no orderly stop.
func endAtSignals() { signal.Reset(os.Interrupt, syscall.SIGTERM) }

// A rebuildReport says what became of a cluster's remains.
type rebuildReport struct {
	source, lost string

	age          time.Duration
	skip         core.Skip
	chosen       bool // the skip is not the default
	leases       int
	longestLease time.Duration

	dir, name, kept string // empty after a dry run
}

func (f rebuildFlags) startOver(remains *rebuild.Remains) (*rebuildReport, error) {
	now := time.Now()
	steps, ok := remains.DefaultSkip(now)
	if f.Skip != nil {
		steps = *f.Skip
	} else if !ok {
		return nil, fmt.Errorf("the data is dated %s, and this host's clock says %s, so its age is unknown: set the clock, or choose the skip with --skip",
			formatTime(remains.Time()), formatTime(now))
	}
	skip, err := remains.StartOver(steps)
	if err != nil {
		return nil, fmt.Errorf("%w: choose a smaller one with --skip", err)
	}
	leases, longestUs := remains.Leases(now)
	return &rebuildReport{
		age: max(now.Sub(remains.Time()), 0).Round(time.Second), skip: skip, chosen: f.Skip != nil,
		// Sub saturates, where a product would wrap.
		leases: leases, longestLease: time.UnixMicro(longestUs).Sub(time.UnixMicro(0)).Round(time.Second),
	}, nil
}

func (r *rebuildReport) install(remains *rebuild.Remains, dir *datadir.Dir, name string) (err error) {
	bar := progress.Bytes("Writing", progress.Unknown)
	defer bar.Clear()
	r.dir, r.name = dir.Path(), name
	r.kept, err = remains.Install(dir, name, bar)
	return err
}

func (r *rebuildReport) print(to io.Writer) {
	out := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	defer out.Flush()
	fmt.Fprintf(out, "%s\n\n", r.source)
	fmt.Fprintf(out, "Kept\tKeys: %d. Sequences: %d. Leases that still run: %d", r.skip.Keys, r.skip.Sequences, r.leases)
	if r.leases > 0 {
		fmt.Fprintf(out, ", for up to %s", r.longestLease)
	}
	fmt.Fprintf(out, ".\nLost\t%s\n", r.lost)
	fmt.Fprintf(out, "Skipped\t%d steps of the fencing tokens and of every sequence. The next token is %d.\n", r.skip.Steps, r.skip.NextToken)
	fmt.Fprintln(out, "\tSequences with other names will start past the skip too.")
	for _, s := range r.skip.Exhausted {
		last := "none"
		if s.Used {
			last = fmt.Sprint(s.Last)
		}
		fmt.Fprintf(out, "Exhausted\tThe skip takes sequence %q of database %d to its MAX, %d. Its last known ID: %s.\n", s.Name, s.DB, s.Max, last)
	}
	fmt.Fprintln(out, "Not protected\tINCR counters, like all keys, are back at their old values, and will repeat later ones.")
	if r.chosen {
		fmt.Fprintln(out, "\tTokens and sequences repeat if more were drawn since than were skipped.")
	} else {
		fmt.Fprintln(out, "\tTokens and sequences repeat if they were drawn faster than a million a second.")
	}
	fmt.Fprintln(out, "\tLeases granted or renewed since are unknown: admit clients only when those have run out.")
	fmt.Fprintln(out, "\tUsers and passwords are as they were then: take away again what was taken away since.")
	if r.dir == "" {
		fmt.Fprintln(out, "\nThis was a dry run: nothing was changed.")
		return
	}
	_ = out.Flush() // a path is no table
	fmt.Fprintf(to, "\n%s is now a new cluster of one node, %s, which no old member can reach.\n", r.dir, r.name)
	if r.kept != "" {
		fmt.Fprintf(to, "The old files are in %s: delete that once all is well.\n", r.kept)
	}
	fmt.Fprintln(to, `Start it with "holdfast serve" and this --dir, then the other nodes with empty folders.`)
}
