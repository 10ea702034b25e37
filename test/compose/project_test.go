//go:build docker

package compose

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"holdfast/test/harness"
)

// A project is docker-compose.yml under a name, an image, a network and host ports of its own.
type project struct {
	t     *testing.T
	name  string
	tool  []string          // Compose, in the form that is installed
	env   []string          // for Compose
	ports map[string]string // from the default host port to the one used here
}

func newProject(t *testing.T) *project {
	p := &project{t: t, name: "holdfast-test-" + strings.ToLower(rand.Text()[:8]), ports: map[string]string{}}
	p.tool = []string{"docker", "compose"}
	if exec.Command("docker", "compose", "version").Run() != nil {
		p.tool = []string{"docker-compose"}
	}
	p.env = append(os.Environ(), "COMPOSE_PROJECT_NAME="+p.name, "COMPOSE_HTTP_TIMEOUT=300",
		"HOLDFAST_IMAGE="+p.name, "HOLDFAST_NETWORK="+p.name, "HOLDFAST_PASSWORD=")
	first := harness.Ports(t)
	for i := range 4 {
		for name, offset := range map[string]int{"PORT": 0, "SENTINEL_PORT": harness.SentinelPortOffset, "HTTP_PORT": harness.HTTPPortOffset} {
			p.ports[strconv.Itoa(6379+i+offset)] = strconv.Itoa(first + i + offset)
			p.env = append(p.env, fmt.Sprintf("HOLDFAST_NODE%d_%s=%d", i+1, name, first+i+offset))
		}
	}

	t.Cleanup(func() { p.docker("image", "prune", "--all", "--force", "--filter", "label="+p.label()) })
	p.env = append(p.env, "BUILDER_IMAGE="+p.builderImage())
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.compose("--profile", "extra", "logs", "--no-color", "--tail", "40"))
		}
		p.compose("--profile", "extra", "down", "--volumes", "--rmi", "all")
	})
	return p
}

func (p *project) label() string { return "holdfast.test=" + p.name }

// output runs a command that must succeed, and returns its standard output.
func (p *project) output(cmd *exec.Cmd) string {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func (p *project) docker(args ...string) string {
	p.t.Helper()
	return p.output(exec.Command("docker", args...))
}

// compose returns when Compose does, and gives the nodes no time to start.
func (p *project) compose(args ...string) string {
	p.t.Helper()
	if args[0] == "exec" {
		args = slices.Insert(args, 1, "-T") // there is no terminal
	}
	cmd := exec.Command(p.tool[0], slices.Concat(p.tool[1:], args)...)
	cmd.Dir, cmd.Env = harness.Root(p.t), p.env
	return p.output(cmd)
}

func (p *project) awaitHealthy() {
	p.t.Helper()
	harness.Eventually(p.t, "every running node to be healthy", func() error {
		for _, container := range p.running() {
			if p.inspect(container, "{{with .State.Health}}{{.Status}}{{end}}") != "healthy" {
				return fmt.Errorf("%s is %s", container, p.inspect(container, "{{json .State}}"))
			}
		}
		return nil
	})
}

func (p *project) running() []string {
	p.t.Helper()
	return strings.Fields(p.docker("ps", "--format", "{{.Names}}", "--filter", "label=com.docker.compose.project="+p.name))
}

func (p *project) inspect(container, format string) string {
	p.t.Helper()
	return p.docker("inspect", "--format", format, container)
}

// run takes a line as the README gives it, and aims it at this project.
func (p *project) run(line string) string {
	p.t.Helper()
	p.t.Log("$", line)
	words := strings.Fields(line)
	switch {
	case strings.HasPrefix(line, "docker compose "):
		return p.compose(words[2:]...)
	case strings.HasPrefix(line, "redis-cli -p ") && p.ports[words[2]] != "":
		return p.output(exec.Command("redis-cli", append([]string{"--no-raw", "-p", p.ports[words[2]]}, words[3:]...)...))
	}
	p.t.Fatalf("this test cannot aim %q at its own cluster", line)
	return ""
}

// expectHTTP takes the port as the manual gives it.
func (p *project) expectHTTP(port, path string, want int) {
	p.t.Helper()
	response, err := (&http.Client{Timeout: harness.Patience}).Get("http://127.0.0.1:" + p.ports[port] + path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		p.t.Errorf("%s on port %s: %s, want %d", path, port, response.Status, want)
	}
}

func (p *project) expect(line, want string) {
	p.t.Helper()
	if got := p.run(line); got != want {
		p.t.Fatalf("%s\ngot:  %s\nwant: %s", line, got, want)
	}
}
