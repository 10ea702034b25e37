package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"
)

type logLevel hclog.Level

func (l *logLevel) UnmarshalText(text []byte) error {
	level := hclog.LevelFromString(string(text))
	if level == hclog.NoLevel {
		return fmt.Errorf("%q is not a level: choose trace, debug, info, warn, error or off", text)
	}
	*l = logLevel(level)
	return nil
}

type logFormat struct{ json bool }

func (f *logFormat) UnmarshalText(text []byte) error {
	name := strings.ToLower(strings.TrimSpace(string(text)))
	if name != "text" && name != "json" {
		return fmt.Errorf("%q is not a format: choose text or json", text)
	}
	f.json = name == "json"
	return nil
}

func (f logFormat) logger(level hclog.Level) hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{Level: level, JSONFormat: f.json, JSONEscapeDisabled: true, Output: os.Stderr})
}

// printError says why a node ends, whatever the log's level.
func (f logFormat) printError(err error) {
	if f.json {
		f.logger(hclog.Error).Error("exiting", "error", err)
	} else {
		printError(err)
	}
}

// openLog also takes over the standard logger, to which net/rpc writes.
func (s *serveCmd) openLog() hclog.Logger {
	logger := s.LogFormat.logger(hclog.Level(s.LogLevel))
	log.SetFlags(0)
	log.SetOutput(logger.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn}))
	return logger
}
