package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A table is one part of the results.
type table struct {
	name    string
	labels  []string // the headings of the columns of text
	figures []string // and of those that follow them
	trials  []trial
}

// A trial starts servers of its own, so that no earlier work counts, and reports rows.
type trial struct {
	name string
	run  func(run *session, report func(row))
}

func trialsOf[T interface{ trial() trial }](specs []T) (trials []trial) {
	for _, spec := range specs {
		trials = append(trials, spec.trial())
	}
	return trials
}

type row interface{ cells() []string }

// A textRow is a row that is only printed.
type textRow []string

func (r textRow) cells() []string { return r }

func (t table) fullName(tr trial) string { return t.name + ": " + tr.name }

// measure runs every trial. One that fails keeps the rows that it has reported, and gets one that says so.
func (t table) measure(run *session) (rows []row, failures error) {
	report := func(r row) {
		progress("    %s", strings.Join(r.cells(), " | "))
		rows = append(rows, r)
	}
	for _, tr := range t.trials {
		progress("[%s] %s", time.Since(run.began).Round(time.Second), t.fullName(tr))
		if !run.attempt(func() { tr.run(run, report) }) {
			report(textRow{tr.name, "**failed**"})
			failures = errors.Join(failures, fmt.Errorf("%q failed", t.fullName(tr)))
		}
	}
	return rows, failures
}

func (t table) markdown(rows []row) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	var text strings.Builder
	text.WriteString(line(append(t.labels, t.figures...)))
	text.WriteString("|" + strings.Repeat("---|", len(t.labels)) + strings.Repeat("--:|", len(t.figures)) + "\n")
	for _, r := range rows {
		text.WriteString(line(r.cells()))
	}
	return text.String()
}

// number prints a figure with no more decimals than its size deserves.
func number(figure float64) string {
	switch {
	case figure >= 100 || figure == 0:
		return withCommas(int(math.Round(figure)))
	case figure >= 10:
		return fmt.Sprintf("%.1f", figure)
	case figure < 0.01:
		return fmt.Sprintf("%.4f", figure)
	}
	return fmt.Sprintf("%.2f", figure)
}

func withCommas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}
