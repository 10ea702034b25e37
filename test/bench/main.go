// Bench measures three Holdfast nodes beside three etcd members and one
// redis-server that syncs every write, all on this machine. It prints Markdown
// tables, and its progress on standard error. It needs Linux, etcd,
// redis-server and redis-benchmark. docs/performance.md has the method.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Only   *regexp.Regexp `placeholder:"REGEXP" help:"Run only the trials whose names match, such as '^goals', 'SET, 50' or 'memory'."`
	Rounds int            `default:"3" help:"How often a rate is measured on each store."`
	Scale  float64        `default:"1" help:"Multiplies the length of a measurement, and the size of large data."`
	Limit  time.Duration  `default:"5m" help:"Give up a trial after this long."`
	Dir    string         `default:"/var/tmp" type:"existingdir" help:"Where the data goes. It must be on a real disk, or a sync costs nothing."`
	Page   string         `type:"existingfile" placeholder:"FILE" help:"Also put each table between its marks in this Markdown page."`
	Chart  string         `type:"path" placeholder:"FILE" help:"Draw the goals in this SVG file."`
	List   bool           `help:"Print the trials' names, and stop."`
}

func (o *options) Validate() error {
	if o.Rounds < 1 || o.Scale <= 0 {
		return errors.New("--rounds and --scale must be positive")
	}
	if len(o.chosen()) == 0 {
		return fmt.Errorf("no trial matches %q: --list prints them", o.Only)
	}
	return nil
}

// chosen returns the tables with just the trials that --only asks for.
func (o *options) chosen() (chosen []table) {
	for _, t := range []table{goalsTable, wideTable, bulkTable, growthTable, deliveryTable} {
		t.trials = slices.DeleteFunc(slices.Clone(t.trials), func(tr trial) bool {
			return o.Only != nil && !o.Only.MatchString(t.fullName(tr))
		})
		if len(t.trials) > 0 {
			chosen = append(chosen, t)
		}
	}
	return chosen
}

func (o *options) scaled(count int) int { return max(1, int(float64(count)*o.Scale)) }

func (o *options) scaledTime(d time.Duration) time.Duration {
	return time.Duration(float64(d) * o.Scale)
}

// publish prints a part of the results, and puts it in the page.
func (o *options) publish(name, text string) error {
	fmt.Println(text)
	if o.Page == "" {
		return nil
	}
	return rewriteMarked(o.Page, name, text)
}

func main() {
	var opts options
	cli := kong.Parse(&opts, kong.Name("bench"))
	if opts.List {
		for _, t := range opts.chosen() {
			for _, tr := range t.trials {
				fmt.Println(t.fullName(tr))
			}
		}
		return
	}

	machine, err := describeMachine(&opts)
	cli.FatalIfErrorf(errors.Join(err, shareFileLimit()))
	failures := opts.publish("machine", machine)
	run := newSession(&opts)
	for _, t := range opts.chosen() {
		rows, err := t.measure(run)
		failures = errors.Join(failures, err, opts.publish(t.name, t.markdown(rows)))
		if t.name == goalsTable.name && opts.Chart != "" {
			failures = errors.Join(failures, os.WriteFile(opts.Chart, drawChart(rows), 0o644))
		}
	}
	cli.FatalIfErrorf(failures)
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
