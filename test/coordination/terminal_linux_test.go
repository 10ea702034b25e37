package coordination

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

// A terminal is the user's side of a pseudo-terminal.
type terminal struct {
	t      *testing.T
	master *os.File
	unread string
}

// onTerminal runs a shell script in the foreground of a new terminal. In it,
// "locked SCRIPT" runs another under the lock.
func onTerminal(t *testing.T, node *harness.Node, script string) *terminal {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	check(err)
	master := os.NewFile(uintptr(fd), "terminal")
	check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	check(err)
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	defer slave.Close()

	holdfast := harness.Command(t)
	shell := exec.Command("sh", "-c", `locked() { "$0" lock job --ttl 1h -- sh -c "$1"; }; `+script, holdfast.Path)
	shell.Env = append(holdfast.Environ(), "HOLDFAST_ADDR="+node.Addr)
	shell.Stdin, shell.Stdout, shell.Stderr = slave, slave, slave
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(shell.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
		_ = master.Close()
		_ = shell.Wait()
	})
	return &terminal{t: t, master: master}
}

// answer waits for a prompt, and then types.
func (term *terminal) answer(prompt, keys string) {
	term.t.Helper()
	_ = term.master.SetReadDeadline(time.Now().Add(harness.Patience))
	piece := make([]byte, 4096)
	for !strings.Contains(term.unread, prompt) {
		n, err := term.master.Read(piece)
		if err != nil {
			term.t.Fatalf("waiting for %q after %q: %v", prompt, term.unread, err)
		}
		term.unread += string(piece[:n])
	}
	_, term.unread, _ = strings.Cut(term.unread, prompt)
	_, _ = term.master.WriteString(keys)
}

func TestCommandUsesTheTerminal(t *testing.T) {
	t.Parallel()
	const (
		ctrlC, ctrlZ = "\x03", "\x1a"
		ask          = `'echo name?; read -r name </dev/tty; echo "hello $name"'`
		shellAsks    = `; echo "status $?, more?"; read -r more; echo "got $more"`
	)
	for name, session := range map[string]struct {
		script   string
		dialogue [][2]string
	}{
		"reading":       {"locked " + ask, [][2]string{{"name?", "ada\n"}, {"hello ada", ""}, {"status 0", ""}}},
		"in a pipeline": {"echo | locked " + ask + " | cat", [][2]string{{"name?", "ada\n"}, {"hello ada", ""}}},
		"Ctrl-C":        {"trap 'echo script interrupted' INT; locked " + ask, [][2]string{{"name?", ctrlC}, {"script interrupted", ""}, {"status 130", ""}}},
		"Ctrl-Z":        {"locked " + ask, [][2]string{{"name?", ctrlZ}, {"^Z", "ada\n"}, {"hello ada", ""}}},
		"fg":            {"set -m; locked " + ask + " & read -r _; fg", [][2]string{{"name?", "\nada\n"}, {"hello ada", ""}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := lone(t)
			term := onTerminal(t, node, session.script+shellAsks)
			for _, step := range session.dialogue {
				term.answer(step[0], step[1])
			}
			// The shell has its terminal back.
			term.answer("more?", "yes\n")
			term.answer("got yes", "")
			nodetest.Expect(t, node, "(nil)", "LOCK.INFO", "job")
		})
	}
}
