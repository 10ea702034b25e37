package migrate

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
)

const (
	// reserveBytes is left free for what has no estimate, such as a page of SCAN.
	reserveBytes = 1 << 20
	// startBytes is the room for the connections and the first reads.
	startBytes = 3 << 20
	// Requests run side by side while each takes no more than this share of the
	// room, which leaves a wide margin for a wrong estimate.
	concurrentShare = 64
	// measureInterval bounds how long other clients' writes go unnoticed.
	measureInterval = 100 * time.Millisecond

	unlimited = math.MaxInt64

	evictionRemedy = "raise its maxmemory, or run CONFIG SET maxmemory-policy noeviction on it"
)

// A guard keeps a copy from making a Redis evict keys, and stops the copy if
// Redis evicts all the same.
//
// Redis counts the requests that it has queued and the replies that it has yet
// to send toward maxmemory, and evicts before any command, even a read. So each
// request states its cost, and is sent only if there is room for that.
type guard struct {
	server string
	// target is set if the copy writes to the server, and so gives it keys with TTLs.
	target bool
	// ignoresLimit is set if the server is known to ignore maxmemory while it is a replica.
	ignoresLimit bool

	turn sync.RWMutex // held while a request is in flight; exclusively, if room is short

	mu         sync.Mutex
	last       usage
	spentBytes int64 // the cost of the requests since last
}

// A usage is one measurement of a server's memory.
type usage struct {
	at        time.Time
	usedBytes int64
	roomBytes int64 // until it evicts, less the reserve; or unlimited
	evicted   int64 // keys, since it started
	replica   bool
}

// newGuard refuses a server that has no room for a copy to begin.
func newGuard(ctx context.Context, l *link, i info, target bool) (*guard, error) {
	g := &guard{server: l.name, target: target}
	if g.last = g.usageOf(i); g.last.replica && g.last.roomBytes != unlimited {
		replies, err := l.ask(ctx, command{"CONFIG", "GET", "replica-ignore-maxmemory"})
		if err != nil {
			return nil, err
		}
		g.ignoresLimit = at(replies[0], 1).Text == "yes"
		g.last = g.usageOf(i)
	}
	return g, g.checkRoom(g.last, startBytes)
}

func (g *guard) usageOf(i info) usage {
	u := usage{
		at:        time.Now(),
		usedBytes: integer(i["used_memory"]) - integer(i["mem_not_counted_for_evict"]),
		roomBytes: unlimited,
		evicted:   integer(i["evicted_keys"]),
		replica:   i["role"] == "slave",
	}
	limit, policy := integer(i["maxmemory"]), i["maxmemory_policy"]
	switch {
	case limit == 0, policy == "noeviction", u.replica && g.ignoresLimit:
	case strings.HasPrefix(policy, "volatile-") && !g.target && !i.hasTTLs():
	default:
		u.roomBytes = limit - u.usedBytes - reserveBytes
	}
	return u
}

// usage returns the last measurement.
func (g *guard) usage() usage {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.last
}

// measure takes a measurement, and fails if the server has evicted since the first.
func (g *guard) measure(ctx context.Context, l *link) (usage, error) {
	i, err := readInfo(ctx, l)
	if err != nil {
		return usage{}, err
	}
	u := g.usageOf(i)
	g.mu.Lock()
	defer g.mu.Unlock()
	// CONFIG RESETSTAT lowers the count, so any other count but zero means evictions.
	if u.evicted != g.last.evicted && u.evicted > 0 {
		return u, fmt.Errorf("%s evicted keys during the copy, which may lack them: %s", g.server, evictionRemedy)
	}
	g.last, g.spentBytes = u, 0
	return u, nil
}

// admit waits until l may send a request that takes costBytes of the server's
// memory. The caller calls done once it has the replies.
func (g *guard) admit(ctx context.Context, l *link, costBytes int64) (done func(), err error) {
	g.turn.RLock()
	if costBytes > 0 && time.Since(g.usage().at) > measureInterval {
		if _, err := g.measure(ctx, l); err != nil {
			g.turn.RUnlock()
			return nil, err
		}
	}
	if costBytes == 0 || g.spend(costBytes) {
		return g.turn.RUnlock, nil
	}
	g.turn.RUnlock()
	// With nothing else in flight the measurement is exact, and no other request
	// of the copy makes Redis evict while it holds this one's replies.
	g.turn.Lock()
	u, err := g.measure(ctx, l)
	if err == nil {
		err = g.checkRoom(u, costBytes)
	}
	if err != nil {
		g.turn.Unlock()
		return nil, err
	}
	g.spend(costBytes)
	return g.turn.Unlock, nil
}

// spend counts a request, and reports whether it is small beside the room that is left.
func (g *guard) spend(costBytes int64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.spentBytes += costBytes
	return costBytes <= (g.last.roomBytes-g.spentBytes)/concurrentShare
}

func (g *guard) checkRoom(u usage, costBytes int64) error {
	if costBytes <= u.roomBytes {
		return nil
	}
	remedy := evictionRemedy
	if u.replica {
		remedy += ", or let CONFIG GET show that replica-ignore-maxmemory is yes"
	}
	const mib = 1 << 20
	return fmt.Errorf("%s could evict keys, since the copy needs %.1f MiB of its memory and %.1f MiB are free: %s",
		g.server, float64(costBytes+reserveBytes)/mib, float64(max(u.roomBytes+reserveBytes, 0))/mib, remedy)
}
