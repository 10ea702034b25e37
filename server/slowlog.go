package server

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/core/command"
)

// Redis's defaults and bounds.
const (
	defaultSlowUs      = 10_000
	defaultSlowEntries = 128
	defaultSlowShown   = 10
	maxSlowArgs        = 32
	maxSlowArgBytes    = 128
)

var errSlowCount = errors.New("ERR count should be greater than or equal to -1")

// A slowLog keeps the last commands of this node's clients that took long.
type slowLog struct {
	thresholdUs atomic.Int64 // negative: nothing is slow
	maxEntries  atomic.Int64

	mu      sync.Mutex
	entries []slowEntry // the oldest first
	nextID  int64
}

type slowEntry struct {
	id         int64
	at         time.Time
	took       time.Duration
	args       []string
	addr, name string
}

func (l *slowLog) isSlow(took time.Duration) bool {
	threshold := l.thresholdUs.Load()
	return threshold >= 0 && took.Microseconds() >= threshold
}

// logSlow records a command, which shared its trip and time with so many others.
func (c *conn) logSlow(info *command.Info, args [][]byte, others int, took time.Duration) {
	entry := slowEntry{at: time.Now(), took: took, args: abridge(redact(info, args)), addr: c.remoteAddr(), name: c.profile.name}
	if others > 0 {
		entry.args = append(entry.args, fmt.Sprintf("... (%d more commands)", others))
	}
	l := &c.server.slowLog
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.id = l.nextID
	l.entries, l.nextID = append(l.entries, entry), l.nextID+1
	l.trim()
}

func (l *slowLog) trim() {
	if extra := int64(len(l.entries)) - l.maxEntries.Load(); extra > 0 {
		clear(l.entries[:extra])
		l.entries = l.entries[extra:]
	}
}

// newest returns up to count entries, the newest first.
func (l *slowLog) newest(count int64) []slowEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trim()
	entries := slices.Clone(l.entries[max(0, int64(len(l.entries))-count):])
	slices.Reverse(entries)
	return entries
}

func abridge(args [][]byte) (words []string) {
	for i, arg := range args {
		switch {
		case i == maxSlowArgs-1 && len(args) > maxSlowArgs:
			return append(words, fmt.Sprintf("... (%d more arguments)", len(args)-i))
		case len(arg) > maxSlowArgBytes:
			words = append(words, fmt.Sprintf("%s... (%d more bytes)", arg[:maxSlowArgBytes], len(arg)-maxSlowArgBytes))
		default:
			words = append(words, string(arg))
		}
	}
	return words
}

func (c *conn) slowlogGet(args [][]byte) (err error) {
	count := int64(defaultSlowShown)
	if len(args) > 3 {
		return errSubcommandSyntax(args)
	}
	if len(args) == 3 {
		if count, err = parseInt(args[2], errSlowCount); err != nil || count < -1 {
			return errSlowCount
		}
	}
	if count == -1 {
		count = c.server.slowLog.maxEntries.Load()
	}
	entries := c.server.slowLog.newest(count)
	c.local.Array(len(entries))
	for _, entry := range entries {
		c.local.Array(6)
		c.local.Int(entry.id)
		c.local.Int(entry.at.Unix())
		c.local.Int(entry.took.Microseconds())
		c.list(entry.args)
		c.local.BulkString(entry.addr)
		c.local.BulkString(entry.name)
	}
	return nil
}

func (c *conn) slowlogLen([][]byte) error {
	l := &c.server.slowLog
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trim()
	c.local.Int(int64(len(l.entries)))
	return nil
}

func (c *conn) slowlogReset([][]byte) error {
	l := &c.server.slowLog
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
	c.local.OK()
	return nil
}
