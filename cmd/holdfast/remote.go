package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"holdfast/server/client"
)

const dialLimit = 3 * time.Second

// remoteFlags belong to every subcommand that talks to a running node.
type remoteFlags struct {
	Addr destinations `default:"127.0.0.1:6379" placeholder:"HOST:PORT,..." help:"Client addresses of nodes, tried in turn. Default: ${default}."`
	passwordFlags
	Timeout time.Duration `default:"10s" help:"How long to wait for each node."`
}

// An unavailableError says that a node did nothing, so another may be asked.
type unavailableError struct{ error }

// onAnyNode calls do with a connection to each address in turn, until a node
// is available.
func (f remoteFlags) onAnyNode(ctx context.Context, do func(context.Context, *client.Conn) error) error {
	password, err := f.password()
	if err != nil {
		return err
	}
	var failures []string
	for _, addr := range f.Addr {
		err := onNode(ctx, addr, password, f.Timeout, do)
		if _, ok := errors.AsType[unavailableError](err); !ok {
			return err
		}
		failures = append(failures, err.Error())
	}
	return errors.New(strings.Join(failures, "; "))
}

func onNode(ctx context.Context, addr, password string, limit time.Duration, do func(context.Context, *client.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, err := dial(ctx, addr, password)
	if err == nil {
		defer conn.Close()
		err = do(ctx, conn)
	}
	return explainNodeError(addr, err)
}

// explainNodeError names the node, and says what to do about a password.
func explainNodeError(addr string, err error) error {
	switch errorCode(err) {
	case "NOAUTH":
		return fmt.Errorf("%s needs a password: pass --password or --password-file", addr)
	case "WRONGPASS":
		return fmt.Errorf("%s refused the password: pass the one that the node was started with", addr)
	case "TRYAGAIN", "LOADING":
		err = unavailableError{err}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", addr, err)
	}
	return nil
}

func dial(ctx context.Context, addr, password string) (*client.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	conn, err := client.Dial(ctx, addr, client.Options{Password: password})
	if err != nil && errorCode(err) == "" {
		return nil, unavailableError{fmt.Errorf("no node answers (%w): start one, or pass its client address as --addr", err)}
	}
	return conn, err
}

// change sends a command that changes the cluster, to one node at most.
func (f remoteFlags) change(ctx context.Context, command ...string) error {
	return f.onAnyNode(ctx, func(ctx context.Context, conn *client.Conn) error {
		_, err := conn.Do(ctx, command...)
		if err != nil && errorCode(err) == "" {
			return fmt.Errorf(`no answer (%w): "holdfast status" shows whether the change was made`, err)
		}
		return err
	})
}

// errorCode returns the first word of an error reply, and "" for anything else.
func errorCode(err error) string {
	if reply, ok := errors.AsType[client.Error](err); ok {
		return reply.Code()
	}
	return ""
}
