package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"holdfast/server/sentinel"
)

const (
	maxRefusals  = 256
	refusalLimit = 250 * time.Millisecond

	minAcceptPause = 5 * time.Millisecond
	maxAcceptPause = time.Second
)

// Serve accepts clients until Shutdown, and then returns nil. It closes the
// listener. It may be called for several listeners at once.
func (s *Server) Serve(listener net.Listener) error { return s.accept(listener, nil) }

func (s *Server) accept(listener net.Listener, as *sentinel.Sentinel) error {
	defer listener.Close()
	defer context.AfterFunc(s.draining, func() { _ = listener.Close() })()
	var pause time.Duration
	for {
		accepted, err := listener.Accept()
		switch {
		case err == nil:
			pause = 0
			s.admit(accepted, as)
		case s.draining.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accepting clients: %w", err)
		default:
			// Most likely descriptors have run out. They return as clients leave.
			pause = min(max(2*pause, minAcceptPause), maxAcceptPause)
			s.config.Logger.Warn("cannot accept a client", "error", err, "retry-in", pause.String())
			select {
			case <-time.After(pause):
			case <-s.draining.Done():
			}
		}
	}
}

func (s *Server) admit(accepted net.Conn, as *sentinel.Sentinel) {
	sock := newSocket(accepted, &s.stats)
	c := s.register(sock, as)
	if c == nil {
		s.refuse(sock)
		return
	}
	go func() {
		defer s.unregister(c)
		c.serve()
	}()
}

// register returns nil if the server takes no more clients.
func (s *Server) register(sock *socket, as *sentinel.Sentinel) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil || int64(len(s.conns)) >= s.maxClients.Load() {
		return nil
	}
	s.lastID++
	c := newConn(s, sock, s.lastID)
	c.sentinel = as
	s.conns[c.id] = c
	s.stats.accepted.Add(1)
	s.serving.Add(1)
	return c
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.id)
	s.serving.Done()
}

func (s *Server) refuse(sock *socket) {
	if s.draining.Err() != nil {
		sock.close()
		return
	}
	s.stats.rejected.Add(1)
	s.refusals <- struct{}{}
	go func() {
		defer func() { <-s.refusals }()
		sock.conn.SetDeadline(time.Now().Add(refusalLimit))
		_, _ = sock.conn.Write([]byte("-ERR max number of clients reached\r\n"))
		sock.closeGently(refusalLimit)
	}()
}
