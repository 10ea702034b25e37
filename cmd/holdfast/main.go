// Holdfast is a Redis-compatible store, replicated with Raft. This command
// runs a node, and manages a cluster through its nodes' client ports.
//
// It exits with 0 on success, 2 for a wrong flag or argument, and 1 for any
// other failure. A failure is one line on standard error. Only "lock" has
// further statuses.
//
// Each subcommand starts in the file of its name; import and export in migrate.go.
// Those that talk to a node share remote.go, and restore and recover rebuild.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"holdfast/cmd/holdfast/job"
)

const (
	envPrefix = "HOLDFAST"

	exitFailure = 1
	exitUsage   = 2
)

type commandLine struct {
	Serve      serveCmd      `cmd:"" help:"Run a node. With no flags it is a durable one-node cluster."`
	Dev        devCmd        `cmd:"" help:"Run three nodes in this terminal, to try things out."`
	Status     statusCmd     `cmd:"" help:"Show the members. Fails unless the node can serve."`
	Join       joinCmd       `cmd:"" help:"Add a node that was started with --standby."`
	Leave      leaveCmd      `cmd:"" help:"Remove a member, dead or alive."`
	Lock       lockCmd       `cmd:"" help:"Run a command while holding a lock: lock NAME -- COMMAND..."`
	Backup     backupCmd     `cmd:"" help:"Write a consistent copy of the cluster's data to a file."`
	Restore    restoreCmd    `cmd:"" help:"Make a new one-node cluster from a backup."`
	Recover    recoverCmd    `cmd:"" help:"Make a survivor's folder a new one-node cluster, when the majority is lost for good."`
	Import     importCmd     `cmd:"" help:"Copy the keys of a running Redis into the cluster."`
	Export     exportCmd     `cmd:"" help:"Copy the cluster's keys into a Redis, with each sequence as a counter."`
	InitSecret initSecretCmd `cmd:"" help:"Write a new cluster secret to a file, unless it has one."`
	About      versionCmd    `cmd:"" name:"version" help:"Print the version, the commit, and the version of the stored formats."`

	LockWatchdog lockWatchdogCmd `cmd:"" hidden:""`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

func main() {
	args := os.Args[1:]
	if len(args) > 0 && args[0] == job.GateCommand { // before anything changes what a command inherits
		exitWith(cannotRun(job.Gate(args[1:])))
	}
	unsetEmptyVariables()
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var line commandLine
	command, err := newParser(&line).Parse(args)
	if err != nil {
		report := printError
		if args[0] == "serve" {
			report = line.Serve.LogFormat.printError
		}
		report(fmt.Errorf("%s (see %q)", hideLogin(err), helpCommand(err)))
		os.Exit(exitUsage)
	}

	// The first signal asks for an orderly stop. A second one ends the process.
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restoreSignals)
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		exitWith(err)
	}
}

func exitWith(err error) {
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitFailure, err}
	}
	if exit.cause != nil {
		printError(exit.cause)
	}
	os.Exit(exit.status)
}

// An exitError ends the program with a status of its own.
type exitError struct {
	status int
	cause  error // nil if there is nothing to say
}

func (e exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }

func newParser(into *commandLine) *kong.Kong {
	return kong.Must(into,
		kong.Name("holdfast"),
		kong.Description("A Redis-compatible store in which every command, on any node, is linearizable."),
		kong.DefaultEnvars(envPrefix),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": "holdfast " + version},
	)
}

// unsetEmptyVariables lets an empty variable mean the flag's default. Compose
// files and service units pass on variables that nobody set as empty ones.
func unsetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); isOurs(name) && value == "" {
			_ = os.Unsetenv(name)
		}
	}
}

// foreignVariables returns the environment without what would set our flags.
func foreignVariables() []string { return slices.DeleteFunc(os.Environ(), isOurs) }

func isOurs(variable string) bool { return strings.HasPrefix(variable, envPrefix+"_") }

func helpCommand(err error) string {
	parse, ok := errors.AsType[*kong.ParseError](err)
	if ok && parse.Context != nil && parse.Context.Selected() != nil {
		return "holdfast " + parse.Context.Selected().Name + " --help"
	}
	return "holdfast --help"
}

const errorPrefix = "holdfast: "

// printError keeps to one line, even if the error quotes a path with a line break.
func printError(err error) {
	fmt.Fprintln(os.Stderr, errorPrefix+strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(err.Error()))
}

var urlLogin = regexp.MustCompile(`(?s)://.*@`)

// hideLogin keeps a URL's password out of an error that quotes the command line.
func hideLogin(err error) string { return urlLogin.ReplaceAllString(err.Error(), "://...@") }
