package coordination

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdfast/cmd/holdfast/job"
	"holdfast/test/harness"
	"holdfast/test/harness/locktest"
	"holdfast/test/harness/nodetest"
)

const (
	exitUsage  = 2
	exitFailed = 69
	exitBusy   = 75
	exitLost   = 76

	// shortLease is for the tests that wait for a lease to be renewed or to end. The tool's
	// least margin is a tenth of it, so that they outlast the same stalls as the nodes.
	shortLease = 10 * harness.ElectionTimeout

	// holdUntilTold ends at a line on its input.
	holdUntilTold = `echo "token $HOLDFAST_TOKEN."; read -r _`
)

// A tool is a running "holdfast lock job". Its Wait returns only once every
// process that shares its output has ended, the command's children too.
type tool struct {
	*harness.Process
	t *testing.T
}

func startTool(t *testing.T, addrs, script string, flags ...string) tool {
	t.Helper()
	args := slices.Concat([]string{"lock", "job", "--addr", addrs}, flags, []string{"--", "sh", "-c", script})
	return tool{harness.Spawn(t, "holdfast lock", harness.Command(t, args...)), t}
}

// printed waits for the output "label N.", and returns N.
func (l tool) printed(label string) int64 {
	l.t.Helper()
	n, _ := strconv.ParseInt(l.AwaitOutput(label + ` (\d+)\.`)[1], 10, 64)
	return n
}

func (l tool) expectExit(status int, mention string) {
	l.t.Helper()
	if got := l.Wait(); got != status || !strings.Contains(l.Output(), mention) {
		l.t.Fatalf("exit status %d, want %d and %q in the output:\n%s", got, status, mention, l.Output())
	}
}

// finish ends holdUntilTold.
func (l tool) finish() {
	l.t.Helper()
	_, _ = fmt.Fprintln(l.Stdin)
	if l.expectExit(0, ""); strings.Contains(l.Output(), "holdfast:") {
		l.t.Fatalf("it complained:\n%s", l.Output())
	}
}

func lone(t *testing.T, flags ...string) *harness.Node { return harness.Start(t, 1, flags...).Nodes[0] }

func TestToolHoldsTheLockWhileTheCommandRuns(t *testing.T) {
	t.Parallel()
	node := lone(t)
	first := startTool(t, node.Addr, holdUntilTold, "--ttl", "1h")
	firstToken := first.printed("token")
	if token, left := locktest.Holder(t, node); token != firstToken || left < time.Hour-harness.Patience {
		t.Fatalf("token %d holds for %s, and the command printed %s", token, left, first.Output())
	}
	startTool(t, node.Addr, "exit 0", "--no-wait").expectExit(exitBusy, "held by another")
	startTool(t, node.Addr, "exit 0", "--wait", "0").expectExit(exitBusy, "held by another")
	startTool(t, node.Addr, "exit 0", "--permits", "2").expectExit(exitFailed, "ERR")
	began := time.Now()
	startTool(t, node.Addr, "exit 0", "--wait", "400ms").expectExit(exitBusy, "held by another")
	expectNotEarly(t, began, 400*time.Millisecond)

	second := startTool(t, node.Addr, holdUntilTold, "--ttl", "1h")
	locktest.AwaitWaiters(t, node, 1)
	first.finish()
	if second.printed("token") <= firstToken {
		t.Fatalf("%s came after %s", second.Output(), first.Output())
	}
	second.finish()
	nodetest.Expect(t, node, "(nil)", "LOCK.INFO", "job")
}

func TestToolSharesPermits(t *testing.T) {
	t.Parallel()
	node := lone(t)
	for range 2 {
		startTool(t, node.Addr, holdUntilTold, "--permits", "2", "--no-wait").printed("token")
	}
	startTool(t, node.Addr, "exit 0", "--permits", "2", "--no-wait").expectExit(exitBusy, "held by another")
}

func TestToolExitsAsAShellWould(t *testing.T) {
	t.Parallel()
	node := lone(t)
	run := func(status int, mention string, command ...string) {
		t.Helper()
		args := append([]string{"lock", "job", "--ttl", "1h", "--addr", node.Addr, "--"}, command...)
		tool{harness.Spawn(t, "holdfast lock", harness.Command(t, args...)), t}.expectExit(status, mention)
	}
	file := func(content string, mode os.FileMode) string {
		syscall.ForkLock.RLock() // a child forked meanwhile would keep it open for writing
		defer syscall.ForkLock.RUnlock()
		path := filepath.Join(t.TempDir(), "command")
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			t.Fatal(err)
		}
		return path
	}
	run(0, "[][a,b][--help][--][caf\xe9]", "printf", "[%s]", "", "a,b", "--help", "--", "caf\xe9")
	run(42, "", "sh", "-c", "exit 42")
	run(128+int(syscall.SIGKILL), "", "sh", "-c", "kill -KILL $$")
	run(7, "", file("exit $1", 0o700), "7")
	run(127, "no such file", file("#!/no/such/interpreter\n", 0o700))

	// These do not wait for the lock.
	locktest.Acquire(t, node, locktest.Hour)
	run(127, "not found", "no-such-command")
	run(127, "no such file", "./no-such-command")
	run(126, "permission denied", file("#!/bin/sh\n", 0o600))
	run(126, "is a directory", t.TempDir())
}

func TestCommandInheritsTheToolsFiles(t *testing.T) {
	t.Parallel()
	cmd := harness.Command(t, "lock", "job", "--addr", lone(t).Addr, "--", "sh", "-c", "cat <&3")
	input, output, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	_, _ = output.WriteString("the third file")
	_ = output.Close()
	cmd.ExtraFiles = []*os.File{input}
	tool{harness.Spawn(t, "holdfast lock", cmd), t}.expectExit(0, "the third file")
}

func TestCommandDoesNotBeginIfTheToolDiesBeforeItIsWatched(t *testing.T) {
	t.Parallel()
	gate := tool{harness.Spawn(t, "the gate", harness.Command(t, job.GateCommand, "0", "/bin/sh", "sh", "-c", "exit 0")), t}
	_ = gate.Stdin.Close()
	gate.expectExit(126, "before the command began")
}

func TestToolRefusesBadFlags(t *testing.T) {
	t.Parallel()
	nobody := harness.Loopback(harness.Ports(t))
	for mention, args := range map[string][]string{
		"--ttl":     {"job", "--ttl", "0s", "--", "true"},
		"--wait":    {"job", "--wait=-1s", "--", "true"},
		"--no-wait": {"job", "--wait", "1s", "--no-wait", "--", "true"},
		"--permits": {"job", "--permits", "0", "--", "true"},
		"--timeout": {"job", "--timeout", "0s", "--", "true"},
		"empty":     {"", "--", "true"},
		"before --": {"--", "sudo", "true"},
		"command":   {"job", "--"},
	} {
		output, status := harness.Run(t, append([]string{"lock", "--addr", nobody}, args...)...)
		if status != exitUsage || !strings.Contains(output, mention) {
			t.Errorf("%q: exit status %d, want %d and %q in %q", args, status, exitUsage, mention, output)
		}
	}
	startTool(t, nobody, "exit 0", "--timeout", "200ms").expectExit(exitFailed, nobody)
}

func TestToolTakesThePasswordFromTheEnvironment(t *testing.T) {
	t.Parallel()
	node := lone(t, "--password", "sesame")
	startTool(t, node.Addr, "exit 0").expectExit(exitFailed, "needs a password")
	startTool(t, node.Addr, "exit 0", "--password", "barley").expectExit(exitFailed, "refused the password")

	// The inner tool inherits the address and the password, but not the token.
	cmd := harness.Command(t, "lock", "outer", "--", harness.Binary(t), "lock", "job", "--", "sh", "-c", holdUntilTold)
	cmd.Env = append(cmd.Env, "HOLDFAST_PASSWORD=sesame", "HOLDFAST_ADDR="+node.Addr)
	nested := tool{harness.Spawn(t, "holdfast lock", cmd), t}
	token := nested.printed("token")
	nodetest.Expect(t, node, "OK", "LOCK.GUARD", "job", fmt.Sprint(token), "SET", "result", "done")
	nested.finish()
}

func TestToolPassesOnSignals(t *testing.T) {
	t.Parallel()
	node := lone(t)
	for name, signal := range map[string]syscall.Signal{
		"INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "TERM": syscall.SIGTERM, "USR1": syscall.SIGUSR1, "USR2": syscall.SIGUSR2,
	} {
		l := startTool(t, node.Addr, "trap 'exit 7' "+name+"; "+holdUntilTold, "--ttl", "1h")
		l.printed("token")
		l.Signal(signal)
		l.expectExit(7, "")
		nodetest.Expect(t, node, "(nil)", "LOCK.INFO", "job")
	}
}

func TestToolLeavesTheLineAtASignal(t *testing.T) {
	t.Parallel()
	node := lone(t)
	token := locktest.Acquire(t, node, locktest.Hour)
	l := startTool(t, node.Addr, "exit 0", "--ttl", "1h")
	locktest.AwaitWaiters(t, node, 1)
	next := locktest.LineUp(t, node)
	l.Signal(syscall.SIGINT)
	l.expectExit(128+int(syscall.SIGINT), "")
	locktest.ExpectServedInOrder(t, node, token, next)

	// A grant that crosses the signal is given back.
	for range 10 {
		token = locktest.Acquire(t, node, locktest.Hour)
		l = startTool(t, node.Addr, holdUntilTold, "--ttl", "1h")
		locktest.AwaitWaiters(t, node, 1)
		releasing := nodetest.Send(t, node, "LOCK.RELEASE", "job", fmt.Sprint(token))
		l.Signal(syscall.SIGTERM)
		l.expectExit(128+int(syscall.SIGTERM), "")
		nodetest.MustReceive(t, releasing)
		nodetest.Expect(t, node, "(nil)", "LOCK.INFO", "job")
	}
}

func TestToolEndsLeftoverChildrenBeforeItReleases(t *testing.T) {
	t.Parallel()
	node := lone(t)
	l := startTool(t, node.Addr, `trap '' TERM; sleep 600 & echo "child $!."; read -r _`, "--ttl", shortLease.String())
	child := l.printed("child")
	next := locktest.LineUp(t, node)
	_, _ = fmt.Fprintln(l.Stdin)
	locktest.Granted(t, next, 0)
	expectGone(t, child)
	l.expectExit(0, "")
}

func expectGone(t *testing.T, pid int64) {
	t.Helper()
	if syscall.Kill(int(pid), 0) == nil {
		t.Fatalf("process %d still exists", pid)
	}
}

func expectNotEarly(t *testing.T, since time.Time, least time.Duration) {
	t.Helper()
	if took := time.Since(since); took < least {
		t.Fatalf("it took %s, want at least %s", took, least)
	}
}
