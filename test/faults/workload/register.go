package workload

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/anishathalye/porcupine"

	"holdfast/test/faults/history"
)

// register reads, writes and compares-and-sets a value, which may expire. Every
// write returns the value that it found, so the search has little to guess.
var register = Workload{
	Name: "register",
	Work: func(s *Session) {
		key := s.key(registerTurns)
		for _, op := range s.burst(func() []string {
			if s.IntN(4) == 0 {
				return command("GET", key)
			}
			write := command("SET", key, s.unique(), "GET")
			if s.seen != "" && s.IntN(2) == 0 {
				write = append(write, "IFEQ", s.seen)
			}
			if s.seen = write[2]; s.IntN(6) == 0 {
				write = append(write, "PX", strconv.Itoa(1+s.IntN(30)))
			}
			return write
		}) {
			if op.Name() == "GET" && succeeded(op) {
				s.seen = op.Reply.Text
			}
		}
	},
	Watch: func(s *Session) { s.Do("GET", s.key(registerTurns)) },
	Audit: get,
	Check: checkRegister,
}

const (
	registerTurns = 40
	// searchLimit is far more than a search needs. To reach it is a failure.
	searchLimit = time.Minute
)

// A cell is a register's state. The empty value is nil.
type cell struct {
	value     string
	sureUntil time.Duration // it cannot expire before
}

// registerModel lets a value vanish once its TTL has run since its write was
// sent, by the clients' clock. So nothing expires early, and nothing comes back.
var registerModel = porcupine.Model{
	Init: func() any { return cell{} },
	Step: func(state, input, _ any) (bool, any) {
		now, op := state.(cell), input.(*history.Op)
		if succeeded(*op) && op.Reply.Text != now.value {
			if !op.Reply.IsNull() || op.Return < now.sureUntil {
				return false, now
			}
			now = cell{}
		}
		if expected := op.Option("IFEQ"); op.Name() == "GET" || expected != "" && expected != now.value {
			return true, now
		}
		if ttlMs := op.Option("PX"); ttlMs != "" {
			return true, cell{op.Args[2], op.Call + time.Duration(parse(ttlMs))*time.Millisecond}
		}
		return true, cell{op.Args[2], math.MaxInt64}
	},
	DescribeOperation: func(input, _ any) string { return input.(*history.Op).Summary() },
	DescribeState:     func(state any) string { return fmt.Sprintf("%q", state.(cell).value) },
}

func checkRegister(ops []history.Op) *history.Violation {
	operations := searchable(ops)
	switch result := porcupine.CheckOperationsTimeout(registerModel, operations, searchLimit); result {
	case porcupine.Ok:
		return nil
	case porcupine.Illegal:
		_, search := porcupine.CheckOperationsVerbose(registerModel, operations, searchLimit)
		return &history.Violation{Reason: "the history is not linearizable", Ops: firstUnplaced(operations, search), Model: &registerModel, Search: search}
	default:
		return history.Violated(fmt.Sprintf("Porcupine reached no verdict on %d commands in %s", len(operations), searchLimit))
	}
}

// searchable turns a history into Porcupine's. A write of unknown outcome never
// returns, so it may also come after everything, which is as good as never. Each
// doubles the search, so those are left out that cannot explain anything: nobody
// saw their values, nor those that replaced them, and they have no TTL.
func searchable(ops []history.Op) (operations []porcupine.Operation) {
	matters := map[string]bool{}
	for _, op := range ops {
		if succeeded(op) {
			matters[op.Reply.Text] = true
		} else if op.Outcome == history.Unknown && op.Option("PX") != "" {
			matters[op.Args[2]] = true
		}
	}
	for i := len(ops) - 1; i >= 0; i-- { // a client expects only what it wrote before, or read
		if op := ops[i]; op.Outcome == history.Unknown && op.Name() == "SET" && matters[op.Args[2]] {
			matters[op.Option("IFEQ")] = true
		}
	}
	for i, op := range ops {
		operation := porcupine.Operation{ClientId: op.Client, Input: &ops[i], Call: int64(op.Call), Return: int64(op.Return)}
		if op.Outcome == history.Unknown && op.Name() == "SET" && matters[op.Args[2]] {
			operation.Return = math.MaxInt64 / 2
		} else if !succeeded(op) || implied(ops, i) {
			continue
		}
		operations = append(operations, operation)
	}
	return operations
}

// implied reports whether a command changed nothing, and lasted throughout another
// that changed nothing and saw the same value. It can take effect right after
// that one, so the search need not try it anywhere else.
func implied(ops []history.Op, i int) bool {
	onlyLooked := func(op history.Op) bool {
		expected := op.Option("IFEQ")
		return succeeded(op) && (op.Name() == "GET" || expected != "" && expected != op.Reply.Text)
	}
	outer := ops[i]
	if !onlyLooked(outer) {
		return false
	}
	for j, inner := range ops {
		within := outer.Call <= inner.Call && inner.Return <= outer.Return
		same := outer.Call == inner.Call && inner.Return == outer.Return
		if within && (!same || j < i) && inner.Reply.Text == outer.Reply.Text && onlyLooked(inner) {
			return true
		}
	}
	return false
}

// firstUnplaced returns where the longest linearization ends: its last command,
// and the first to return of those that it lacks.
func firstUnplaced(operations []porcupine.Operation, search porcupine.LinearizationInfo) (ops []history.Op) {
	var longest []int
	for _, partial := range search.PartialLinearizations()[0] {
		if len(partial) > len(longest) {
			longest = partial
		}
	}
	if len(longest) > 0 {
		ops = append(ops, *operations[longest[len(longest)-1]].Input.(*history.Op))
	}
	for i, operation := range operations {
		if op := *operation.Input.(*history.Op); succeeded(op) && !slices.Contains(longest, i) {
			return append(ops, op)
		}
	}
	return ops
}
