package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"holdfast/server/client"
)

type command = []string

// A link is a connection that pipelines. Its errors name the server.
type link struct {
	name    string
	dial    func(context.Context) (*client.Conn, error)
	conn    *client.Conn
	timeout time.Duration
	db      int
	guard   *guard // nil: every request is sent at once
}

// outages are the error codes that concern the server rather than one key.
var outages = []string{
	"TRYAGAIN", "UNCERTAIN", "LOADING", "BUSY", "MASTERDOWN", "READONLY", "MISCONF", "NOREPLICAS", "NOAUTH", "DENIED", "MOVED",
}

var errChanged = errors.New("it kept changing while it was read: stop its writers, and copy again")

func connect(ctx context.Context, s Server, timeout time.Duration) (*link, error) {
	conn, err := s.Dial(ctx)
	return &link{name: s.Name, dial: s.Dial, conn: conn, timeout: timeout}, err
}

func (l *link) close() { _ = l.conn.Close() }

// reconnect gives the link a new connection, to the same database.
func (l *link) reconnect(ctx context.Context) error {
	l.close()
	conn, err := l.dial(ctx)
	if err != nil {
		return err
	}
	db := l.db
	l.conn, l.db = conn, 0
	return l.use(ctx, db)
}

// A cutOffError is a server's last word on a request that is too large for it.
// It has not read the commands from that one on.
type cutOffError struct {
	at      int
	refusal refusal
}

func (c cutOffError) Error() string { return c.refusal.Error() }

// ask returns a reply for each command, which may be an error reply. After an
// error of its own the link is of no more use.
func (l *link) ask(ctx context.Context, commands ...command) ([]client.Value, error) {
	return l.askCosting(ctx, 0, commands)
}

// askCosting is ask for a request that takes costBytes of the server's memory.
func (l *link) askCosting(ctx context.Context, costBytes int64, commands []command) ([]client.Value, error) {
	if l.guard != nil {
		done, err := l.guard.admit(ctx, l, costBytes)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	return l.exchange(ctx, commands...)
}

// exchange is ask without the guard.
func (l *link) exchange(ctx context.Context, commands ...command) ([]client.Value, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(l.timeout, func() { cancel(fmt.Errorf("no reply for %s: check the server, or raise --timeout", l.timeout)) })
	defer watchdog.Stop()
	for _, c := range commands {
		l.conn.Send(c...)
	}
	// A server may stop reading until its replies are taken.
	var sending sync.WaitGroup
	sending.Go(func() { _ = l.conn.Flush(ctx) }) // if that fails, so does Receive
	defer sending.Wait()
	defer cancel(nil)

	replies := make([]client.Value, len(commands))
	for i := range replies {
		read := l.conn.BytesRead()
		reply, err := l.conn.Receive(ctx)
		if err != nil && (reply.Kind != client.KindError || slices.Contains(outages, client.Error(reply.Text).Code())) {
			l.close()
			return nil, fmt.Errorf("%s: %w", l.name, cmp.Or(context.Cause(ctx), err))
		}
		if err != nil && strings.HasPrefix(reply.Text, "ERR Protocol error") {
			l.close()
			return nil, cutOffError{i, refusal{l.name, commands[i][0], client.Error(reply.Text)}}
		}
		replies[i] = reply
		if l.conn.BytesRead() > read { // any other reply came with the one before it
			watchdog.Reset(l.timeout)
		}
	}
	return replies, nil
}

// do sends one command. An error reply is an error, for which isRefusal holds.
func (l *link) do(ctx context.Context, c ...string) (client.Value, error) {
	replies, err := l.all(ctx, c)
	if err != nil {
		return client.Value{}, err
	}
	return replies[0], nil
}

// all is do for several commands.
func (l *link) all(ctx context.Context, commands ...command) ([]client.Value, error) {
	replies, err := l.ask(ctx, commands...)
	if err != nil {
		return nil, err
	}
	return replies, l.firstRefusal(commands, replies)
}

// use selects a database.
func (l *link) use(ctx context.Context, db int) error {
	if db == l.db {
		return nil
	}
	_, err := l.do(ctx, "SELECT", strconv.Itoa(db))
	if err == nil {
		l.db = db
	}
	return err
}

// A refusal is an error reply, after which the link can go on.
type refusal struct {
	server, command string
	reply           client.Error
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s refused %s: %s", r.server, r.command, r.reply)
}

func (r refusal) Unwrap() error { return r.reply }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// isOOM reports whether a server refused because it is full.
func isOOM(err error) bool {
	r, refused := errors.AsType[refusal](err)
	return refused && r.reply.Code() == "OOM"
}

// hasChanged reports whether err comes of a change to the key that was read.
func hasChanged(err error) bool {
	r, refused := errors.AsType[refusal](err)
	return errors.Is(err, errChanged) ||
		refused && (r.reply.Code() == "WRONGTYPE" || r.reply.Code() == "NOGROUP" || r.reply == "ERR no such key")
}

func (l *link) firstRefusal(commands []command, replies []client.Value) error {
	for i, reply := range replies {
		if reply.Kind == client.KindError {
			return refusal{l.name, commands[i][0], client.Error(reply.Text)}
		}
	}
	return nil
}

// at returns an item of v, or nothing if v is too short.
func at(v client.Value, i int) client.Value {
	if i >= len(v.Items) {
		return client.Value{}
	}
	return v.Items[i]
}

func texts(v client.Value) []string {
	all := make([]string, len(v.Items))
	for i, item := range v.Items {
		all[i] = item.Text
	}
	return all
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// Printable defuses a message, in which a server may have quoted a name as it is.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
