package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"syscall"
	"time"
)

// handshakeLimit is how long a client may take over TLS, and so hold its place
// among the clients without a word.
const handshakeLimit = 10 * time.Second

// handshake gets a TLS connection ready. It is not left to the first read,
// which must survive being woken.
func (c *conn) handshake() error {
	secured, ok := c.socket.conn.(*tls.Conn)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.server.draining, handshakeLimit)
	defer cancel()
	err := secured.HandshakeContext(ctx)
	if err == nil {
		return nil
	}
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		_, _ = io.WriteString(plain.Conn, "-ERR this port speaks TLS: turn it on in the client, as with --tls\r\n")
	}
	// One that only hangs up is most likely a check that the port is open.
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)
	if !hungUp && c.server.draining.Err() == nil && oncePerMinute(&c.server.lastHandshake) {
		c.server.config.Logger.Warn("a client's TLS handshake failed", "from", c.remoteAddr(), "cause", err)
	}
	newSocket(secured.NetConn(), &c.server.stats).closeGently(refusalLimit) // so that it hears why
	return err
}

// beneathTLS returns the connection that carries conn, or conn if it is plain.
func beneathTLS(conn net.Conn) net.Conn {
	if secured, ok := conn.(*tls.Conn); ok {
		return secured.NetConn()
	}
	return conn
}
