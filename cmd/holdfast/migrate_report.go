package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"holdfast/cmd/holdfast/migrate"
	"holdfast/cmd/holdfast/progress"
)

// runMigration runs a job, and tells the operator how it goes and how it went.
func runMigration(ctx context.Context, job migrate.Job, doing, leftBehind string) error {
	display := &migrationDisplay{doing: doing}
	job.Observer = display
	tally, err := job.Run(ctx)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if display.bar == nil {
		return errors.New(migrate.Printable(err.Error()))
	}
	display.bar.Clear()
	if err != nil {
		return fmt.Errorf("%s; the copy stopped after %s or more, each of them whole, which a second run replaces only with --overwrite",
			migrate.Printable(err.Error()), countOf(tally.Keys, "key"))
	}
	copied := countOf(tally.Keys, "key")
	if tally.Sequences > 0 {
		copied += " and " + countOf(tally.Sequences, "sequence")
	}
	fmt.Printf("Copied %s from %s to %s.\n", copied, job.Source.Name, job.Target.Name)
	if tally.Vanished > 0 {
		fmt.Printf("%s expired or went meanwhile.\n", countOf(tally.Vanished, "key"))
	}
	fmt.Printf("Left behind: %s.\n", leftBehind)
	if tally.Problems > 0 {
		return fmt.Errorf("the copy is incomplete: see the %s above", countOf(tally.Problems, `"Not copied" line`))
	}
	return nil
}

func countOf(n int64, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// A migrationDisplay shows a copy as it goes.
type migrationDisplay struct {
	doing string
	bar   *progress.Bar // nil until the copy begins
}

func (d *migrationDisplay) Begin(keys int64) { d.bar = progress.Items(d.doing, "keys", keys) }

func (d *migrationDisplay) Advance(keys int) { d.bar.Add(keys) }

func (d *migrationDisplay) Problem(line string) {
	d.bar.Clear()
	fmt.Fprintln(os.Stderr, line)
}

func (d *migrationDisplay) Note(line string) {
	d.bar.Clear()
	fmt.Println(line)
}
