package main

import (
	"cmp"
	"slices"
	"time"
)

// A workload is work whose rate is measured on Holdfast and its rivals in turn.
type workload struct {
	name     string
	drive    driver
	clients  int           // 50 if 0
	pipeline int           // for redis-benchmark; 1 if 0
	keys     int           // the range of random numbers; keyCount if 0
	duration time.Duration // of a measurement; briefly if 0

	start   func(*session) target // startLeader if nil
	prepare func(store target)    // for the stores that speak RESP; nil if they start empty
	rivals  []rival               // just Redis if nil
}

const (
	// briefly is how long a measurement lasts where no goal depends on it.
	briefly = 500 * time.Millisecond
	// maxConnections is how many this program holds at once, since the system limits its open files.
	maxConnections = 10_000
)

// A driver readies clients for a store.
type driver func(store target, w workload) meter

// A meter puts on load for about so long, and returns the rate.
type meter func(time.Duration) figure

// A rival is a store that Holdfast is set beside.
type rival struct {
	name  string
	start func(*session) target
	drive driver // nil if it takes the workload's own
	goal  goal
}

func (w workload) trial() trial {
	w.clients, w.pipeline, w.keys = cmp.Or(w.clients, 50), cmp.Or(w.pipeline, 1), cmp.Or(w.keys, keyCount)
	w.duration = cmp.Or(w.duration, briefly)
	if w.start == nil {
		w.start = startLeader
	}
	if w.rivals == nil {
		w.rivals = []rival{{name: "Redis", start: startRedis}}
	}
	return trial{w.name, w.compare}
}

func (w workload) compare(run *session, report func(row)) {
	entrants := append([]rival{{start: w.start}}, w.rivals...)
	together := len(entrants)
	if w.clients*together > maxConnections {
		together = 1
	}
	var rates []figure
	for group := range slices.Chunk(entrants, together) {
		rates = append(rates, w.measure(run, group)...)
		run.release()
	}
	for i, r := range w.rivals {
		report(comparison{work: w.name, rival: r.name, ours: rates[0], theirs: rates[i+1], goal: r.goal})
	}
}

// measure returns the median rate of each entrant. They take turns, so that
// whatever else the machine does hits all alike.
func (w workload) measure(run *session, entrants []rival) (rates []figure) {
	duration := run.scaledTime(w.duration)
	var meters []meter
	for _, entrant := range entrants {
		store := entrant.start(run)
		if w.prepare != nil && store.product != isEtcd {
			w.prepare(store)
		}
		if entrant.drive == nil {
			entrant.drive = w.drive
		}
		measure := entrant.drive(store, w)
		measure(duration / 4) // to warm up
		meters = append(meters, measure)
	}

	rounds := make([][]figure, len(meters))
	for range run.Rounds {
		for i, measure := range meters {
			rounds[i] = append(rounds[i], measure(duration))
		}
	}
	for _, figures := range rounds {
		rates = append(rates, medianRate(figures))
	}
	return rates
}

func rate(perSecond, p99Ms float64) figure { return figure{value: perSecond, unit: "/s", p99Ms: p99Ms} }

func medianRate(rounds []figure) figure {
	var perSecond, p99Ms []float64
	for _, round := range rounds {
		perSecond, p99Ms = append(perSecond, round.value), append(p99Ms, round.p99Ms)
	}
	return rate(median(perSecond), median(p99Ms))
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
