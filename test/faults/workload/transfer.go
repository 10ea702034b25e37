package workload

import (
	"fmt"
	"slices"
	"strings"

	"holdfast/server/client"
	"holdfast/test/faults/history"
)

// transfer moves money between accounts: it reads two under WATCH, and writes
// both in a transaction. That also pushes "ID/AMOUNT" onto a list, the ledger,
// from which the checker replays every balance.
var transfer = Workload{
	Name:  "transfer",
	Work:  makeTransfer,
	Watch: func(s *Session) { s.Do(readAccounts(s.key(transferTurns))...) },
	Audit: func(key string) [][]string {
		return slices.Concat(wholeList(key), [][]string{readAccounts(key)}, wholeList(key))
	},
	Check: checkTransfers,
}

const (
	transferTurns  = 40
	accounts       = 3
	openingBalance = 100 // of an account that was never written
)

type balances [accounts]int64

func account(key string, n int) string { return fmt.Sprintf("%s:%d", key, n) }

func readAccounts(key string) []string {
	read := command("MGET")
	for n := range accounts {
		read = append(read, account(key, n))
	}
	return read
}

func balance(reply client.Value) int64 {
	if reply.IsNull() {
		return openingBalance
	}
	return number(reply)
}

func makeTransfer(s *Session) {
	key, pair := s.key(transferTurns), s.Perm(accounts)
	from, to := account(key, pair[0]), account(key, pair[1])
	reads := s.Pipeline(command("WATCH", from, to), command("GET", from), command("GET", to))
	// If all were answered the connection is still the one that watches.
	if slices.ContainsFunc(reads, func(op history.Op) bool { return !succeeded(op) }) {
		s.Close()
		return
	}
	has, gets := balance(reads[1].Reply), balance(reads[2].Reply)
	amount := min(has, 1+s.Int64N(openingBalance/2))
	op := s.Transact(
		command("SET", from, fmt.Sprint(has-amount)),
		command("SET", to, fmt.Sprint(gets+amount)),
		command("RPUSH", key, fmt.Sprintf("%s/%d", s.unique(), amount)),
	)
	if succeeded(op) && !op.Reply.IsNull() {
		s.run.turns.Add(1)
	}
}

func checkTransfers(ops []history.Op) *history.Violation {
	ledger, violation := checkLedger(ops)
	if violation != nil {
		return violation
	}
	var now balances
	for n := range now {
		now[n] = openingBalance
	}
	states := []balances{now}
	transfers := writesByValue(ops, "MULTI")
	for _, id := range ledger {
		op := transfers.byValue[id] // MULTI SET from balance SET to balance RPUSH ...
		_, amount, _ := strings.Cut(id, "/")
		from, to := parse(op.Args[2][len(keyOf(op))+1:]), parse(op.Args[5][len(keyOf(op))+1:])
		now[from] -= parse(amount)
		now[to] += parse(amount)
		if now[from] != parse(op.Args[3]) || now[to] != parse(op.Args[6]) {
			return history.Violated(fmt.Sprintf("a transfer ran though a watched account had changed: it should have left %v", now), op)
		}
		states = append(states, now)
	}
	for _, op := range ops {
		if op.Name() == "MGET" && succeeded(op) {
			if violation := checkBalances(op, states[ledgerBefore(op, ops):]); violation != nil {
				return violation
			}
		}
	}
	return nil
}

// checkLedger judges transactions that end in an RPUSH as if they were only
// that, and returns the final list. One that was aborted has failed.
func checkLedger(ops []history.Op) (ledger []string, _ *history.Violation) {
	var listOps []history.Op
	for _, op := range ops {
		switch op.Name() {
		case "MULTI":
			op.Args = op.Args[slices.Index(op.Args, "RPUSH"):]
			if replies := op.Reply.Items; len(replies) > 0 {
				op.Reply = replies[len(replies)-1]
			} else if succeeded(op) {
				op.Outcome = history.Failed
			}
		case "LRANGE":
			if len(op.Reply.Items) > len(ledger) {
				ledger = texts(op.Reply)
			}
		default:
			continue
		}
		listOps = append(listOps, op)
	}
	return ledger, checkAppends(listOps)
}

// ledgerBefore returns how many transfers are known to precede a read.
func ledgerBefore(read history.Op, ops []history.Op) (length int) {
	for _, op := range ops {
		precedes := op.Return < read.Call || op.Conn == read.Conn && op.Serial < read.Serial
		switch replies := op.Reply.Items; {
		case !precedes || len(replies) == 0:
		case op.Name() == "MULTI":
			length = max(length, int(replies[len(replies)-1].Int))
		case op.Name() == "LRANGE":
			length = max(length, len(replies))
		}
	}
	return length
}

func checkBalances(read history.Op, possible []balances) *history.Violation {
	var seen balances
	var total int64
	for n, reply := range read.Reply.Items {
		seen[n] = balance(reply)
		total += seen[n]
	}
	switch {
	case total != accounts*openingBalance:
		return history.Violated(fmt.Sprintf("a read saw a total of %d", total), read)
	case slices.Min(seen[:]) < 0:
		return history.Violated("a read saw a negative balance", read)
	case !slices.Contains(possible, seen):
		return history.Violated("a read saw balances that the accounts did not hold at the time", read)
	}
	return nil
}
