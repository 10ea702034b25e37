package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

const (
	chartWidth   = 860
	rowHeight    = 24
	headerHeight = 44
	labelsEnd    = 400 // the x at which the rows' names end
	goalX        = 540
	doublingX    = 60 // the length of a bar that is twice as good as its goal
	maxDoublings = 2  // longer bars are cut

	// The chart brings its own background, so that it reads alike on a light page and a dark one.
	chartStyle = `text{font:12px sans-serif;fill:#24292f} line{stroke:#d0d7de} .goal{stroke:#24292f}` +
		` .paper{fill:#fff;stroke:#d0d7de} .met{fill:#2b7bba} .short{fill:#d9651f}`
)

// drawChart gives each comparison a bar from its goal to its outcome, on a logarithmic scale.
func drawChart(rows []row) []byte {
	var svg bytes.Buffer
	text := func(x, y int, anchor, content string) {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(content))
	}
	bottom := headerHeight + len(rows)*rowHeight
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+"\n", chartWidth, bottom+12)
	fmt.Fprintf(&svg, "<title>Holdfast against its goals</title>\n<style>%s</style>\n", chartStyle)
	fmt.Fprintf(&svg, `<rect class="paper" x=".5" y=".5" width="%d" height="%d" rx="6"/>`+"\n", chartWidth-1, bottom+11)
	text(goalX-doublingX/2, 18, "end", "← short of it")
	text(goalX+doublingX/2, 18, "start", "better →")
	for i, label := range [2*maxDoublings + 1]string{"¼", "½", "goal", "2×", "4×"} {
		x := goalX + (i-maxDoublings)*doublingX
		text(x, headerHeight-8, "middle", label)
		fmt.Fprintf(&svg, `<line x1="%d" x2="%[1]d" y1="%d" y2="%d"/>`+"\n", x, headerHeight, bottom)
	}

	for i, r := range rows {
		y := headerHeight + i*rowHeight
		name, outcome := r.cells()[0], "failed"
		if c, ok := r.(comparison); ok {
			unit, class := c.ours.unit, "short"
			if c.rival != "" {
				unit = "× " + c.rival
			}
			if c.met() {
				class = "met"
			}
			outcome = fmt.Sprintf("%s%s (%s)", number(c.outcome()), unit, c.goal)
			length := doublingX * min(max(math.Log2(c.margin()), -maxDoublings), maxDoublings)
			fmt.Fprintf(&svg, `<rect class="%s" x="%.1f" y="%d" width="%.1f" height="14"/>`+"\n", class, goalX+min(length, 0), y+5, max(math.Abs(length), 2))
		}
		text(labelsEnd, y+16, "end", name)
		text(goalX+maxDoublings*doublingX+16, y+16, "start", outcome)
	}
	fmt.Fprintf(&svg, `<line class="goal" x1="%d" x2="%[1]d" y1="%d" y2="%d"/>`+"\n</svg>\n", goalX, headerHeight, bottom)
	return svg.Bytes()
}
