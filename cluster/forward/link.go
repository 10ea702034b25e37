// Package forward carries a follower's batches to the leader, and their results
// back, over one peer link. Results come from the leader, not from the
// follower's own replica, which learns of a commit only with the next append.
package forward

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/cluster/beat"
)

// A kind says what a frame's two numbers and body hold.
type kind byte

const (
	kindKeepAlive kind = iota

	// From the follower.
	kindAttach // its boot
	kindBatch  // the batch's number; the batch
	kindRead   // its term; the runs

	// From the leader.
	kindAttached
	kindOldBoot
	kindAnswered // the batch's number; its results
	kindDecided  // the outcome's number, its waiter; its reply
	kindUnserved // the outcome's number, its waiter; its command, if any
	kindReadDone // the results
	kindReceipt  // the receipt of the next kindDecided
)

type frame struct {
	kind   kind
	number uint64
	waiter uint64
	body   []byte
}

const (
	frameHeadBytes = 1 + 3*8
	bufferBytes    = 64 << 10
)

// A link sends and receives frames. Both ends keep it busy, so one that goes
// silent is closed.
type link struct {
	conn    net.Conn
	in      *bufio.Reader
	silence time.Duration
	heardAt atomic.Pointer[time.Time]

	ctx   context.Context // ends when the link is closed
	close context.CancelFunc

	sending sync.Mutex
	out     *bufio.Writer
}

func newLink(ctx context.Context, conn net.Conn, silence time.Duration) *link {
	l := &link{conn: conn, silence: silence, out: bufio.NewWriterSize(conn, bufferBytes)}
	l.in = bufio.NewReaderSize(l, bufferBytes)
	l.heardAt.Store(new(time.Now()))
	l.ctx, l.close = context.WithCancel(ctx)
	context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	go l.keepAlive()
	return l
}

// Read times each read of the connection, so that a large frame may take as
// long as it keeps arriving.
func (l *link) Read(p []byte) (int, error) {
	now := time.Now()
	l.heardAt.Store(&now)
	if err := l.conn.SetReadDeadline(now.Add(l.silence)); err != nil {
		return 0, err
	}
	return l.conn.Read(p)
}

func (l *link) keepAlive() {
	for {
		select {
		case <-time.After(beat.Until(l.silence / 4)):
			_ = l.send(frame{kind: kindKeepAlive}) // a failure closes the link
		case <-l.ctx.Done():
			return
		}
	}
}

func (l *link) send(frames ...frame) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	for _, f := range frames {
		head := append(l.out.AvailableBuffer(), byte(f.kind))
		for _, word := range [...]uint64{f.number, f.waiter, uint64(len(f.body))} {
			head = binary.LittleEndian.AppendUint64(head, word)
		}
		_, _ = l.out.Write(head) // Flush repeats the error
		_, _ = l.out.Write(f.body)
	}
	err := l.out.Flush()
	if err != nil {
		l.close()
	}
	return err
}

// receive returns the next frame that is not a keep-alive.
func (l *link) receive() (frame, error) {
	for {
		head, err := l.in.Peek(frameHeadBytes)
		if err != nil {
			return frame{}, err
		}
		f := frame{
			kind:   kind(head[0]),
			number: binary.LittleEndian.Uint64(head[1:]),
			waiter: binary.LittleEndian.Uint64(head[9:]),
			body:   make([]byte, binary.LittleEndian.Uint64(head[17:])),
		}
		_, _ = l.in.Discard(frameHeadBytes) // they were just peeked at
		if _, err := io.ReadFull(l.in, f.body); err != nil || f.kind != kindKeepAlive {
			return f, err
		}
	}
}
