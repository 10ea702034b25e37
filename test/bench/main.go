// Bench compares three Holdfast nodes with one redis-server that syncs every
// write, on this machine. It prints Markdown tables, and its progress on
// standard error. It needs redis-server and redis-benchmark.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type options struct {
	Only   *regexp.Regexp `placeholder:"REGEXP" help:"Run only the workloads whose names match, such as '^SET, 50', 'growth' or 'memory'."`
	Rounds int            `default:"3" help:"How often each workload runs against each target."`
	Scale  float64        `default:"1" help:"Multiplies the number of requests, of keys in the memory test, and the size of a large collection."`
	Dir    string         `default:"/var/tmp" type:"existingdir" help:"Where the data goes. It must be on a real disk, or a sync costs nothing."`
	List   bool           `help:"Print the workloads' names, and stop."`
}

func (o *options) Validate() error {
	if o.Rounds < 1 || o.Scale <= 0 {
		return errors.New("--rounds and --scale must be positive")
	}
	return nil
}

func (o *options) wants(name string) bool { return o.Only == nil || o.Only.MatchString(name) }

func (o *options) scaled(count int) int { return max(1, int(float64(count)*o.Scale)) }

func main() {
	var opts options
	kong.Parse(&opts, kong.Name("bench"))
	chosen := slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return !opts.wants(w.name()) })
	chosenFamilies := slices.DeleteFunc(slices.Clone(families), func(f family) bool { return !opts.wants(f.name()) })
	if opts.List {
		for _, w := range chosen {
			fmt.Println(w.name())
		}
		for _, f := range chosenFamilies {
			fmt.Println(f.name())
		}
		fmt.Println(deliveryName)
		fmt.Println(memoryName)
		return
	}

	run := newSession(opts.Dir)
	defer run.release()
	if len(chosen) == 0 && len(chosenFamilies) == 0 && !opts.wants(deliveryName) && !opts.wants(memoryName) {
		run.Fatalf("no workload matches %q: --list prints them", opts.Only)
	}
	version, err := exec.Command("redis-server", "--version").Output()
	if err != nil {
		run.Fatalf("%v: install redis-server and redis-tools", err)
	}
	fmt.Printf("%s/%s, %d cores, %s; %s with `appendfsync always`.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
		runtime.Version(), strings.Join(strings.Fields(string(version))[:3], " "))
	if len(chosen) > 0 {
		compareSpeed(run, &opts, chosen)
		run.release()
	}
	if len(chosenFamilies) > 0 {
		compareGrowth(run, &opts, chosenFamilies)
		run.release()
	}
	if opts.wants(deliveryName) {
		compareDelivery(run, &opts)
		run.release()
	}
	if opts.wants(memoryName) {
		compareMemory(run, &opts)
	}
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
