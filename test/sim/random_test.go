package sim

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"holdfast/test/faults/report"
	"holdfast/test/harness"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", defaultSeeds(), "how many seeds to run")
	tries     = flag.Uint64("tries", 1, "how many times to run each")
	keepGoing = flag.Bool("keep-going", false, "go on after a seed has failed")
	duration  = flag.Duration("duration", 0, "run one seed after the other for so long, and print the totals")
)

func defaultSeeds() uint64 {
	if harness.RaceDetector {
		return 10
	}
	return 300
}

var totals report.Totals

// TestRandom plays a round for each seed, on as many goroutines as there are
// processors, until one fails.
func TestRandom(t *testing.T) {
	var rounds atomic.Uint64
	var simulated atomic.Int64
	var workers sync.WaitGroup
	began := time.Now()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for !t.Failed() || *keepGoing {
				i := rounds.Add(1) - 1
				if *duration == 0 && i >= *seeds**tries || *duration > 0 && time.Since(began) > *duration {
					return
				}
				seed := *firstSeed + i / *tries
				t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { simulated.Add(int64(play(t, seed))) })
			}
		})
	}
	workers.Wait()
	if *duration > 0 || testing.Verbose() {
		fmt.Printf("from seed %d, %.1f simulated hours in %s: ", *firstSeed, time.Duration(simulated.Load()).Hours(), time.Since(began).Round(time.Second))
		totals.Print(os.Stdout)
	}
}

func play(t *testing.T, seed uint64) (simulated time.Duration) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("repeat with: make simulate SEED=%d", seed)
		}
	})
	run(t, seed, func(c *Cluster) {
		(&round{Cluster: c, Rand: rand.New(rand.NewPCG(seed, 0))}).play()
		totals.AddRound(c.round.Load)
		simulated = time.Since(c.round.Began)
	})
	return simulated
}
