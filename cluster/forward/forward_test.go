package forward_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/forward"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

const silence, boot, term = time.Second, 3, 7

// An echo is a leader that answers each batch with itself, and with two outcomes.
type echo struct {
	context.Context
	to batch.Receiver
}

func (e echo) Propose(number uint64, payload []byte) error {
	e.to.Answered(number, payload)
	e.to.Decided(batch.Outcome{Number: 1, Waiter: 10, Reply: []byte("reply"), Receipt: []byte("receipt")})
	e.to.Decided(batch.Outcome{Number: 2, Waiter: 20, Command: []byte("command")})
	return nil
}

func (echo) ReadAt(originTerm uint64, runs []byte) ([]byte, error) {
	return fmt.Appendf(nil, "%s in term %d", runs, originTerm), nil
}

func attachEcho(ctx context.Context, from uint64, to batch.Receiver) (forward.Session, error) {
	if from < boot {
		return nil, fsm.ErrOldBoot
	}
	return echo{ctx, to}, nil
}

type recorder []string

func (r *recorder) Answered(number uint64, results []byte) {
	*r = append(*r, fmt.Sprintf("%d %s", number, results))
}

func (r *recorder) Decided(o batch.Outcome) {
	*r = append(*r, fmt.Sprintf("%d %d %s/%s/%s", o.Number, o.Waiter, o.Reply, o.Receipt, o.Command))
}

func connect(t *testing.T, serve func(net.Conn)) *forward.Client {
	near, far := net.Pipe()
	go serve(far)
	return forward.NewClient(t.Context(), near, silence, func() uint64 { return term })
}

func TestAnIdleLinkStillCarriesBatchesAndReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := connect(t, func(conn net.Conn) { forward.Serve(t.Context(), conn, silence, attachEcho) })
		var got recorder
		attached := client.Attach(boot, &got)
		time.Sleep(10 * silence)
		proposed := client.Propose(5, []byte("batch"))
		results, err := client.Read([]byte("runs"))
		if err := errors.Join(attached, proposed, err); err != nil || string(results) != "runs in term 7" {
			t.Errorf("the read gives %q, %v", results, err)
		}
		synctest.Wait()
		if want := []string{"5 batch", "1 10 reply/receipt/", "2 20 //command"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAnOldBootIsToldSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := connect(t, func(conn net.Conn) { forward.Serve(t.Context(), conn, silence, attachEcho) })
		if err := client.Attach(boot-1, new(recorder)); !errors.Is(err, fsm.ErrOldBoot) {
			t.Errorf("got %v", err)
		}
	})
}

func TestASilentLeaderIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		client := connect(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
		if err := client.Attach(boot, new(recorder)); err == nil || time.Since(began) != silence {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
	})
}
