package main

import (
	"crypto/tls"
	"net"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster"
	"holdfast/server"
	"holdfast/server/web"
)

// serveHTTP answers on listener until stop is called.
func serveHTTP(listener net.Listener, secure *tls.Config, node *cluster.Node, clients *server.Server, logger hclog.Logger) (stop func()) {
	watchers := web.New(node, clients, logger)
	logger.Info("listening for HTTP", "addr", listener.Addr().String())
	go func() {
		// Clients are still served, and whoever probes this port will notice.
		if err := watchers.Serve(listener, secure); err != nil {
			logger.Error("the HTTP port has failed", "error", err)
		}
	}()
	return func() { _ = watchers.Close() }
}
