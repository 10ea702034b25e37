package coordination

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdfast/test/harness"
	"holdfast/test/harness/locktest"
	"holdfast/test/harness/nodetest"
)

// stubborn outlives SIGTERM, and so does its child.
const stubborn = `trap '' TERM; sleep 600 & trap 'echo terminated' TERM; echo "token $HOLDFAST_TOKEN. child $!."; while :; do wait; done`

func addrs(nodes ...*harness.Node) string {
	var list []string
	for _, node := range nodes {
		list = append(list, node.Addr)
	}
	return strings.Join(list, ",")
}

// awaitRenewal waits until the time left of a token's lease goes up.
func awaitRenewal(t *testing.T, node *harness.Node, token int64) {
	t.Helper()
	_, before := locktest.Holder(t, node)
	harness.Eventually(t, "a renewal", func() error {
		got, left := locktest.Holder(t, node)
		if got != token {
			t.Fatalf("token %d holds, want %d", got, token)
		}
		if left <= before {
			before = left
			return fmt.Errorf("%s is left", left)
		}
		return nil
	})
}

func TestToolRenewsThroughAnotherNode(t *testing.T) {
	t.Parallel()
	for name, strike := range map[string]func(*harness.Node){"leader killed": (*harness.Node).Kill, "leader frozen": (*harness.Node).Pause} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, 3)
			leader := c.Leader()
			followers := c.Except(leader)
			// It would wait an hour for the first node, were that all it asked.
			l := startTool(t, addrs(leader, followers[0], followers[1]), holdUntilTold, "--ttl", shortLease.String(), "--timeout", "1h")
			token := l.printed("token")
			strike(leader)
			awaitRenewal(t, c.Leader(), token)
			l.finish()
			nodetest.Expect(t, followers[0], "(nil)", "LOCK.INFO", "job")
		})
	}
}

func TestToolWaitsOnThroughAnotherNode(t *testing.T) {
	t.Parallel()
	for name, strike := range map[string]func(*harness.Node){"killed": (*harness.Node).Kill, "frozen": (*harness.Node).Pause} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, 3)
			leader := c.Leader()
			victim := c.Except(leader)[0]
			token := locktest.Acquire(t, leader, locktest.Hour)
			l := startTool(t, addrs(victim, leader), holdUntilTold, "--ttl", "1h", "--timeout", "1h")
			locktest.AwaitWaiters(t, leader, 1)
			strike(victim)
			locktest.Release(t, leader, token)
			token = l.printed("token")

			// Whatever the node still had to say about that waiter changes nothing.
			if victim.Running() {
				victim.Resume()
				victim.AwaitServing()
				nodetest.Expect(t, victim, "OK", "LOCK.GUARD", "job", fmt.Sprint(token), "SET", "result", "done")
			}
			l.finish()
			locktest.AwaitFree(t, leader)
		})
	}
}

func TestToolKeepsItsPlaceWhenItsConnectionIsCutOff(t *testing.T) {
	t.Parallel()
	node := lone(t)
	network, detour := newRelay(t, node), newRelay(t, node)
	detour.cut.Store(true)
	token := locktest.Acquire(t, node, locktest.Hour)
	l := startTool(t, network.addr+","+detour.addr, holdUntilTold, "--ttl", "1h")
	locktest.AwaitWaiters(t, node, 1)
	next := locktest.LineUp(t, node)

	network.cut.Store(true)
	detour.cut.Store(false)
	harness.Eventually(t, "the tool to ask again", func() error {
		if !detour.carried("LOCK.ACQUIRE") {
			return fmt.Errorf("it printed %q", l.Output())
		}
		return nil
	})
	locktest.Release(t, node, token)
	token = l.printed("token")
	network.hangUpOnNode()
	l.finish()
	locktest.Granted(t, next, token)
}

func TestToolRepeatsARequestWhoseReplyWasLost(t *testing.T) {
	t.Parallel()
	node := lone(t)
	for _, command := range []string{"LOCK.ACQUIRE", "LOCK.RENEW", "LOCK.RELEASE"} {
		network := newRelay(t, node)
		network.dropReplyTo(command)
		startTool(t, network.addr, "exit 0", "--ttl", "1h", "--no-wait").expectExit(0, "")
		network.awaitDrop()
		nodetest.Expect(t, node, "(nil)", "LOCK.INFO", "job")
	}
}

func TestToolDoesNotUseAGrantThatLapsedUnseen(t *testing.T) {
	t.Parallel()
	node := lone(t)
	token := locktest.Acquire(t, node, locktest.Hour)
	l := startTool(t, node.Addr, holdUntilTold, "--ttl", "1h")
	locktest.AwaitWaiters(t, node, 1)
	l.Freeze()
	locktest.Release(t, node, token)
	unseen, _ := locktest.Holder(t, node)
	locktest.Release(t, node, unseen) // as its expiry would
	token = locktest.Acquire(t, node, locktest.Hour)

	l.Signal(syscall.SIGCONT)
	locktest.AwaitWaiters(t, node, 1)
	locktest.Release(t, node, token)
	if got := l.printed("token"); got <= token {
		t.Fatalf("the command ran with token %d, want one above %d", got, token)
	}
	l.finish()
}

func TestToolEndsTheCommandBeforeTheLeaseWhenCutOff(t *testing.T) {
	t.Parallel()
	node := lone(t)
	network := newRelay(t, node)
	began := time.Now()
	l := startTool(t, network.addr, stubborn, "--ttl", shortLease.String())
	child := l.printed("child")
	network.cut.Store(true)
	next := locktest.LineUp(t, node)

	l.AwaitOutput("terminated")
	expectNotEarly(t, began, shortLease/4*3)
	locktest.Granted(t, next, l.printed("token"))
	expectGone(t, child)
	l.expectExit(exitLost, "lost the lock")
}

func TestToolNoticesThatItsTokenWasReleased(t *testing.T) {
	t.Parallel()
	node := lone(t)
	l := startTool(t, node.Addr, stubborn, "--ttl", shortLease.String())
	locktest.Release(t, node, l.printed("token"))
	l.expectExit(exitLost, "no longer counts this token")

	// Also if the command ends before the next renewal.
	l = startTool(t, node.Addr, holdUntilTold, "--ttl", "1h")
	locktest.Release(t, node, l.printed("token"))
	_, _ = fmt.Fprintln(l.Stdin)
	l.expectExit(exitLost, "no longer counts this token")
}

func TestCommandDoesNotOutliveAStoppedTool(t *testing.T) {
	t.Parallel()
	node := lone(t)
	// The pipe's reader tells of the command's death, from outside its group.
	pipe, ended := newPipe(t)
	l := startTool(t, node.Addr, "exec 3>"+pipe+"; "+stubborn, "--ttl", shortLease.String())
	token := l.printed("token")
	l.Freeze()
	select {
	case <-ended:
	case <-time.After(harness.Patience):
		t.Fatal("the command still runs")
	}
	locktest.AwaitFree(t, node)
	next := locktest.Acquire(t, node, locktest.Hour)

	l.Signal(syscall.SIGCONT)
	l.expectExit(exitLost, "lost the lock")
	locktest.ExpectFenced(t, node, token, "SET", "result", "stale")
	locktest.Release(t, node, next)
}

// newPipe returns a named pipe, and a channel that is closed once its writers have gone.
func newPipe(t *testing.T) (path string, ended <-chan struct{}) {
	path = filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		if _, err := os.ReadFile(path); err == nil {
			close(done)
		}
	}()
	return path, done
}

func TestCommandDoesNotOutliveAKilledTool(t *testing.T) {
	t.Parallel()
	l := startTool(t, lone(t).Addr, stubborn, "--ttl", "1h")
	l.printed("token")
	l.Signal(syscall.SIGKILL)
	l.expectExit(-1, "")
}
