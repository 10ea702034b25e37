package server

import (
	"fmt"

	"holdfast/cluster/api"
	"holdfast/core/command"
)

func subscribeTo(kind api.TopicKind) handler {
	return func(c *conn, args [][]byte) error {
		c.batchTopics(args[1:], func(names []string) error {
			if c.subscriber == nil {
				c.subscriber = c.newSubscriber()
			}
			return c.subscriber.Subscribe(kind, names)
		})
		return nil
	}
}

func unsubscribeFrom(kind api.TopicKind) handler {
	return func(c *conn, args [][]byte) error {
		c.batchTopics(args[1:], func(names []string) error {
			if len(names) == 0 {
				names = c.inbox.names(kind)
			}
			switch {
			case len(names) == 0:
				c.inbox.confirmNothing(kind)
			case c.subscriber != nil:
				return c.subscriber.Unsubscribe(kind, names)
			default:
				for _, name := range names {
					c.inbox.Changed(kind, name, false)
				}
			}
			return nil
		})
		return nil
	}
}

// changeTopics runs a command that is answered by pushes. They come after the
// replies so far, and have been sent when it returns.
func (c *conn) changeTopics(change func() error) error {
	if c.inbox == nil {
		c.inbox = &inbox{pushes: c.pushQueue()}
		c.profile.inbox.Store(c.inbox)
	}
	if c.write(); c.err != nil {
		return nil
	}
	c.socket.startReadAhead() // shows whether more changes follow, for which the precedence is kept
	err := change()
	c.write()
	return err
}

// leaveTopics ends all subscriptions, without confirming any.
func (c *conn) leaveTopics() {
	if c.inbox != nil {
		c.inbox.close()
	}
	if c.subscriber != nil {
		c.subscriber.Close()
	}
	c.inbox, c.subscriber = nil, nil
	c.profile.inbox.Store(nil)
}

// checkSubscriberMay refuses, to a subscriber that speaks RESP2, the commands
// whose replies it could not tell from messages.
func checkSubscriberMay(info *command.Info) error {
	switch info.Name {
	case "subscribe", "psubscribe", "ssubscribe", "unsubscribe", "punsubscribe", "sunsubscribe", "ping", "quit", "reset":
		return nil
	}
	return fmt.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", info.Name)
}
