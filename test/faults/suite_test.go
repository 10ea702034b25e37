//go:build faults

package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"holdfast/test/faults/fault"
)

var (
	seed      = flag.Uint64("seed", rand.Uint64N(1e9), "picks the faults, their victims and the clients' commands")
	duration  = flag.Duration("duration", 0, "run mixed rounds for so long, in place of the short suite")
	everySize = flag.Bool("every-size", false, "run each fault alone on every size of cluster, not on one that the seed picks")
	evidence  = flag.String("evidence", filepath.Join(os.TempDir(), "holdfast-faults"), "where a round that fails saves its history, picture and logs")
)

var sizes = []int{3, 5}

func TestMain(m *testing.M) {
	flag.Parse()
	fmt.Println("seed", *seed)
	status := m.Run()
	totals.Print(os.Stdout)
	os.Exit(status)
}

// TestAlone gives each fault a round of its own.
func TestAlone(t *testing.T) {
	if *duration > 0 {
		t.Skip("a long run is all mixed")
	}
	t.Parallel()
	for i, f := range fault.All {
		for j, size := range sizes {
			if !*everySize && (*seed+uint64(i+j))%uint64(len(sizes)) != 0 {
				continue
			}
			t.Run(fmt.Sprintf("%s/%d", f.Name, size), func(t *testing.T) {
				t.Parallel()
				r := startRound(t, *seed, *seed^xxhash.Sum64String(t.Name()), size)
				r.episode(f)
				r.finish()
			})
		}
	}
}

// TestMixed runs rounds of overlapping faults. A round is named by its seed, and
// the next has the next. Between them the episodes begin with each fault in turn,
// on each size.
func TestMixed(t *testing.T) {
	t.Parallel()
	const episodes = 4
	began, kinds := time.Now(), uint64(len(sizes))
	for n := *seed; !t.Failed() && (n < *seed+kinds || time.Since(began) < *duration); n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			r := startRound(t, n, n, sizes[n%kinds])
			for i := range uint64(episodes) {
				first := fault.All[(n/kinds*episodes+i)%uint64(len(fault.All))]
				r.episode(fault.Mix(r.stage, first)...)
			}
			r.finish()
		})
	}
}
