package replica

import (
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/core/script"
)

// scriptLinesPerSecond keeps a script, or a replay of many, from flooding the log.
const scriptLinesPerSecond = 100

var scriptLevels = [...]hclog.Level{
	script.LogDebug: hclog.Trace, script.LogVerbose: hclog.Debug, script.LogNotice: hclog.Info, script.LogWarning: hclog.Warn,
}

// A scriptLog writes what scripts give to redis.log.
type scriptLog struct {
	logger hclog.Logger

	mu    sync.Mutex
	since time.Time
	lines int
}

func (l *scriptLog) write(level script.LogLevel, message string) {
	if scriptLevels[level] < l.logger.GetLevel() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); now.Sub(l.since) >= time.Second {
		l.since, l.lines = now, 0
	}
	switch l.lines++; {
	case l.lines <= scriptLinesPerSecond:
		l.logger.Log(scriptLevels[level], "a script says", "text", hclog.Quote(message))
	case l.lines == scriptLinesPerSecond+1:
		l.logger.Warn("scripts log too much; the rest of this second's lines are left out")
	}
}
