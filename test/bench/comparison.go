package main

import "fmt"

// A figure is what was measured of one store. The zero figure is none.
type figure struct {
	value float64
	unit  string
	p99Ms float64 // 0 unless value is a rate
}

func (f figure) cells() []string {
	cells := make([]string, 2)
	if f.unit != "" {
		cells[0] = number(f.value) + f.unit
	}
	if f.p99Ms > 0 {
		cells[1] = number(f.p99Ms)
	}
	return cells
}

// A goal bounds a comparison's outcome. The zero goal is none.
type goal struct {
	bound     float64
	isCeiling bool
}

func atLeast(bound float64) goal { return goal{bound: bound} }
func atMost(bound float64) goal  { return goal{bound: bound, isCeiling: true} }

func (g goal) String() string {
	if g.isCeiling {
		return fmt.Sprint("≤ ", g.bound)
	}
	return fmt.Sprint("≥ ", g.bound)
}

var comparisonHeadings = []string{"Holdfast", "p99", "The other", "p99", "Ratio"}

// A comparison is a row that sets Holdfast beside a rival, or beside none.
type comparison struct {
	work, rival  string
	ours, theirs figure
	goal         goal
}

// outcome is the ratio, or Holdfast's own figure if there is no rival.
func (c comparison) outcome() float64 {
	if c.rival == "" {
		return c.ours.value
	}
	return c.ours.value / c.theirs.value
}

// margin is 1 at the goal, 2 when twice as good, and below 1 when short of it.
func (c comparison) margin() float64 {
	switch {
	case c.outcome() == c.goal.bound: // both may be 0
		return 1
	case c.goal.isCeiling:
		return c.goal.bound / c.outcome()
	}
	return c.outcome() / c.goal.bound
}

func (c comparison) met() bool { return c.margin() >= 1 }

func (c comparison) cells() []string {
	ratio, unit := "", c.ours.unit
	if c.rival != "" {
		ratio, unit = number(c.outcome()), ""
	}
	cells := append([]string{c.work, c.rival}, c.ours.cells()...)
	cells = append(append(cells, c.theirs.cells()...), ratio)
	switch {
	case c.goal == goal{}:
		return cells
	case c.met():
		return append(cells, c.goal.String()+unit, "met")
	}
	return append(cells, c.goal.String()+unit, "**short**")
}
