package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"holdfast/server/client"
)

const (
	// keptArgBytes bounds what a history holds of one argument.
	keptArgBytes = 100
	// redialPause keeps the clients of a dead node from using up the processor.
	redialPause = 150 * time.Millisecond
)

// A Client talks to one node, and records each command that it sends. It keeps
// its connection for as long as that answers, whatever the answers are, and
// never sends a command twice.
type Client struct {
	History *History
	ID      int
	Node    string
	Addr    func() string // asked at each dial, since nodes move
	Options client.Options
	Timeout time.Duration // for one pipeline

	conn           *client.Conn
	connID, serial int
}

// Do is Pipeline for one command.
func (c *Client) Do(args ...string) Op { return c.Pipeline(args)[0] }

// Pipeline sends commands with one write, and returns their fates. If the node
// cannot be dialled they have failed, and are not recorded.
func (c *Client) Pipeline(commands ...[]string) []Op {
	ops := c.exchange(commands...)
	c.record(ops...)
	return ops
}

// record leaves out commands that had no connection.
func (c *Client) record(ops ...Op) {
	if ops[0].Conn != 0 {
		c.History.add(ops)
	}
}

func (c *Client) exchange(commands ...[]string) []Op {
	ctx, cancel := context.WithTimeout(context.Background(), c.Timeout)
	defer cancel()
	ops := make([]Op, len(commands))
	if err := c.connect(ctx); err != nil {
		for i, args := range commands {
			ops[i] = Op{Args: args, Outcome: Failed, Reply: errorValue(err)}
		}
		time.Sleep(redialPause)
		return ops
	}
	call := time.Since(c.History.Began)
	for i, args := range commands {
		c.serial++
		ops[i] = Op{Client: c.ID, Node: c.Node, Conn: c.connID, Serial: c.serial, Args: abridge(args), Call: call}
		c.conn.Send(args...)
	}
	broken := c.conn.Flush(ctx)
	for i := range ops {
		op := &ops[i]
		if broken == nil {
			op.Reply, op.Outcome, broken = c.nextReply(ctx)
		}
		if broken != nil {
			op.Reply, op.Outcome = errorValue(broken), Unknown
		}
		op.Return = time.Since(c.History.Began)
	}
	if broken != nil {
		c.Close()
	}
	return ops
}

// nextReply records the messages that come before it.
func (c *Client) nextReply(ctx context.Context) (reply client.Value, outcome Outcome, broken error) {
	for {
		if reply, outcome, broken = receive(ctx, c.conn); !isMessage(reply) {
			return reply, outcome, broken
		}
		c.recordPush(reply)
	}
}

func receive(ctx context.Context, conn *client.Conn) (reply client.Value, outcome Outcome, broken error) {
	reply, err := conn.Receive(ctx)
	refusal, isReply := errors.AsType[client.Error](err)
	if !isReply {
		return reply, OK, err
	}
	switch refusal.Code() {
	case "TRYAGAIN", "LOADING":
		return reply, Failed, nil
	case "UNCERTAIN":
		return reply, Unknown, nil
	default:
		return reply, OK, nil
	}
}

func (c *Client) connect(ctx context.Context) (err error) {
	if c.conn == nil {
		if c.conn, err = client.Dial(ctx, c.Addr(), c.Options); err == nil {
			c.connID, c.serial = c.History.nextConn(), 0
		}
	}
	return err
}

// Connected reports whether the next command goes over the same connection as the last.
func (c *Client) Connected() bool { return c.conn != nil }

// Close ends the connection. The next command opens another.
func (c *Client) Close() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

func errorValue(err error) client.Value {
	return client.Value{Kind: client.KindError, Text: err.Error()}
}

func abridge(args []string) []string {
	kept := make([]string, len(args))
	for i, arg := range args {
		if kept[i] = arg; len(arg) > keptArgBytes {
			kept[i] = fmt.Sprintf("(%d bytes)", len(arg))
		}
	}
	return kept
}
