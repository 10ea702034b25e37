// Package client is a small blocking RESP2 and RESP3 client, for the command
// line and for tests. It never reconnects and never sends a command twice.
//
// An error reply is returned as an Error, and leaves the connection usable.
// Any other error closes it, with the one exception noted at Receive. The
// memory spent on a reply is proportional to the bytes that really arrived,
// whatever lengths they declare.
package client

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

// Options are the settings of a connection.
type Options struct {
	User     string      // empty: the default user
	Password string      // empty, and no User: no AUTH
	Protocol int         // 2 or 3; zero means 2
	TLS      *tls.Config // nil: plain TCP. Its ServerName defaults to the host that is dialled.
	// Dial, if set, takes the place of [net.Dialer.DialContext].
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// ErrHandshake is in the error of a Dial that reached its address, and did not
// get through TLS.
var ErrHandshake = errors.New("the TLS handshake failed")

// RefusedTLS reports whether err says that one side does not accept the other's
// TLS. A server's verdict on the client's certificate comes with the first reply.
func RefusedTLS(err error) bool {
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	op, ok := errors.AsType[*net.OpError](err)
	return distrusted || plain || ok && op.Op == "remote error" // an alert, whose type is not exported
}

// An Error is an error reply.
type Error string

func (e Error) Error() string { return string(e) }

// Code returns the first word, such as "ERR" or "TRYAGAIN".
func (e Error) Code() string {
	code, _, _ := strings.Cut(string(e), " ")
	return code
}

// A Conn is one connection. One goroutine may Send and Flush while another
// Receives, and any may Close.
type Conn struct {
	conn   net.Conn
	tcp    net.Conn // beneath conn, or the same
	inlet  inlet
	in     *bufio.Reader // of inlet
	unsent []byte
}

// An inlet reads from the network until ctx ends. It lies beneath the buffer,
// since watching a context costs more than parsing a reply that is there already.
type inlet struct {
	conn  net.Conn
	ctx   context.Context // of the call that is reading
	bytes int64
}

func (i *inlet) Read(p []byte) (n int, err error) {
	err = interruptible(i.ctx, i.conn.SetReadDeadline, func() (err error) {
		n, err = i.conn.Read(p)
		return err
	})
	i.bytes += int64(n)
	return n, err
}

// Dial connects to a TCP address, authenticates and chooses the protocol.
func Dial(ctx context.Context, addr string, options Options) (*Conn, error) {
	if options.Dial == nil {
		options.Dial = new(net.Dialer).DialContext
	}
	conn, err := options.Dial(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	c := &Conn{conn: conn, tcp: conn}
	if options.TLS != nil {
		err = c.secure(ctx, addr, options.TLS.Clone())
	}
	if err == nil {
		c.inlet.conn, c.in = c.conn, bufio.NewReader(&c.inlet)
		err = c.greet(ctx, options)
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// Ask sends one command on a connection of its own.
func Ask(ctx context.Context, addr string, options Options, command ...string) (Value, error) {
	conn, err := Dial(ctx, addr, options)
	if err != nil {
		return Value{}, err
	}
	defer conn.Close()
	return conn.Do(ctx, command...)
}

func (c *Conn) secure(ctx context.Context, addr string, config *tls.Config) error {
	host, _, _ := net.SplitHostPort(addr) // it has been dialled
	config.ServerName = cmp.Or(config.ServerName, host)
	secured := tls.Client(c.tcp, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrHandshake, err)
	}
	c.conn = secured
	return nil
}

func (c *Conn) greet(ctx context.Context, options Options) (err error) {
	if options.User != "" {
		_, err = c.Do(ctx, "AUTH", options.User, options.Password)
	} else if options.Password != "" {
		_, err = c.Do(ctx, "AUTH", options.Password)
	}
	if err == nil && options.Protocol != 0 && options.Protocol != 2 {
		_, err = c.Do(ctx, "HELLO", strconv.Itoa(options.Protocol))
	}
	return err
}

// Close closes the connection. It sends no TLS alert, which could block.
func (c *Conn) Close() error { return c.tcp.Close() }

// Do sends a command and returns the next reply.
func (c *Conn) Do(ctx context.Context, args ...string) (Value, error) {
	c.Send(args...)
	if err := c.Flush(ctx); err != nil {
		return Value{}, err
	}
	v, err := c.Receive(ctx)
	if err != nil && v.Kind != KindError {
		_ = c.Close() // or the next command would get this one's reply
	}
	return v, err
}

// Send queues a command until Flush.
func (c *Conn) Send(args ...string) {
	c.unsent = appendHeader(c.unsent, '*', len(args))
	for _, arg := range args {
		c.unsent = appendHeader(c.unsent, '$', len(arg))
		c.unsent = append(append(c.unsent, arg...), "\r\n"...)
	}
}

func appendHeader(dst []byte, mark byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, mark), int64(n), 10), "\r\n"...)
}

// Flush writes the queued commands.
func (c *Conn) Flush(ctx context.Context) error {
	err := interruptible(ctx, c.conn.SetWriteDeadline, func() error {
		_, err := c.conn.Write(c.unsent)
		return err
	})
	c.unsent = c.unsent[:0]
	if err != nil {
		_ = c.Close()
		return fmt.Errorf("sending to %s: %w", c.conn.RemoteAddr(), err)
	}
	return nil
}

// Receive returns the next reply; an error reply both as a Value and as an
// Error. If ctx ends before the reply has begun, the connection stays open and
// Receive can be called again.
func (c *Conn) Receive(ctx context.Context) (Value, error) {
	var v Value
	err := c.awaitReply(ctx)
	begun := err == nil
	if begun {
		v, err = readValue(c.in, 0)
	}
	if err != nil {
		if begun || ctx.Err() == nil {
			_ = c.Close()
			c.in.Reset(&c.inlet) // what is left of a broken reply is not a reply
		}
		return Value{}, fmt.Errorf("reading from %s: %w", c.conn.RemoteAddr(), err)
	}
	if v.Kind == KindError {
		return v, Error(v.Text)
	}
	return v, nil
}

func (c *Conn) awaitReply(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.inlet.ctx = ctx
	_, err := c.in.Peek(1)
	return err
}

// BytesRead returns how much has been read from the network. It is for the goroutine that Receives.
func (c *Conn) BytesRead() int64 { return c.inlet.bytes }

// Poll waits at most d for a reply to begin, and reports whether Receive has
// something to return: that reply, or the connection's failure.
func (c *Conn) Poll(d time.Duration) bool {
	c.conn.SetReadDeadline(time.Now().Add(d))
	defer c.conn.SetReadDeadline(time.Time{})
	return !errors.Is(c.awaitReply(context.Background()), os.ErrDeadlineExceeded)
}

// interruptible runs transfer, and cuts it short with a deadline if ctx ends.
func interruptible(ctx context.Context, setDeadline func(time.Time) error, transfer func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = setDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	err := transfer()
	if stop() {
		return err
	}
	<-interrupted
	_ = setDeadline(time.Time{})
	if err != nil {
		return ctx.Err()
	}
	return nil
}
