//go:build faults

package faults

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"holdfast/test/faults/agent"
	"holdfast/test/faults/history"
)

// save writes what was done, what each workload saw, a picture of each violation
// and each node's log.
func (r *round) save() (dir string, err error) {
	if err := os.MkdirAll(*evidence, 0o750); err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(*evidence, strings.ReplaceAll(r.t.Name(), "/", "-")+"-"); err != nil {
		return "", err
	}
	write := func(name, text string) {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write("faults.txt", fmt.Sprintf("time zero is %s\n%s", r.began.Format(time.RFC3339Nano), lines(r.stage.Events())))
	for _, n := range r.stage.Nodes() {
		write(n.ID+".log", n.Log())
	}
	write("stranger.log", r.stage.Stranger.Log())
	for _, run := range r.runs {
		write(run.Name+".history", lines(run.History.Ops()))
		if violation := r.violations[run]; violation != nil {
			err = errors.Join(err, violation.Draw(filepath.Join(dir, run.Name+".html"), run.History.Ops(), r.stage.Events()))
		}
	}
	return dir, err
}

func lines[T fmt.Stringer](items []T) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintln(&text, item)
	}
	return text.String()
}

// counts are what all rounds have done.
type counts struct {
	mu     sync.Mutex
	rounds int
	ops    map[string]map[history.Outcome]int // by workload
	faults map[string]int
	traps  map[string]int // that sprang, by effect
}

var totals = counts{ops: map[string]map[history.Outcome]int{}, faults: map[string]int{}, traps: map[string]int{}}

var sprungTrap = regexp.MustCompile(agent.Sprung + `(\S+)`)

func (c *counts) addFault(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults[name]++
}

func (c *counts) addRound(r *round) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rounds++
	for _, run := range r.runs {
		if c.ops[run.Name] == nil {
			c.ops[run.Name] = map[history.Outcome]int{}
		}
		for _, op := range run.History.Ops() {
			c.ops[run.Name][op.Outcome]++
		}
	}
	for _, n := range r.stage.Nodes() {
		for _, match := range sprungTrap.FindAllStringSubmatch(n.Log(), -1) {
			c.traps[match[1]]++
		}
	}
}

func (c *counts) print(out io.Writer, took time.Duration) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintf(table, "%d rounds in %s\n\nworkload\tok\tfailed\tunknown\n", c.rounds, took.Round(time.Second))
	all := map[history.Outcome]int{}
	row := func(name string, ops map[history.Outcome]int) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", name, ops[history.OK], ops[history.Failed], ops[history.Unknown])
	}
	for _, name := range slices.Sorted(maps.Keys(c.ops)) {
		row(name, c.ops[name])
		for outcome, n := range c.ops[name] {
			all[outcome] += n
		}
	}
	row("all", all)
	printCounts(table, "fault\tinjected", c.faults)
	printCounts(table, "disk trap\tsprang", c.traps)
}

func printCounts(table io.Writer, heading string, counts map[string]int) {
	fmt.Fprintf(table, "\n%s\n", heading)
	all := 0
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(table, "%s\t%d\n", name, counts[name])
		all += counts[name]
	}
	fmt.Fprintf(table, "all\t%d\n", all)
}
