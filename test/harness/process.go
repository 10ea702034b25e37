package harness

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const logLinesShown = 80

var crashReport = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: )`)

// Command prepares holdfast with these arguments, in an empty working folder
// and deaf to the caller's HOLDFAST_ variables.
func Command(t T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Binary(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HOLDFAST_") })
	cmd.Env = slices.Concat(cmd.Env, timingEnv(), []string{"GORACE=atexit_sleep_ms=0"})
	return cmd
}

// Run runs holdfast to its end, and returns its output and exit status.
func Run(t T, args ...string) (output string, status int) {
	t.Helper()
	process := Spawn(t, "holdfast "+strings.Join(args, " "), Command(t, args...))
	status = process.Wait()
	return process.Output(), status
}

// A Process is a running or finished program whose output is kept.
type Process struct {
	Stdin io.WriteCloser // closes when this process ends

	t      T
	name   string
	cmd    *exec.Cmd
	output lockedBuffer
	exited chan struct{}
}

// Spawn starts cmd. It is killed when the test ends.
func Spawn(t T, name string, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, name: name, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	// A paused process cannot see its input end. But if it is in a group of its
	// own, the system sends it SIGHUP when its parent dies.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if p.Stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatalf("starting %s: %v", name, err)
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
	}()
	t.Cleanup(p.finish)
	return p
}

func (p *Process) finish() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
	output := p.Output()
	if at := crashReport.FindStringIndex(output); at != nil {
		p.t.Errorf("%s crashed or raced:\n%s", p.name, output[at[0]:])
	}
	if p.t.Failed() {
		lines := strings.Split(output, "\n")
		p.t.Logf("last output of %s (pid %d):\n%s", p.name, p.Pid(), strings.Join(lines[max(0, len(lines)-logLinesShown):], "\n"))
	}
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Freeze sends SIGSTOP, and returns once the process has stopped.
func (p *Process) Freeze() {
	p.t.Helper()
	p.Signal(syscall.SIGSTOP)
	// The signal is delivered later, and the parent hears when all threads have stopped.
	if _, err := syscall.Wait4(p.Pid(), nil, syscall.WUNTRACED, nil); err != nil {
		p.t.Fatalf("freezing %s: %v", p.name, err)
	}
}

// Running says whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the process to end. It returns the exit status, or -1 if a
// signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s still runs after %s", p.name, Patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Output returns standard output and standard error so far.
func (p *Process) Output() string { return p.output.String() }

// AwaitOutput waits until a regular expression matches the output, and returns
// the match and its groups.
func (p *Process) AwaitOutput(pattern string) (match []string) {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	p.await(fmt.Sprintf("to print %q", pattern), func() error {
		if match = expression.FindStringSubmatch(p.Output()); match == nil {
			return fmt.Errorf("no match in %d bytes", len(p.Output()))
		}
		return nil
	})
	return match
}

// await is Eventually, but gives up as soon as the process has ended.
func (p *Process) await(what string, check func() error) {
	p.t.Helper()
	Eventually(p.t, p.name+" "+what, func() error {
		p.t.Helper()
		wasRunning := p.Running()
		err := check()
		if err != nil && !wasRunning {
			p.t.Fatalf("%s ended (%s) when it was %s: %v", p.name, p.cmd.ProcessState, what, err)
		}
		return err
	})
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
