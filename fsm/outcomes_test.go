package fsm_test

import (
	"testing"

	"holdfast/fsm"
	"holdfast/fsm/batch"
)

const waitForLock = "LOCK.ACQUIRE l 100 WAIT 0"

// contended has b hold a lock, for which two clients of a wait, and then one of b.
func contended(t *testing.T) *rig {
	r := newRig(t)
	r.send(b, 1, waitForLock)
	r.send(a, 1, waitForLock+" ATTEMPT first", waitForLock)
	r.send(b, 2, waitForLock)
	r.expect("b#1: 1", "a#1: waits | waits", "b#2: waits")
	return r
}

// granted is contended once the first client of a has been granted token 2.
func granted(t *testing.T) *rig {
	r := contended(t)
	r.send(b, 3, "LOCK.RELEASE l 1")
	r.expect("b#3: 1", "a!1: 2")
	return r
}

// gone withdraws runs of a's first batch, and acknowledges its outcomes up to seen.
func (r *rig) gone(number, seen uint64, runs ...int) {
	r.Helper()
	header := batch.Header{SeenOutcomes: seen}
	for _, run := range runs {
		header.Withdrawals = append(header.Withdrawals, batch.Withdrawal{Waiter: batch.Waiter(1, run), ClientGone: true})
	}
	r.applyParts(parts(a, number, header)...)
}

func TestAGrantToAClientThatIsGonePassesOnOnce(t *testing.T) {
	r := granted(t)
	r.gone(2, 0, 0, 0)
	r.expect("a#2: ", "a!2: 3")
	r.gone(3, 0, 0)
	r.expect("a#3: ")
}

func TestAGrantIsTakenBackBeforeItsOutcomeIsDropped(t *testing.T) {
	r := granted(t)
	r.gone(2, 1, 0)
	r.expect("a#2: ", "a!2: 3")
}

func TestAGrantDoesNotPassToAnotherClientThatIsGone(t *testing.T) {
	r := granted(t)
	r.gone(2, 1, 0, 1)
	r.expect("a#2: ", "b!1: 3")
}

func TestAGrantMadeByTheWithdrawalsOwnEntryIsTakenBack(t *testing.T) {
	r := contended(t)
	r.nowUs += 101_000
	r.gone(2, 0, 1, 0)
	r.expect("a#2: ", "a!1: 2", "b!1: 3")
}

func TestAGrantThatARetryHasClaimedStays(t *testing.T) {
	r := granted(t)
	r.send(b, 4, waitForLock+" ATTEMPT first")
	r.gone(2, 1, 0)
	r.send(b, 5, "LOCK.RENEW l 2 100")
	r.expect("b#4: 2", "a#2: ", "b#5: 1")
}

func TestAGrantStaysWithAClientThatStillListens(t *testing.T) {
	r := granted(t)
	header := batch.Header{Withdrawals: []batch.Withdrawal{{Waiter: batch.Waiter(1, 0)}}}
	r.applyParts(parts(a, 2, header, "LOCK.RENEW l 2 100")...)
	r.expect("a#2: 1")
}

func TestTakingBackALapsedGrantSparesTheNextHolder(t *testing.T) {
	r := granted(t)
	r.nowUs += 101_000
	r.gone(2, 1, 0)
	r.send(b, 4, "LOCK.RENEW l 3 100")
	r.expect("a#2: ", "a!2: 3", "b#4: 1")
}

func TestThoseBehindAnEvictedMemberMoveUp(t *testing.T) {
	r := contended(t)
	r.apply(fsm.Entry{Op: fsm.OpEvict, Member: "a"})
	r.send(b, 3, "LOCK.RELEASE l 1")
	r.expect("a!1: ", "a!2: ", "b#3: 1", "b!1: 2")
}
