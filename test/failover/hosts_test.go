//go:build linux && failover

package failover

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"holdfast/test/harness"
)

const isolatedVariable = "FAILOVER_ISOLATED"

// TestMain runs the benchmarks again inside a new network namespace, so that
// nothing they do can reach the machine's own network.
func TestMain(m *testing.M) {
	if os.Getenv(isolatedVariable) != "" {
		os.Exit(m.Run())
	}
	again := exec.Command(os.Args[0], os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if err := again.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "failover:", err, "(it needs root, for network namespaces)")
		os.Exit(1)
	}
}

// A host is a network namespace on a bridge, with a folder and at most one server.
type host struct {
	b        *testing.B
	name, ip string
	dir      string
	holder   string // the pid of a process that keeps the namespace alive
	server   *harness.Process
}

func newHosts(b *testing.B) []*host {
	b.Helper()
	run(b, "ip link add switch up type bridge")
	b.Cleanup(func() { run(b, "ip link delete switch") })
	run(b, "ip address add 192.0.2.254/24 dev switch")
	var hosts []*host
	for i := 1; i <= 3; i++ {
		holder := exec.Command("unshare", "--net", "sh", "-c", "echo ready && exec cat")
		process := harness.Spawn(b, "namespace", holder)
		process.AwaitOutput("ready")
		h := &host{b: b, name: fmt.Sprint("n", i), ip: fmt.Sprint("192.0.2.", i), dir: b.TempDir(), holder: strconv.Itoa(process.Pid())}
		run(b, "ip link add %s up master switch type veth peer name eth0 netns %s", h.name, h.holder)
		b.Cleanup(func() { run(b, "ip link delete %s", h.name) })
		run(b, "nsenter -n -t %s ip address add %s/24 dev eth0", h.holder, h.ip)
		run(b, "nsenter -n -t %s ip link set eth0 up", h.holder)
		run(b, "nsenter -n -t %s ip link set lo up", h.holder)
		hosts = append(hosts, h)
	}
	return hosts
}

func (h *host) start(command []string) {
	h.server = harness.Spawn(h.b, h.name, exec.Command("nsenter", append([]string{"-n", "-t", h.holder}, command...)...))
}

func (h *host) stop(signal syscall.Signal) {
	h.server.Signal(signal)
	h.server.Wait()
}

// cut drops every packet to and from the host, and tells nobody.
func (h *host) cut()  { run(h.b, "ip link set %s nomaster", h.name) }
func (h *host) mend() { run(h.b, "ip link set %s master switch", h.name) }

func run(b *testing.B, format string, args ...any) {
	b.Helper()
	words := strings.Fields(fmt.Sprintf(format, args...))
	if output, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
		b.Fatalf("%s: %v: %s", words, err, output)
	}
}
