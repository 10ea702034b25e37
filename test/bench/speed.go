package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"holdfast/test/harness"
)

// samples holds one figure of each kind for each round.
type samples struct{ perSecond, p99Ms []float64 }

func compareSpeed(run *session, opts *options, chosen []workload) {
	cluster, redis := harness.Start(run, 3), startRedis(run)
	firstTerm := cluster.Leader().InfoInt("raft", "raft_term")

	// The targets take turns, so that whatever else the machine does hits all alike.
	rows := make([]struct{ leader, follower, redis samples }, len(chosen))
	for round := range opts.Rounds {
		for i, w := range chosen {
			row := &rows[i]
			w.requests = max(opts.scaled(w.requests), w.clients*w.pipeline)
			rates := fmt.Sprintf("leader %.0f, follower %.0f",
				row.leader.measure(w, nodeTarget(run, cluster.Leader())),
				row.follower.measure(w, nodeTarget(run, cluster.Followers()[0])))
			if w.onRedis != noEquivalent {
				w.command = cmp.Or(w.onRedis, w.command)
				rates += fmt.Sprintf(", Redis %.0f", row.redis.measure(w, redis))
			}
			progress("round %d of %d, %s: %s", round+1, opts.Rounds, chosen[i].name(), rates)
		}
	}

	fmt.Printf("\nRequests a second, with p99 latency in ms: the median of the rounds (%d). Elections during the run: %d.\n\n",
		opts.Rounds, cluster.Leader().InfoInt("raft", "raft_term")-firstTerm)
	fmt.Println("| Workload | Leader | p99 | Follower | p99 | Redis | p99 | Leader / Redis | Follower / Redis |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	for i, row := range rows {
		comparison := "| | |"
		if chosen[i].onRedis != noEquivalent {
			base := median(row.redis.perSecond)
			comparison = fmt.Sprintf("%s | %.2f | %.2f", row.redis.cells(), median(row.leader.perSecond)/base, median(row.follower.perSecond)/base)
		}
		fmt.Printf("| %s | %s | %s | %s |\n", chosen[i].name(), row.leader.cells(), row.follower.cells(), comparison)
	}
	fmt.Println()
	for _, w := range chosen {
		if note := w.footnote(); note != "" {
			fmt.Printf("- %s: %s\n", w.name(), note)
		}
	}
}

// measure adds a round, and returns its rate. An error reply ends the whole run.
func (s *samples) measure(w workload, store target) float64 {
	store.flush()
	if w.prepare != nil {
		w.prepare(store, w.requests)
	}
	if w.locks > 0 {
		s.cycleLocks(w, store)
	} else {
		s.runRedisBenchmark(w, store)
	}
	return s.perSecond[len(s.perSecond)-1]
}

func (s *samples) runRedisBenchmark(w workload, store target) {
	args := fmt.Sprintf("--csv -h 127.0.0.1 -p %s -c %d -P %d -n %d -r %d %s", store.port(), w.clients, w.pipeline, w.requests, keyCount, w.command)
	cmd := exec.Command("redis-benchmark", strings.Fields(args)...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err == nil {
		err = s.addReport(string(output))
	}
	if err != nil {
		store.run.Fatalf("%s: %v\n%s%s", cmd, err, output, &complaints)
	}
}

func (s *samples) addReport(report string) error {
	table, err := csv.NewReader(strings.NewReader(report)).ReadAll()
	if err != nil {
		return err
	}
	for name, figures := range map[string]*[]float64{"rps": &s.perSecond, "p99_latency_ms": &s.p99Ms} {
		if len(table) != 2 || !slices.Contains(table[0], name) {
			return fmt.Errorf("the report has no %s: redis-benchmark must be 6.2 or later", name)
		}
		figure, err := strconv.ParseFloat(table[1][slices.Index(table[0], name)], 64)
		if err != nil {
			return err
		}
		*figures = append(*figures, figure)
	}
	return nil
}

func (s *samples) cells() string {
	return fmt.Sprintf("%s | %.2f", withCommas(int(median(s.perSecond))), median(s.p99Ms))
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func withCommas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}
