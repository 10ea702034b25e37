package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"holdfast/cmd/holdfast/job"
	"holdfast/cmd/holdfast/lease"
)

// The first three are from the range of sysexits.h, which few commands use.
const (
	exitLockFailed    = 69
	exitLockBusy      = 75
	exitLockLost      = 76
	exitNotExecutable = 126
	exitNotFound      = 127

	minLockTTL = 100 * time.Millisecond
	maxLockTTL = 365 * 24 * time.Hour
)

type lockCmd struct {
	Name    verbatim   `arg:"" help:"The lock."`
	Command []verbatim `arg:"" help:"What to run, after --."`

	TTL     time.Duration  `default:"15s" help:"The lease: how long the lock outlasts a holder that dies. Default: ${default}."`
	Wait    *time.Duration `xor:"wait" placeholder:"DURATION" help:"Give up after waiting this long. Default: wait without end."`
	NoWait  bool           `xor:"wait" help:"Give up unless the lock is free, as with --wait 0."`
	Permits int            `default:"1" placeholder:"N" help:"Let this many hold the lock at once. All must give the same number."`
	remoteFlags
}

// verbatim is an argument byte for byte. Kong's own strings lose what is not
// UTF-8, as a file's name need not be.
type verbatim string

func (v *verbatim) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("argument")
	*v = verbatim(token.String())
	return err
}

func (*lockCmd) Help() string {
	return fmt.Sprintf(`The command finds its fencing token in HOLDFAST_TOKEN. If the lease cannot be renewed, the command's process group is ended before the lease could run out.

The exit status is the command's, or %d if the lock stayed taken, %d if it could not be asked for, and %d if it was lost.`,
		exitLockBusy, exitLockFailed, exitLockLost)
}

func (l *lockCmd) Validate(parse *kong.Context) error {
	dashes := slices.Index(parse.Args, "--")
	switch {
	case dashes >= 0 && len(l.Command) > 0 && len(parse.Args[dashes+1:]) > len(l.Command):
		// With an unset variable for a name, the command's first word would be taken for it.
		return errors.New("the lock's name must stand before --")
	case l.TTL < minLockTTL || l.TTL > maxLockTTL:
		return fmt.Errorf("--ttl must be from %s to %.0fh", minLockTTL, maxLockTTL.Hours())
	case l.Wait != nil && *l.Wait < 0:
		return errors.New("--wait must not be negative")
	case l.Permits < 1:
		return errors.New("--permits must be at least 1")
	case l.Timeout <= 0:
		return errors.New("--timeout must be positive")
	case len(l.Command) > 0 && strings.TrimSpace(string(l.Name)) == "":
		// Scripts with an unset variable must not all share one lock.
		return errors.New("the lock's name is empty")
	}
	return nil
}

func (l *lockCmd) Run(ctx context.Context) error {
	var args []string
	for _, arg := range l.Command {
		args = append(args, string(arg))
	}
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // as a shell, honour "." in PATH
		return cannotRun(err)
	}
	config, err := l.config()
	if err != nil {
		return exitError{exitLockFailed, err}
	}
	return newLockHolder(config).run(ctx, path, args)
}

func (l *lockCmd) config() (lease.Config, error) {
	host, _ := os.Hostname() // only a label
	config := lease.Config{
		Addrs: l.Addr, Timeout: l.Timeout,
		Name: string(l.Name), Owner: fmt.Sprintf("%s:%d", host, os.Getpid()), Permits: l.Permits, TTL: l.TTL, Wait: lease.Endless,
	}
	if l.NoWait {
		config.Wait = 0
	} else if l.Wait != nil {
		config.Wait = *l.Wait
	}
	var err error
	config.Client, err = l.clientOptions()
	return config, err
}

func cannotRun(err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitError{exitNotFound, err}
	}
	return exitError{exitNotExecutable, err}
}

// lockWatchdogCmd is the process that "lock" starts beside its command.
type lockWatchdogCmd struct{}

func (lockWatchdogCmd) Run() error {
	job.Watch(os.Stdin)
	return nil
}
