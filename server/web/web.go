// Package web is a node's HTTP port: two probes, Prometheus metrics and a status
// page. It only looks: no request changes anything, and it does no work between
// requests.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/net/netutil"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/server"
	"holdfast/server/certs"
)

// A Node is the member of a cluster that is being watched.
type Node interface {
	Status() api.Status
	Activity() api.Activity
	Members(context.Context) ([]api.Member, error)
	Locks(core.CensusLimits) (core.LockCensus, error)
	// Ready says why the node should get no clients, in words that anyone may read.
	Ready(context.Context) error
}

// Clients is that node's side toward its clients.
type Clients interface {
	Figures() server.Figures
	Authorize(user, password string, command ...string) (*acl.User, error)
}

// These keep the port from taking the descriptors and memory that clients need.
const (
	maxConnections = 256
	maxHeaderBytes = 32 << 10
	readLimit      = 5 * time.Second
	writeLimit     = 30 * time.Second
	idleLimit      = 20 * time.Second
)

// A Server answers HTTP requests about one node.
type Server struct {
	node    Node
	clients Clients
	http    http.Server

	needsCertificate bool // of every request but the probes, which cannot show one
}

// New returns a server that listens nowhere yet.
func New(node Node, clients Clients, logger hclog.Logger) *Server {
	s := &Server{node: node, clients: clients}
	errorLog := log.New(errorWriter{logger}, "", 0)

	routes := http.NewServeMux()
	routes.HandleFunc("GET /livez", live)
	routes.Handle("GET /readyz", &readiness{node: node})
	routes.Handle("GET /metrics", s.guard(s.metrics(errorLog), "info"))
	routes.Handle("GET /status.json", s.guard(s.unlessRebound(s.serveStatus), statusCommand...))
	routes.Handle("GET /", s.guard(page(), statusCommand...))

	s.http = http.Server{
		Handler: withHeaders(routes), ErrorLog: errorLog, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: readLimit, ReadTimeout: readLimit, WriteTimeout: writeLimit, IdleTimeout: idleLimit,
	}
	return s
}

// Serve answers until Close, and then returns nil. It closes the listener. Unless
// secure is nil, it speaks TLS.
func (s *Server) Serve(listener net.Listener, secure *tls.Config) error {
	listener = netutil.LimitListener(listener, maxConnections)
	if secure != nil {
		secure, s.needsCertificate = certs.Lenient(secure)
		listener = tls.NewListener(listener, secure) // outermost, or net/http would not know of it
	}
	if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Close cuts off the requests under way, none of which is worth waiting for.
func (s *Server) Close() error { return s.http.Close() }

// contentPolicy lets the page load its own files and data, and nothing else. With
// Trusted Types, a browser also refuses to parse any string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// errorWriter logs what net/http complains of.
type errorWriter struct{ logger hclog.Logger }

func (w errorWriter) Write(line []byte) (int, error) {
	text, level := strings.TrimSpace(string(line)), hclog.Warn
	if strings.Contains(text, "TLS handshake error") { // every check that only connects causes one
		level = hclog.Debug
	}
	w.logger.Log(level, "trouble on the HTTP port", "error", text)
	return len(line), nil
}
