package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"holdfast/cmd/holdfast/job"
	"holdfast/cmd/holdfast/lease"
)

const tokenVariable = envPrefix + "_TOKEN"

// A lockHolder runs one command under one lock.
type lockHolder struct {
	config  lease.Config
	signals chan os.Signal
	lease   *lease.Lease
	// interrupted is whether this process has had a SIGINT of its own.
	interrupted bool
}

func newLockHolder(config lease.Config) *lockHolder {
	passedOn := []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}
	h := &lockHolder{config: config, signals: make(chan os.Signal, len(passedOn))}
	// What nohup ignores stays ignored, for the command too.
	signal.Notify(h.signals, slices.DeleteFunc(passedOn, signal.Ignored)...)
	return h
}

func (h *lockHolder) run(ctx context.Context, path string, args []string) error {
	if ctx.Err() != nil { // a signal came before h.signals could get it
		return exitError{status: job.SignalStatus(syscall.SIGTERM)}
	}
	ctx = context.WithoutCancel(ctx)
	if err := h.acquire(ctx); err != nil {
		return err
	}
	defer h.lease.Close()

	running, err := job.Start(job.Spec{
		Path: path, Args: args, Env: h.environment(), Deadline: h.lease.Term.EndAt, WatchdogArgs: []string{"lock-watchdog"},
	})
	if err != nil {
		_ = h.release(ctx) // nothing relied on the lock
		return exitError{exitLockFailed, err}
	}

	term, lost := h.supervise(ctx, running)
	killAt := time.Now().Add(min(term.Grace(), time.Until(term.EndAt)))
	if err := running.End(killAt); err != nil {
		return h.lost(err) // and it is not released a moment sooner than it must be
	}
	if lost != nil {
		return h.lost(fmt.Errorf("%w; the command has ended", lost))
	}
	if err := h.release(ctx); err != nil {
		return h.lost(err)
	}
	if running.Interrupted() {
		job.DieOfInterrupt(!h.interrupted)
	}
	return exitError{status: running.Status()}
}

func (h *lockHolder) acquire(ctx context.Context) error {
	caught, err := h.unlessSignalled(ctx, func(ctx context.Context) (err error) {
		h.lease, err = lease.Acquire(ctx, h.config)
		return err
	})
	if caught != 0 {
		if err == nil {
			_ = h.release(ctx) // nothing relied on the lock
		}
		if caught == syscall.SIGINT {
			job.DieOfInterrupt(false)
		}
		return exitError{status: job.SignalStatus(caught)}
	}
	if err == nil {
		return nil
	}
	status := exitLockFailed
	if errors.Is(err, lease.ErrBusy) {
		status = exitLockBusy
	} else if failure, ok := errors.AsType[*lease.NodeError](err); ok {
		err = explainNodeError(failure.Addr, failure.Err)
	}
	return exitError{status, fmt.Errorf("did not get the lock %q: %w", h.config.Name, err)}
}

// supervise renews and passes on signals, until the command exits or the lock is
// lost. It returns the last term that the watchdog heard of in time.
func (h *lockHolder) supervise(ctx context.Context, running *job.Job) (term lease.Term, lost error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	renewed := make(chan error)
	renew := func() { renewed <- h.lease.Renew(ctx) }
	errLate := errors.New("this process was held up for too long to vouch for the lease")
	term = h.lease.Term
	go renew()
	var signals <-chan os.Signal
	for begun := running.Begun(); ; {
		select {
		case <-begun:
			begun, signals = nil, h.signals
		case caught := <-signals:
			h.interrupted = h.interrupted || caught == syscall.SIGINT
			running.Signal(caught.(syscall.Signal))
		case err := <-renewed:
			if err != nil {
				return term, err
			}
			running.Extend(h.lease.Term.EndAt)
			if term.Over() {
				return term, errLate
			}
			term = h.lease.Term
			go renew()
		case <-running.Exited():
			if term.Over() {
				lost = errLate
			}
			cancel()
			if err := <-renewed; errors.Is(err, lease.ErrNotHeld) {
				lost = err
			}
			return term, lost
		}
	}
}

// release fails only if the lock turns out to have been lost.
func (h *lockHolder) release(ctx context.Context) error {
	_, err := h.unlessSignalled(ctx, h.lease.Release)
	if err != nil && !errors.Is(err, lease.ErrNotHeld) {
		printError(fmt.Errorf("the lock %q was not released, and lapses within %s: %w", h.config.Name, h.config.TTL, err))
		return nil
	}
	return err
}

func (h *lockHolder) lost(cause error) error {
	return exitError{exitLockLost, fmt.Errorf("lost the lock %q: %w", h.config.Name, cause)}
}

// unlessSignalled calls do, and cancels it at a signal, which it returns.
func (h *lockHolder) unlessSignalled(ctx context.Context, do func(context.Context) error) (syscall.Signal, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error)
	go func() { done <- do(ctx) }()
	select {
	case err := <-done:
		return 0, err
	case caught := <-h.signals:
		cancel()
		return caught.(syscall.Signal), <-done
	}
}

// environment replaces the token of an enclosing "holdfast lock".
func (h *lockHolder) environment() []string {
	others := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, tokenVariable+"=") })
	return append(others, fmt.Sprintf("%s=%d", tokenVariable, h.lease.Token))
}
