package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"holdfast/server/certs"
	"holdfast/server/client"
)

// dialLimit is for the connection alone. A login may wait for a leader as long as any command.
const dialLimit = 3 * time.Second

// remoteFlags belong to every subcommand that talks to a running node.
type remoteFlags struct {
	Addr destinations `default:"127.0.0.1:6379" placeholder:"HOST:PORT,..." help:"Client addresses of nodes, tried in turn. Default: ${default}."`
	User string       `placeholder:"NAME" help:"Log in as this user. Default: the user named default."`
	passwordFlags
	Timeout time.Duration `default:"10s" help:"How long to wait for each node."`

	// These have the names that redis-cli gives them.
	TLS    bool   `group:"TLS" name:"tls" help:"Connect with TLS. Each of the next flags implies it."`
	CACert string `group:"TLS" name:"cacert" placeholder:"FILE" help:"Trust these authorities, in PEM. Default: the system's."`
	Cert   string `group:"TLS" and:"cert" placeholder:"FILE" help:"Show this client certificate, in PEM."`
	Key    string `group:"TLS" and:"cert" placeholder:"FILE" help:"The private key of --cert."`
	SNI    string `group:"TLS" name:"sni" placeholder:"NAME" help:"The name that the node's certificate must have. Default: the host of --addr."`
}

// clientOptions reads the files that the flags name.
func (f remoteFlags) clientOptions() (options client.Options, err error) {
	options.User = f.User
	if options.Password, err = f.password(); err != nil {
		return options, err
	}
	if f.TLS || f.CACert != "" || f.Cert != "" || f.SNI != "" {
		options.TLS, err = f.tlsConfig()
	}
	return options, err
}

func (f remoteFlags) tlsConfig() (config *tls.Config, err error) {
	config = &tls.Config{ServerName: f.SNI}
	if f.CACert != "" {
		if config.RootCAs, err = certs.ReadAuthorities(f.CACert); err != nil {
			return nil, fmt.Errorf("--cacert: %w", err)
		}
	}
	if f.Cert != "" {
		pair, err := certs.ReadPair(f.Cert, f.Key)
		if err != nil {
			return nil, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// An unavailableError says that a node did nothing, so another may be asked.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() error { return e.error }

// onAnyNode calls do with a connection to each address in turn, until a node
// is available.
func (f remoteFlags) onAnyNode(ctx context.Context, do func(context.Context, *client.Conn) error) error {
	options, err := f.clientOptions()
	if err == nil {
		_, err = f.findNode(ctx, options, do)
	}
	return err
}

// findNode is onAnyNode for a caller that will come back to that node.
func (f remoteFlags) findNode(ctx context.Context, options client.Options, do func(context.Context, *client.Conn) error) (addr string, _ error) {
	var failures []string
	for _, addr := range f.Addr {
		err := onNode(ctx, addr, options, f.Timeout, do)
		if _, ok := errors.AsType[unavailableError](err); !ok {
			return addr, err
		}
		failures = append(failures, err.Error())
	}
	return "", errors.New(strings.Join(failures, "; "))
}

func onNode(ctx context.Context, addr string, options client.Options, limit time.Duration, do func(context.Context, *client.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, err := dial(ctx, addr, options)
	if err == nil {
		defer conn.Close()
		err = do(ctx, conn)
	}
	return explainNodeError(addr, err)
}

// explainNodeError names the node, and says what to do about a password or TLS.
func explainNodeError(addr string, err error) error {
	switch errorCode(err) {
	case "NOAUTH":
		return fmt.Errorf("%s needs a password: pass --password or --password-file", addr)
	case "WRONGPASS":
		return fmt.Errorf("%s refused the password: check --password and --user", addr)
	case "TRYAGAIN", "LOADING":
		err = unavailableError{err}
	}
	if isTLSFailure(err) {
		err = unavailableError{fmt.Errorf("%w: check that the node has TLS, and --cacert, --sni, --cert and --key", err)}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", addr, err)
	}
	return nil
}

func isTLSFailure(err error) bool {
	return errors.Is(err, client.ErrHandshake) || client.RefusedTLS(err)
}

func dial(ctx context.Context, addr string, options client.Options) (*client.Conn, error) {
	options.Dial = (&net.Dialer{Timeout: dialLimit}).DialContext
	conn, err := client.Dial(ctx, addr, options)
	if err != nil && errorCode(err) == "" && !isTLSFailure(err) {
		return nil, unavailableError{fmt.Errorf("no node answers (%w): start one, or pass its client address as --addr", err)}
	}
	return conn, err
}

// change sends a command that changes the cluster, to one node at most.
func (f remoteFlags) change(ctx context.Context, command ...string) error {
	return f.onAnyNode(ctx, func(ctx context.Context, conn *client.Conn) error {
		_, err := conn.Do(ctx, command...)
		if err != nil && errorCode(err) == "" && !client.RefusedTLS(err) {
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
