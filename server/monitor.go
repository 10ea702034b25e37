package server

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/wire"
	"holdfast/server/client"
)

// Redis takes a monitor for a kind of replica.
var errMonitorData = errors.New("ERR Replica can't interact with the keyspace")

// monitors are the connections that are shown the commands of this node's clients.
type monitors struct {
	count atomic.Int64

	mu     sync.Mutex
	queues []*pushQueue
}

func (m *monitors) any() bool { return m.count.Load() > 0 }

// add confirms under the lock, so the monitor misses nothing that follows its OK.
func (m *monitors) add(q *pushQueue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queues = append(m.queues, q)
	m.count.Add(1)
	q.add(statusLine("OK"))
}

func (m *monitors) remove(q *pushQueue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queues = slices.DeleteFunc(m.queues, func(other *pushQueue) bool { return other == q })
	m.count.Store(int64(len(m.queues)))
}

func (m *monitors) show(line statusLine) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, q := range m.queues {
		q.add(line)
	}
}

type statusLine string

func (s statusLine) textBytes() int        { return len(s) }
func (s statusLine) write(w *reply.Writer) { w.Status(string(s)) }

// monitor does nothing the second time, not even answer, as in Redis.
func (c *conn) monitor([][]byte) error {
	if !c.profile.monitor {
		c.profile.change(func(l *labels) { l.monitor = true })
		c.server.monitors.add(c.pushQueue())
		c.enforceUser() // its rights may have changed since they were checked
		c.write()
	}
	return nil
}

func (c *conn) stopMonitoring() {
	if c.profile.monitor {
		c.server.monitors.remove(c.pushes)
		c.profile.change(func(l *labels) { l.monitor = false })
	}
}

// showMonitors tells of a command that has been run.
func (c *conn) showMonitors(info *command.Info, cmd wire.Command) {
	if !c.server.monitors.any() || info.Flags.Has(command.Admin) {
		return
	}
	now := time.Now()
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, cmd.DB, c.remoteAddr())
	for _, arg := range redact(info, cmd.Args) {
		// A line that is cut here is too long for any monitor to be sent.
		if room := maxUnreadBytes - len(line); room > 0 {
			line = append(append(line, ' '), client.Quote(string(arg[:min(len(arg), room)]))...)
		}
	}
	c.server.monitors.show(statusLine(line))
}
