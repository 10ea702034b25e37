package history

import (
	"context"
	"time"

	"holdfast/server/client"
)

// Push is the name of an Op that is no command, but a message to a subscriber.
// Its argument is the channel, and its reply is what arrived.
const Push = "(push)"

// Listen records the messages that have arrived, and reports whether there were any.
func (c *Client) Listen() (heard bool) {
	const silence = 2 * time.Millisecond
	for c.Connected() && c.conn.Poll(silence) {
		ctx, cancel := context.WithTimeout(context.Background(), c.Timeout)
		push, _, broken := receive(ctx, c.conn)
		cancel()
		if broken != nil {
			c.Close()
			break
		}
		c.recordPush(push)
		heard = true
	}
	return heard
}

func isMessage(v client.Value) bool { return len(v.Items) == 3 && v.Items[0].Text == "message" }

func (c *Client) recordPush(push client.Value) {
	now, args := time.Since(c.History.Began), []string{Push}
	if isMessage(push) {
		args = append(args, push.Items[1].Text)
	}
	c.record(Op{Client: c.ID, Node: c.Node, Conn: c.connID, Serial: c.serial, Args: args, Call: now, Return: now, Outcome: OK, Reply: push})
}
