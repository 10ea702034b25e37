//go:build docker

package compose

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/runbooks/page"
)

// One test, since each part builds on the cluster that the last one left.
func TestCompose(t *testing.T) {
	p := newProject(t)
	followTheREADME(p)
	checkContainers(p)
	p.expectHTTP("8380", "/metrics", http.StatusOK)

	app := p.buildApp()
	client := p.clientImage(app)
	for i := 1; i <= 3; i++ {
		got := p.docker("run", "--rm", "--network", p.name, client, "redis-cli", "-h", fmt.Sprint("node", i), "INCR", "inside")
		if got != fmt.Sprint(i) {
			t.Fatalf("INCR on node%d from another container = %q", i, got)
		}
	}
	checkFailover(p, app, client)

	backUpAndRestore(p)

	p.run("docker compose --profile extra down")
	if left := p.running(); len(left) > 0 {
		t.Fatalf("%v still run", left)
	}
	p.env = append(p.env, "HOLDFAST_PASSWORD=sesame", "HOLDFAST_MEMORY=300mb")
	p.run("docker compose up -d")
	p.expect("redis-cli -p 6379 GET inside", "(error) NOAUTH Authentication required.")
	p.expect("redis-cli -p 6380 -a sesame INCR inside", "(integer) 4")
	p.expect("redis-cli -p 26381 SENTINEL MYID", "(error) NOAUTH Authentication required.")
	p.expect("redis-cli -p 26381 -a sesame SENTINEL MYID", `"node3"`)
	harness.Eventually(t, "maxmemory to follow HOLDFAST_MEMORY", func() error {
		if got := p.run("redis-cli -p 6379 -a sesame CONFIG GET maxmemory"); !strings.Contains(got, `"104857600"`) {
			return fmt.Errorf("it is %s", got)
		}
		return nil
	})
	p.expectHTTP("8379", "/metrics", http.StatusUnauthorized)
	p.expectHTTP("8381", "/livez", http.StatusOK)

	fillUnderAMemoryLimit(p)
}

// followTheREADME runs each command of the console blocks above the README's
// first section, with no waits between them, and compares the output where one is shown.
func followTheREADME(p *project) {
	for _, step := range page.Read(p.t, "README.md")[0].Steps() {
		if step.Output != "" {
			p.expect(step.Command, step.Output)
		} else {
			p.run(step.Command)
		}
	}

	// Only a node4 that had joined, and was removed, says so.
	harness.Eventually(p.t, "node4 to say that it was removed", func() error {
		if log := p.compose("--profile", "extra", "logs", "node4"); !strings.Contains(log, "holdfast: ") || !strings.Contains(log, "removed") || len(p.running()) != 3 {
			return fmt.Errorf("%v run, and its log is:\n%s", p.running(), log)
		}
		return nil
	})
	p.awaitHealthy()
	if status := p.run("docker compose exec node1 holdfast status"); !strings.Contains(status, "3 of 3") || strings.Contains(status, "node4") {
		p.t.Fatalf("after the tour:\n%s", status)
	}
}

func checkContainers(p *project) {
	for _, container := range p.running() {
		for format, want := range map[string]string{
			"{{.Config.User}}":                   "65532:65532",
			"{{.RestartCount}}":                  "0",
			"{{.HostConfig.RestartPolicy.Name}}": "unless-stopped", // on-failure leaves a node down that the daemon has stopped
			"{{range .NetworkSettings.Ports}}{{range .}}{{.HostIp}} {{end}}{{end}}": "127.0.0.1 127.0.0.1 127.0.0.1",
		} {
			if got := p.inspect(container, format); got != want {
				p.t.Errorf("%s: %s is %q, want %q", container, format, got, want)
			}
		}
	}
}
