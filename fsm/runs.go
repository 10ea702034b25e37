package fsm

import (
	"bytes"
	"fmt"

	"holdfast/core"
	"holdfast/core/reply"
	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// No further command of a run, or of a batch, runs once its replies have passed
// these sizes, so that a few short requests for large values cannot fill the
// memory of every node. They decide what an entry does, and so belong to its format.
const (
	runReplyBytes   = 1 << 20
	batchReplyBytes = 16 << 20
	// batchSteps does the same for time: see reply.Writer.Steps.
	batchSteps = 1 << 25
)

// A runner takes the commands out of runs and gathers their results.
type runner struct {
	cmd   wire.Command
	out   reply.Writer
	pops  []byte // of the run under way
	scout scout
}

// step is what became of one command.
type step int

const (
	replied step = iota
	popped       // replied, with a receipt
	linedUp
	needsLog
)

// run passes the commands of one run to do, and appends the run's result.
func (r *runner) run(state *core.State, commands []byte, limitBytes int, do func(wire.Command, *reply.Writer) step) (last step, err error) {
	start := len(r.out.Buf)
	r.out.Buf = append(r.out.Buf, make([]byte, batch.ResultPrefixBytes)...)
	in, ran, replies := wire.NewReader(commands), 0, len(r.out.Buf)
	r.pops = r.pops[:0]
	for in.More() && len(r.out.Buf) < min(start+runReplyBytes, limitBytes) && r.out.Steps < batchSteps {
		if in.Command(&r.cmd); in.Err() != nil {
			return last, in.Err()
		}
		r.scout.keepAhead()
		before := len(r.out.Buf)
		if last = do(r.cmd, &r.out); last == popped {
			r.pops = batch.AppendPop(r.pops, ran, before-replies, len(r.out.Buf)-replies, state.PopReceipt())
		} else if last != replied {
			break
		}
		ran++
	}
	r.out.Buf = batch.FinishResult(r.out.Buf, start, ran, last == linedUp, r.pops)
	return last, nil
}

// take returns the results gathered. The runner keeps only small buffers, and
// no reference to the batch.
func (r *runner) take() []byte {
	const keptBytes, keptArgs = 256 << 10, 64
	if cap(r.cmd.Args) > keptArgs {
		r.cmd.Args = nil
	}
	clear(r.cmd.Args[:cap(r.cmd.Args)])
	r.out.Steps, r.scout = 0, scout{}
	results := r.out.Buf
	if cap(results) > keptBytes {
		r.out.Buf = nil
		return results
	}
	r.out.Buf = results[:0]
	return bytes.Clone(results)
}

func (m *Machine) applyBatch(row *member, number uint64, payload []byte) error {
	in := wire.NewReader(payload)
	header := batch.ReadHeader(&in)
	// All leave first, so that nothing that is revoked passes to another of them.
	gone := m.withdraw(row, header.Withdrawals)
	m.state.Revoke(row.revocations(header, gone)...)
	row.acknowledge(header.SeenOutcomes)

	m.runner.scout = scout{state: m.state, runs: in}
	ticket := core.Ticket{ID: core.WaiterID{Origin: row.id}, PopReceipts: header.PopReceipts}
	apply := func(cmd wire.Command, out *reply.Writer) step {
		before := m.state.Version()
		waits := m.state.Apply(cmd, ticket, out)
		if m.commands += max(1, int64(m.state.Version()-before)); waits {
			return linedUp
		}
		if len(m.state.PopReceipt()) > 0 {
			return popped
		}
		return replied
	}
	for i := 0; in.More(); i++ {
		if i == batch.MaxRuns {
			return fmt.Errorf("its batch has over %d runs", batch.MaxRuns)
		}
		run := batch.ReadRun(&in)
		ticket.ID.Serial, ticket.WaitedMs = batch.Waiter(number, i), run.WaitedMs
		if _, err := m.runner.run(m.state, run.Commands, m.replyLimit(), apply); err != nil {
			return err
		}
	}
	if err := in.Err(); err != nil {
		return err
	}
	row.lastBatch, row.results = number, m.runner.take()
	m.collectOutcomes()
	if to := m.receiver(row); to != nil {
		to.Answered(number, row.results)
	}
	return nil
}

// A Reader answers runs outside the log. The zero value is ready to use, by
// one goroutine at a time.
type Reader struct{ runner runner }

// Read answers read-only runs as of elapsedUs, or of the last entry's time if
// that is later.
//
// It reports false if an answer depends on a deadline that the log has not
// passed yet: were it given, the next leader could bring the key back. The
// caller then logs a tick, and reads again with an elapsedUs of zero.
func (r *Reader) Read(m *Machine, runs []byte, elapsedUs int64, seed uint64) (results []byte, ok bool, err error) {
	now := m.state.Now()
	now.ElapsedUs = max(now.ElapsedUs, elapsedUs)
	read := func(cmd wire.Command, out *reply.Writer) step {
		seed++
		if m.state.Read(cmd, now, seed, out) {
			return replied
		}
		return needsLog
	}
	in := wire.NewReader(runs)
	r.runner.scout = scout{state: m.state, runs: in}
	for in.More() {
		if last, err := r.runner.run(m.state, batch.ReadRun(&in).Commands, m.replyLimit(), read); err != nil || last == needsLog {
			r.runner.take()
			return nil, false, err
		}
	}
	return r.runner.take(), true, in.Err()
}
