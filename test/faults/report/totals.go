package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"text/tabwriter"

	"holdfast/test/faults/history"
	"holdfast/test/faults/workload"
)

// Totals are what all rounds have done. The zero value is ready, and safe for concurrent use.
type Totals struct {
	mu     sync.Mutex
	rounds int
	ops    table[history.Outcome] // by workload
	counts table[string]          // by heading
}

type table[Column comparable] map[string]map[Column]int

func (t *table[Column]) add(row string, column Column, n int) {
	if *t == nil {
		*t = table[Column]{}
	}
	if (*t)[row] == nil {
		(*t)[row] = map[Column]int{}
	}
	(*t)[row][column] += n
}

// Count adds one to a name under a heading.
func (t *Totals) Count(heading, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.add(heading, name, 1)
}

// AddRound counts a round and its commands.
func (t *Totals) AddRound(load workload.Load) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rounds++
	for _, run := range load {
		for _, op := range run.History.Ops() {
			t.ops.add(run.Name, op.Outcome, 1)
		}
	}
}

// Print writes the totals as tables.
func (t *Totals) Print(out io.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintf(w, "%d rounds\n\nworkload\tok\tfailed\tunknown\n", t.rounds)
	all := map[history.Outcome]int{}
	row := func(name string, ops map[history.Outcome]int) {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\n", name, ops[history.OK], ops[history.Failed], ops[history.Unknown])
	}
	for _, name := range slices.Sorted(maps.Keys(t.ops)) {
		row(name, t.ops[name])
		for outcome, n := range t.ops[name] {
			all[outcome] += n
		}
	}
	row("all", all)
	for _, heading := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(w, "\n%s\n", heading)
		sum := 0
		for _, name := range slices.Sorted(maps.Keys(t.counts[heading])) {
			fmt.Fprintf(w, "%s\t%d\n", name, t.counts[heading][name])
			sum += t.counts[heading][name]
		}
		fmt.Fprintf(w, "all\t%d\n", sum)
	}
}
