package forward

import (
	"context"
	"net"
	"time"

	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// A Client is the follower's end of a link.
type Client struct {
	link     *link
	term     func() uint64
	attached chan error
	readDone chan []byte
}

// NewClient takes over conn, which it closes after silence without a sign from
// the leader, or when ctx ends. term gives this node's current Raft term.
func NewClient(ctx context.Context, conn net.Conn, silence time.Duration, term func() uint64) *Client {
	return &Client{link: newLink(ctx, conn, silence), term: term, attached: make(chan error, 1), readDone: make(chan []byte, 1)}
}

// Attach returns once the leader takes batches from this boot of the node. All
// that the log holds or brings for it goes to the receiver.
func (c *Client) Attach(boot uint64, to batch.Receiver) error {
	go c.receiveAll(to)
	if err := c.link.send(frame{kind: kindAttach, number: boot}); err != nil {
		return err
	}
	select {
	case err := <-c.attached:
		return err
	case <-c.Done():
		return net.ErrClosed
	}
}

func (c *Client) receiveAll(to batch.Receiver) {
	defer c.Close()
	var receipt []byte
	for {
		f, err := c.link.receive()
		if err != nil {
			return
		}
		switch f.kind {
		case kindAttached:
			c.attached <- nil
		case kindOldBoot:
			c.attached <- fsm.ErrOldBoot
		case kindAnswered:
			to.Answered(f.number, f.body)
		case kindReceipt:
			receipt = f.body
		case kindDecided:
			to.Decided(batch.Outcome{Number: f.number, Waiter: f.waiter, Reply: f.body, Receipt: receipt})
			receipt = nil
		case kindUnserved:
			to.Decided(batch.Outcome{Number: f.number, Waiter: f.waiter, Command: f.body})
		case kindReadDone:
			c.readDone <- f.body
		default:
			return
		}
	}
}

// Propose implements origin.Session.
func (c *Client) Propose(number uint64, payload []byte) error {
	return c.link.send(frame{kind: kindBatch, number: number, body: payload})
}

// Read implements origin.Session. The term that it sends is sampled after the
// reads arrived, so the leader can count it in its check for them.
func (c *Client) Read(runs []byte) ([]byte, error) {
	if err := c.link.send(frame{kind: kindRead, number: c.term(), body: runs}); err != nil {
		return nil, err
	}
	select {
	case results := <-c.readDone:
		return results, nil
	case <-c.Done():
		return nil, net.ErrClosed
	}
}

// Done is closed when the link is.
func (c *Client) Done() <-chan struct{} { return c.link.ctx.Done() }

// HeardAt returns when the leader last gave a sign of life.
func (c *Client) HeardAt() time.Time { return *c.link.heardAt.Load() }

// Close closes the link.
func (c *Client) Close() { c.link.close() }
