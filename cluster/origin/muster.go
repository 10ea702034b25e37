package origin

import "time"

// A muster holds a batch back for the clients that have just been answered.
//
// Clients that send again at once otherwise settle into two groups, each of which
// waits out the other's commit. Mustered, they share one. Clients that come at
// their own pace would only be delayed, so a muster is tried only under steady
// load, and is given up for a long while once it has failed a few times.
type muster struct {
	wake  chan<- struct{}
	timer *time.Timer // signals wake at the deadline; nil until it is needed

	away     int // answered, and not back yet
	deadline time.Time
	holding  bool // the next batch is being held
	held     bool // the last batch was
	overdue  bool // the last batch left after its deadline

	steady int // batches in a row that were not overdue; negative after giving up
	misses int // musters in a row that were of no use
}

const (
	musterLimit = 2 * time.Millisecond
	// steadyBatches in a row make the load steady.
	steadyBatches = 32
	// After maxMisses, restBatches go without a muster.
	maxMisses, restBatches = 4, 512
)

// answered notes clients that are free to send again.
func (m *muster) answered(clients int, now time.Time) {
	if m.away == 0 {
		m.deadline = now.Add(musterLimit)
	}
	m.away += clients
}

// returned notes a call of either kind: a reader that goes on to write is not waited for.
func (m *muster) returned() {
	if m.away--; m.away == 0 && m.holding {
		wake(m.wake)
	}
	m.away = max(m.away, 0)
}

// lets reports whether the next batch may leave. If not, wake will be signalled.
func (m *muster) lets(now time.Time) bool {
	left := m.deadline.Sub(now)
	if m.away > 0 && left > 0 && m.steady >= steadyBatches {
		m.hold(left)
		return false
	}
	if m.holding {
		m.timer.Stop()
	}
	m.held, m.holding, m.overdue, m.away = m.holding, false, left <= 0, 0
	if m.steady++; m.overdue && !m.held {
		m.steady = min(m.steady, 0)
	}
	return true
}

func (m *muster) hold(left time.Duration) {
	if m.timer == nil {
		m.timer = time.AfterFunc(left, func() { wake(m.wake) })
	}
	m.holding = true
	m.timer.Reset(left)
}

// judge follows a batch's answer. A muster was of use if all came in time, and
// hardly anyone came after them.
func (m *muster) judge(taken, leftBehind int) {
	switch {
	case !m.held:
	case !m.overdue && leftBehind <= taken/8:
		m.misses = 0
	default:
		if m.misses++; m.misses == maxMisses {
			m.misses, m.steady = 0, -restBatches
		}
	}
}
