// Package runbooks carries out the runbooks of the manual as they are written,
// so that one that stops working fails a test.
//
// A [Site] stands for the hosts db1 to db6. It gives each command of a section's
// console blocks to sh, in the working folder of the host that the prompt names,
// and changes only addresses and folders:
//
//	db2:6379, db2:16379, -h db2       that host's ports on loopback
//	0.0.0.0:6379                      the client port of the prompt's host
//	/var/lib/holdfast, /etc/holdfast  folders of the prompt's host
//	db2:file, db2:/etc/holdfast/file  a file of that host, for scp
//
// A command must succeed, unless its output shows a line "holdfast: ...", and
// must print what is shown: see [page.Step.Shows]. Like a person, a Site repeats
// "holdfast status" until it does.
//
// It also stands in for a host's supervisor. "holdfast serve" runs in the
// background, and "systemctl stop|start|restart|reload holdfast" acts on the
// host's last such command, with SIGTERM and SIGHUP.
package runbooks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/runbooks/page"
)

const (
	// Page has the runbooks.
	Page = "docs/runbooks.md"
	// Password is at first in the file "password" of every host.
	Password = "a password for tests"

	hostCount = 6
)

// A Site is a set of hosts. Cluster.Nodes has the node of db1, of db2, and so on.
type Site struct {
	*harness.Cluster
	t       *testing.T
	hosts   map[string]*Host
	aliases []string // pairs of what a page says and what is meant
}

// A Host has a node, which runs once a runbook has started it. The node's Flags
// only tell Do and Dial how to log in.
type Host struct {
	*harness.Node
	Home string // the working folder, which is /etc/holdfast too

	service string // its last "holdfast serve"
}

// NewSite returns hosts on which nothing runs.
func NewSite(t *testing.T) *Site {
	t.Helper()
	s := &Site{Cluster: harness.New(t), t: t, hosts: map[string]*Host{}}
	for i := 1; i <= hostCount; i++ {
		name, host := fmt.Sprint("db", i), &Host{Node: s.Add("--password", Password), Home: t.TempDir()}
		s.hosts[name] = host
		s.Alias(name+":6379", host.Addr)
		s.Alias(name+":16379", host.PeerAddr)
		s.Alias("-h "+name, "-h "+strings.Replace(host.Addr, ":", " -p ", 1))
		s.Alias(name+":/var/lib/holdfast", host.Dir)
		s.Alias(name+":/etc/holdfast", host.Home)
		if err := os.WriteFile(filepath.Join(host.Home, "password"), []byte(Password+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// Form returns a site on which db1, db2 and db3 serve as one cluster.
func Form(t *testing.T) *Site {
	t.Helper()
	s := NewSite(t)
	s.Follow("Form a cluster")
	for _, node := range s.Awake() { // the runbook asks only db3
		node.AwaitServing()
	}
	return s
}

// Host returns one of db1 to db6.
func (s *Site) Host(name string) *Host {
	s.t.Helper()
	if s.hosts[name] == nil {
		s.t.Fatalf("there is no host %q: a prompt is one of db1$ to db%d$", name, hostCount)
	}
	return s.hosts[name]
}

// Alias adds an address or a folder to those that are replaced.
func (s *Site) Alias(written, meant string) { s.aliases = append(s.aliases, written, meant) }

// Follow carries out a section of Page, and returns what its commands printed.
func (s *Site) Follow(title string) string {
	s.t.Helper()
	return s.Take(page.Find(s.t, Page, title).Steps()...)
}

// Take carries out steps, and returns what they printed.
func (s *Site) Take(steps ...page.Step) (output string) {
	s.t.Helper()
	if len(steps) == 0 {
		s.t.Fatal("the runbook has no commands")
	}
	for _, step := range steps {
		s.t.Logf("%s: %s$ %s", step.Place, step.Host, step.Command)
		output += s.take(step)
	}
	return output
}

var systemctl = regexp.MustCompile(`^systemctl (stop|start|restart|reload) holdfast$`)

func (s *Site) take(step page.Step) (output string) {
	s.t.Helper()
	host := s.Host(step.Host)
	step.Command, step.Output = s.aim(host, step.Command), s.aim(host, step.Output)
	try := func() (err error) {
		output, err = s.run(host, step)
		return err
	}
	switch verb := systemctl.FindStringSubmatch(step.Command); {
	case verb != nil:
		s.supervise(host, verb[1])
	case strings.HasPrefix(step.Command, "holdfast serve"):
		host.service = step.Command
		s.supervise(host, "start")
	case strings.HasPrefix(step.Command, "holdfast status"):
		harness.Eventually(s.t, step.Place, try)
	default:
		if err := try(); err != nil {
			s.t.Fatalf("%s: %v", step.Place, err)
		}
	}
	return output
}

// aim replaces addresses and folders.
func (s *Site) aim(at *Host, text string) string {
	pairs := append(slices.Clone(s.aliases), "0.0.0.0:6379", at.Addr, "/var/lib/holdfast", at.Dir, "/etc/holdfast", at.Home)
	for name, host := range s.hosts {
		pairs = append(pairs, name+":", host.Home+"/") // last, since the first pair that fits counts
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (s *Site) supervise(host *Host, verb string) {
	s.t.Helper()
	if verb == "reload" {
		host.Signal(syscall.SIGHUP)
	}
	if (verb == "stop" || verb == "restart") && host.Running() {
		host.Stop()
	}
	if verb == "start" || verb == "restart" {
		host.Process = harness.Spawn(s.t, host.ID, s.shell(host, "exec "+host.service+" --stop-with-stdin"))
		host.AwaitOutput("listening")
	}
}

var failure = regexp.MustCompile(`(?m)^holdfast: `)

func (s *Site) run(host *Host, step page.Step) (string, error) {
	s.t.Helper()
	// All hosts' files are on one disk.
	process := harness.Spawn(s.t, step.Place, s.shell(host, `scp() { cp "$@"; }; `+step.Command))
	status, output := process.Wait(), process.Output()
	if (status != 0) != failure.MatchString(step.Output) || !step.Shows(output) {
		return output, fmt.Errorf("%s\nexited with %d and printed:\n%s\nThe page shows:\n%s", step.Command, status, output, step.Output)
	}
	return output, nil
}

func (s *Site) shell(host *Host, script string) *exec.Cmd {
	s.t.Helper()
	holdfast, shell := harness.Command(s.t), exec.Command("sh", "-c", script)
	shell.Dir, shell.Env = host.Home, append(slices.Clip(holdfast.Env), "PATH="+filepath.Dir(holdfast.Path)+":"+os.Getenv("PATH"))
	return shell
}
