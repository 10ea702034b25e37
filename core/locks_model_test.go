package core

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A contender is a request for a lock: first in line, then as its holder.
type contender struct {
	serial         uint64
	lock, attempt  string
	permits, ttlMs int64
	giveUpMs       int64 // 0: never
	token, untilMs int64
	claimed        bool
}

// naiveLocks does by scanning two lists what the rules say of locks.
type naiveLocks struct {
	nowMs, lastToken int64
	holders, line    []*contender
	outcomes         []string
}

func ofLock(all []*contender, lock string) []*contender {
	return slices.DeleteFunc(slices.Clone(all), func(c *contender) bool { return c.lock != lock })
}

func (n *naiveLocks) holder(lock string, token int64) *contender {
	if i := slices.IndexFunc(n.holders, func(c *contender) bool { return c.lock == lock && c.token == token }); i >= 0 {
		return n.holders[i]
	}
	return nil
}

func (n *naiveLocks) grant(c *contender) int64 {
	n.lastToken++
	c.token, c.untilMs = n.lastToken, n.nowMs+c.ttlMs
	n.holders = append(n.holders, c)
	return c.token
}

func (n *naiveLocks) answer(c *contender, reply string) {
	n.withdraw(c.serial)
	n.outcomes = append(n.outcomes, fmt.Sprintf("%d:%s", c.serial, reply))
}

func (n *naiveLocks) withdraw(serial uint64) {
	n.line = slices.DeleteFunc(n.line, func(c *contender) bool { return c.serial == serial })
}

func (n *naiveLocks) end(held *contender) {
	n.holders = slices.DeleteFunc(n.holders, func(c *contender) bool { return c == held })
	if line := ofLock(n.line, held.lock); len(line) > 0 {
		n.answer(line[0], fmt.Sprint(n.grant(line[0])))
	}
}

// acquire takes a waitMs below 0 for a request that will not wait.
func (n *naiveLocks) acquire(c *contender, waitMs, waitedMs int64) string {
	holders, line := ofLock(n.holders, c.lock), ofLock(n.line, c.lock)
	sameAttempt := func(other *contender) bool {
		return c.attempt != "" && other.attempt == c.attempt && other.lock == c.lock
	}
	if len(holders) > 0 && holders[0].permits != c.permits {
		return fmt.Sprintf("!ERR the lock is in use with PERMITS %d, not %d", holders[0].permits, c.permits)
	}
	if i := slices.IndexFunc(holders, sameAttempt); i >= 0 {
		holders[i].untilMs, holders[i].claimed = max(holders[i].untilMs, n.nowMs+c.ttlMs), true
		return fmt.Sprint(holders[i].token)
	}
	if len(line) == 0 && int64(len(holders)) < c.permits {
		return fmt.Sprint(n.grant(c))
	}
	place := slices.IndexFunc(n.line, sameAttempt)
	switch {
	case place < 0:
		place = len(n.line)
	case waitedMs > 0:
		return "nil"
	default:
		n.answer(n.line[place], "nil")
	}
	if waitMs != 0 {
		if waitMs <= waitedMs {
			return "nil"
		}
		c.giveUpMs = n.nowMs + waitMs - waitedMs
	}
	n.line = slices.Insert(n.line, place, c)
	return "waits"
}

// pass goes through every millisecond, but starts new leases at the last.
func (n *naiveLocks) pass(ms int64) {
	from := n.nowMs
	n.nowMs += ms
	for at := from; at <= n.nowMs; at++ {
		for _, c := range slices.Clone(n.line) {
			if c.giveUpMs == at {
				n.answer(c, "nil")
			}
		}
		for _, c := range slices.Clone(n.holders) {
			if c.untilMs == at && at < n.nowMs {
				n.end(c)
			}
		}
	}
}

func (n *naiveLocks) info(lock string) string {
	holders := ofLock(n.holders, lock)
	if len(holders) == 0 {
		return "nil"
	}
	var shown []string
	for _, c := range holders {
		shown = append(shown, fmt.Sprintf("[owner %d token %d ttl-ms %d]", c.serial, c.token, c.untilMs-n.nowMs))
	}
	return fmt.Sprintf("[permits %d holders %v waiters %d]", holders[0].permits, shown, len(ofLock(n.line, lock)))
}

// A lockTrial gives the same random steps to a State and to the model.
type lockTrial struct {
	*session
	model    naiveLocks
	chance   *rand.Rand
	receipts map[int64][]byte // by token
}

func (tr *lockTrial) acquire(lock string) (line, got, want string) {
	chance := tr.chance
	c := &contender{serial: tr.serial + 1, lock: lock, ttlMs: 1 + chance.Int64N(60), permits: int64(len(lock) + chance.IntN(12)/11)}
	line = fmt.Sprintf("LOCK.ACQUIRE %s %d OWNER %d PERMITS %d", lock, c.ttlMs, c.serial, c.permits)
	if chance.IntN(2) == 0 {
		c.attempt = strconv.Itoa(chance.IntN(4))
		line += " ATTEMPT " + c.attempt
	}
	waitMs, waitedMs := []int64{-1, 0, 1 + chance.Int64N(60)}[chance.IntN(3)], max(chance.Int64N(50)-40, 0)
	if waitMs >= 0 {
		line += fmt.Sprint(" WAIT ", waitMs)
	}
	return line, tr.rejoin(line, waitedMs), tr.model.acquire(c, waitMs, waitedMs)
}

func (tr *lockTrial) step(lock string) (line, got, want string) {
	model, token, ms := &tr.model, tr.model.lastToken-tr.chance.Int64N(5), 1+tr.chance.Int64N(20)
	held := model.holder(lock, token)
	if want = "0"; held != nil {
		want = "1"
	}
	switch tr.chance.IntN(10) {
	case 0:
		if line = fmt.Sprintf("LOCK.RENEW %s %d %d", lock, token, ms); held != nil {
			held.untilMs = max(held.untilMs, model.nowMs+ms)
		}
	case 1, 2:
		if line = fmt.Sprintf("LOCK.RELEASE %s %d", lock, token); held != nil {
			model.end(held)
		}
	case 3:
		serial := tr.serial - tr.chance.Uint64N(20)
		tr.Withdraw(WaiterID{Origin: "n1", Serial: serial})
		model.withdraw(serial)
		return "a withdrawal", "", ""
	case 4:
		tr.Revoke(Revocation{Receipt: tr.receipts[token]})
		if held = cmp.Or(model.holder("a", token), model.holder("bb", token)); held != nil && tr.receipts[token] != nil && !held.claimed {
			model.end(held)
		}
		return "a revocation", "", ""
	case 5:
		tr.pass(ms)
		model.pass(ms)
		return "time", "", ""
	default:
		return tr.acquire(lock)
	}
	return line, tr.do(line), want
}

func (tr *lockTrial) takeOutcomes() (got, want string) {
	var shown []string
	for _, o := range tr.TakeOutcomes() {
		shown = append(shown, fmt.Sprintf("%d:%s", o.Waiter.Serial, show(o.Reply)))
		if token, err := strconv.ParseInt(show(o.Reply), 10, 64); err == nil {
			tr.receipts[token] = o.Receipt
		}
		if (len(o.Receipt) == 0) != (show(o.Reply) == "nil") {
			tr.t.Fatalf("%s comes with the receipt %q", show(o.Reply), o.Receipt)
		}
	}
	want, tr.model.outcomes = strings.Join(tr.model.outcomes, " "), nil
	return strings.Join(shown, " "), want
}

func TestLocksAgreeWithANaiveModel(t *testing.T) {
	for seed := range uint64(60) {
		tr := &lockTrial{session: newSession(t), model: naiveLocks{nowMs: 1}, chance: rand.New(rand.NewPCG(seed, 0)), receipts: map[int64][]byte{}}
		for step := range 500 {
			lock := []string{"a", "bb"}[tr.chance.IntN(2)] // as many permits as letters, mostly
			line, got, want := tr.step(lock)
			gotOutcomes, wantOutcomes := tr.takeOutcomes()
			got = strings.Join([]string{got, gotOutcomes, tr.readAfter(0, "LOCK.INFO "+lock)}, "; ")
			if want = strings.Join([]string{want, wantOutcomes, tr.model.info(lock)}, "; "); got != want {
				t.Fatalf("seed %d, step %d, %s:\n got %s\nwant %s", seed, step, line, got, want)
			}
			if tr.chance.IntN(10) == 0 {
				tr.restore()
			}
		}
	}
}
