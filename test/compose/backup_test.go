//go:build docker

package compose

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"holdfast/test/harness"
	"holdfast/test/runbooks/page"
)

// backUpAndRestore follows the runbook on a project that runs without a password.
func backUpAndRestore(p *project) {
	token := func() int {
		n, err := strconv.Atoi(strings.TrimPrefix(p.run("redis-cli -p 6381 LOCK.ACQUIRE restored 1 WAIT 0"), "(integer) "))
		if err != nil {
			p.t.Fatal(err)
		}
		return n
	}
	p.expect("redis-cli -p 6380 SET backed-up yes", "OK")
	steps, folder := page.Find(p.t, "docs/runbooks.md", "Back up and restore under Compose").Steps(), p.t.TempDir()
	p.take(steps[0], folder)
	p.expect("redis-cli -p 6380 SET backed-up no", "OK")
	lost := token()
	for _, step := range steps[1:] {
		p.take(step, folder)
	}
	p.expect("redis-cli -p 6381 GET backed-up", `"yes"`)
	if next := token(); next < lost+1_000_000 {
		p.t.Errorf("token %d follows %d", next, lost)
	}
}

// take gives a step to sh in a folder, with "docker compose" aimed at the project.
func (p *project) take(step page.Step, folder string) {
	p.t.Helper()
	if !strings.ContainsAny(step.Command, "<>") {
		harness.Eventually(p.t, step.Place, func() error {
			if output := p.run(step.Command); !step.Shows(output) {
				return fmt.Errorf("it printed:\n%s", output)
			}
			return nil
		})
		return
	}
	p.t.Log("$", step.Command)
	shell := exec.Command("sh", "-c", strings.Replace(step.Command, "docker compose", strings.Join(p.tool, " "), 1))
	shell.Dir, shell.Env = folder, append(slices.Clip(p.env), "COMPOSE_FILE="+filepath.Join(harness.Root(p.t), "docker-compose.yml"))
	p.output(shell)
}
