package clients

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"holdfast/test/harness"
)

// A cluster has three nodes, of which the first led at the start.
type cluster struct {
	*harness.Cluster
	addrs []string
}

// All clients share one cluster, and each spreads its work over the nodes.
func TestClients(t *testing.T) {
	t.Parallel()
	c := cluster{Cluster: harness.Start(t, 3, harness.WithSentinel)}
	leader := c.Leader()
	for _, node := range append([]*harness.Node{leader}, c.Except(leader)...) {
		c.addrs = append(c.addrs, node.Addr)
	}
	t.Cleanup(c.CheckDigests)
	for name, test := range map[string]func(*testing.T, cluster){
		"go-redis":         testGoRedis,
		"go-redis cache":   testGoRedisCache,
		"go-redis resends": testGoRedisResends,
		"redsync":          testRedsync,
		"rueidis cache":    testRueidisCache,
		"rueidis lock":     testRueidisLock,
		"python3-redis":    testPythonRedis,
		"python3-limits":   testPythonLimits,
		"RQ":               testRQ,
		"Celery":           testCelery,
		"Sidekiq":          testSidekiq,
		"node-redis":       testNodeRedis,
		"Symfony":          testSymfony,
		"handshakes":       testHandshakes,
		"manual":           testManual,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// python is Debian's, which has Debian's modules. Another may come first on the path.
const python = "/usr/bin/python3"

// start runs a program in testdata. It ends with the test, and so do its children.
func start(t *testing.T, env []string, program string, args ...string) *harness.Process {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = "testdata"
	cmd.Env = append(cmd.Environ(), "NODE_PATH=/usr/share/nodejs", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1")
	cmd.Env = append(cmd.Env, env...)
	p := harness.Spawn(t, filepath.Base(program)+" "+strings.Join(args, " "), cmd)
	t.Cleanup(func() {
		if p.Running() {
			_ = syscall.Kill(-p.Pid(), syscall.SIGKILL)
		}
	})
	return p
}

// finish requires that a program succeeds, and returns its output.
func finish(t *testing.T, p *harness.Process) string {
	t.Helper()
	if status := p.Wait(); status != 0 {
		t.Fatalf("a program exited with %d", status)
	}
	return strings.TrimSpace(p.Output())
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// get reads a key without any of the clients under test.
func (c cluster) get(t *testing.T, key string) string {
	t.Helper()
	value, err := c.Nodes[0].Try("GET", key)
	check(t, err)
	return value.Text
}
