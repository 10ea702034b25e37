//go:build docker

package compose

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"holdfast/test/harness"
)

var clientPorts = map[string]int{"node1": 6379, "node2": 6380, "node3": 6381}

// buildApp returns a static program that uses go-redis through Sentinel.
func (p *project) buildApp() string {
	p.t.Helper()
	app := filepath.Join(p.t.TempDir(), "app")
	cmd := exec.Command("go", "build", "-trimpath", "-o", app, "./cmd/failover")
	cmd.Dir, cmd.Env = filepath.Join(harness.Root(p.t), "test", "clients"), append(os.Environ(), "CGO_ENABLED=0")
	p.output(cmd)
	return app
}

// checkFailover kills the node that two apps use: one on the host, and one in a
// container of that image. Then it starts the node again.
func checkFailover(p *project, app, image string) {
	onHost, inContainer := exec.Command(app, "host"), exec.Command("docker", "run", "--rm", "--interactive", "--network", p.name, image, "app", "container")
	for i := range 3 {
		onHost.Args = append(onHost.Args, "127.0.0.1:"+p.ports[fmt.Sprint(26379+i)])
		inContainer.Args = append(inContainer.Args, fmt.Sprintf("node%d:26379", i+1))
	}
	apps := map[string]*harness.Process{
		"host":      harness.Spawn(p.t, "the app on the host", onHost),
		"container": harness.Spawn(p.t, "the app in a container", inContainer),
	}

	const took = `took the lock through (node\d)`
	node := apps["host"].AwaitOutput(took)[1]
	if other := apps["container"].AwaitOutput(took)[1]; other != node {
		p.t.Fatalf("the host was sent to %s, and the container to %s", node, other)
	}
	p.compose("kill", node)
	for _, app := range apps {
		fmt.Fprintln(app.Stdin, "go on")
	}
	for lock, app := range apps {
		next := app.AwaitOutput(`still holds the lock through (node\d)`)[1]
		if status := app.Wait(); status != 0 || next == node {
			p.t.Fatalf("the %s's app exited with %d, on %s", lock, status, next)
		}
		if got := p.docker("run", "--rm", "--network", p.name, image, "redis-cli", "--no-raw", "-h", next, "LOCK.ACQUIRE", lock, "1000"); got != "(nil)" {
			p.t.Errorf("another client asked for the %s's lock, and got %s", lock, got)
		}
	}
	if running := p.running(); slices.ContainsFunc(running, func(name string) bool { return strings.Contains(name, node) }) {
		p.t.Fatalf("%s was killed, yet %v run", node, running)
	}
	p.compose("start", node)
	p.expect(fmt.Sprintf("redis-cli -p %d EXISTS inside", clientPorts[node]), "(integer) 1")
}
