package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster"
	"holdfast/server"
	"holdfast/server/sentinel"
)

// The steps of stopping. Together they fit into the ten seconds that Docker
// allows before it kills.
const (
	handOverLimit = 2 * time.Second
	drainLimit    = 4 * time.Second
	closeLimit    = 3 * time.Second
)

func (s *serveCmd) Run(ctx context.Context) error {
	err := s.serve(ctx)
	if err != nil {
		s.LogFormat.printError(err)
	}
	// Removal is not a failure: a supervisor must not start this node again and again.
	if err == nil || errors.Is(err, cluster.ErrRemoved) {
		return nil
	}
	return exitError{status: exitFailure}
}

func (s *serveCmd) serve(ctx context.Context) error {
	password, err := s.password()
	if err != nil {
		return err
	}
	logger := s.openLog()
	secure, err := s.serverTLS(logger)
	if err != nil {
		return err
	}
	// The ports come first, so that a node that cannot have them leaves no folder.
	ports := portOpener{secure: secure, allowBeyondLoopback: password != "" || s.AllowNoPassword}
	listener, err := ports.open("--listen", s.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	sentinels, err := s.listenAsSentinel(ports)
	defer sentinels.close()
	if err != nil {
		return err
	}
	var httpListener net.Listener
	if s.HTTPListen.given() {
		if httpListener, err = ports.plain().open("--http-listen", s.HTTPListen); err != nil {
			return err
		}
		defer httpListener.Close()
	}

	config, err := s.clusterConfig(logger)
	if err != nil {
		return err
	}
	if config.Capacity, err = s.claimMemory(); err != nil {
		return err
	}
	node, err := cluster.Open(config)
	if err != nil {
		return err
	}
	clients := server.New(server.Config{Password: password, Version: version, Logger: logger, MemoryBytes: config.Capacity.NodeBytes}, node)
	logger.Info("listening", "version", version, "id", node.Status().ID, "clients", s.Listen, "peers", config.PeerListen, "dir", s.Dir)
	if httpListener != nil {
		defer serveHTTP(httpListener, secure, node, clients, logger)()
	}

	if s.ResetDefaultUser {
		go clients.ResetDefaultUser()
	}
	if s.StopWithStdin {
		ctx = untilEOF(ctx, os.Stdin)
	}
	served := make(chan error, 1+len(sentinels))
	go func() { served <- clients.Serve(listener) }()
	for side, port := range sentinels {
		listener := sentinel.CloseWhile(node.Isolated, port.Listener, port.listen, logger)
		go func() { served <- clients.ServeSentinel(listener, node, side) }()
	}
	select {
	case <-ctx.Done():
		logger.Info("stopping")
		handOver(node, logger)
	case err = <-served:
		handOver(node, logger)
	case <-node.Done():
		err = node.Err()
	}

	drain(clients, logger)
	if closeErr := closeNode(node); closeErr != nil {
		if err == nil {
			return closeErr
		}
		logger.Error("could not close the node", "error", closeErr)
	}
	return err
}

func untilEOF(ctx context.Context, input io.Reader) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, input)
	}()
	return ctx
}

func handOver(node *cluster.Node, logger hclog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), handOverLimit)
	defer cancel()
	if err := node.HandOver(ctx); err != nil {
		logger.Warn("stopping without handing over leadership", "error", err)
	}
}

func drain(clients *server.Server, logger hclog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), drainLimit)
	defer cancel()
	if err := clients.Shutdown(ctx); err != nil {
		logger.Warn("closed connections that still had replies under way", "error", err)
	}
}

// closeNode does not wait for a hung disk. That is safe: whatever was
// acknowledged has been synced.
func closeNode(node *cluster.Node) error {
	closed := make(chan error, 1)
	go func() { closed <- node.Close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(closeLimit):
		return fmt.Errorf("the data folder did not close within %s: check the disk; the next start recovers as after a crash", closeLimit)
	}
}
