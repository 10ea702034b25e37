package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// repeat has redis-benchmark send a command, without TLS. An error reply fails the trial.
func repeat(command string) driver {
	return func(store target, w workload) meter {
		// redis-benchmark takes a count and not a time, so each run is sized by the one before.
		batch := w.clients * w.pipeline
		last := runRedisBenchmark(store, w, command, max(10*batch, 100))
		return func(duration time.Duration) figure {
			batches := max(int(last.value*duration.Seconds())/batch, 10)
			last = runRedisBenchmark(store, w, command, batches*batch)
			return last
		}
	}
}

func runRedisBenchmark(store target, w workload, command string, requests int) figure {
	host, port, _ := net.SplitHostPort(store.addr)
	args := strings.Fields(fmt.Sprintf("--csv -h %s -p %s -c %d -P %d -n %d -r %d -x", host, port, w.clients, w.pipeline, requests, w.keys))
	// With -x the last word comes from standard input, where it may be of any size.
	last := strings.LastIndex(command, " ")
	cmd := exec.Command("redis-benchmark", append(args, strings.Fields(command[:last])...)...)
	var complaints strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(command[last+1:]), &complaints
	output, err := cmd.Output()
	var measured figure
	if err == nil {
		measured, err = parseReport(string(output))
	}
	if err != nil {
		store.run.Fatalf("%s: %v\n%.1000s%s", cmd, err, output, &complaints)
	}
	return measured
}

func parseReport(report string) (figure, error) {
	table, err := csv.NewReader(strings.NewReader(report)).ReadAll()
	if err != nil {
		return figure{}, err
	}
	column := func(name string) (float64, error) {
		if len(table) != 2 || !slices.Contains(table[0], name) {
			return 0, fmt.Errorf("the report has no %s: redis-benchmark must be 6.2 or later", name)
		}
		return strconv.ParseFloat(table[1][slices.Index(table[0], name)], 64)
	}
	perSecond, rateErr := column("rps")
	p99Ms, latencyErr := column("p99_latency_ms")
	return rate(perSecond, p99Ms), errors.Join(rateErr, latencyErr)
}
