//go:build long && redis && linux && amd64

package cli

import (
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"net"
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

var onlyNative = flag.Bool("only-native", false, "release for linux/amd64 alone")

func runIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// TestRelease builds the last commit, in a clone that is gone before the binaries run.
func TestRelease(t *testing.T) {
	clone, dist, installed := t.TempDir(), filepath.Join(t.TempDir(), "dist"), t.TempDir()
	runIn(t, clone, "git", "clone", "--quiet", harness.Root(t), ".")
	commit := runIn(t, clone, "git", "rev-parse", "HEAD")
	release, platforms := []string{"make", "release"}, []string{"darwin-amd64", "darwin-arm64", "linux-amd64", "linux-arm64"}
	if *onlyNative {
		release, platforms = append(release, "PLATFORMS=linux/amd64"), []string{"linux-amd64"}
	}
	runIn(t, clone, release...)
	runIn(t, clone, "env", "GOBIN="+installed, "go", "install", "./cmd/holdfast")
	runIn(t, clone, "mv", "dist", dist)
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}

	var sums []string
	for _, platform := range platforms {
		sums = append(sums, checkReleased(t, dist, platform))
	}
	if got, want := runIn(t, dist, "cat", "SHA256SUMS"), strings.Join(sums, "\n"); got != want {
		t.Errorf("SHA256SUMS has\n%s\nwant\n%s", got, want)
	}
	for name, binary := range map[string]string{
		"released": filepath.Join(dist, "holdfast-linux-amd64"), "installed": filepath.Join(installed, "holdfast"),
	} {
		t.Run(name, func(t *testing.T) {
			expectMentions(t, runIn(t, t.TempDir(), binary, "version"), "commit:  "+commit+"\n", "linux/amd64")
			followReadme(t, binary)
		})
	}
}

// checkReleased returns the binary's line of SHA256SUMS.
func checkReleased(t *testing.T, dist, platform string) string {
	name := "holdfast-" + platform
	build, err := buildinfo.ReadFile(filepath.Join(dist, name))
	if err != nil {
		t.Fatal(err)
	}
	system, processor, _ := strings.Cut(platform, "-")
	expectMentions(t, build.String(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0", "-trimpath=true", "vcs.modified=false")
	content, err := os.ReadFile(filepath.Join(dist, name))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x  %s", sha256.Sum256(content), name)
}

var composeVerb = regexp.MustCompile(`^docker compose (kill|start|up -d) (node\d)$`)

// followReadme types the README's example, with "holdfast dev" in the place of Docker.
func followReadme(t *testing.T, binary string) {
	dev, home := newDevRun(t), t.TempDir()
	cmd := exec.Command(binary, dev.args...)
	cmd.Dir, cmd.Env = home, []string{}
	dev.Process = harness.Spawn(t, "holdfast dev", cmd)
	t.Cleanup(func() {
		dev.Signal(syscall.SIGINT)
		dev.Wait()
	})
	dev.AwaitOutput("The cluster is ready")
	var ports []string
	for i, node := range dev.nodes {
		_, port, _ := net.SplitHostPort(node.Addr)
		ports = append(ports, fmt.Sprint("-p ", 6379+i), "-p "+port)
	}

	steps := page.Read(t, "README.md")[0].Steps()
	if !slices.ContainsFunc(steps, func(s page.Step) bool { return s.Output != "" }) {
		t.Fatal("the README has no example")
	}
	for _, step := range steps {
		switch verb := composeVerb.FindStringSubmatch(step.Command); {
		case step.Command == "docker compose up -d":
		case verb != nil && verb[1] == "kill":
			dev.enter("kill "+verb[2], verb[2]+" has stopped")
		case verb != nil && verb[1] == "start":
			dev.enter("start "+verb[2], "(?s)"+verb[2]+" has stopped.*"+verb[2]+" serves")
		case verb != nil:
			dev.enter("start "+verb[2], verb[2]+" serves")
		case strings.HasPrefix(step.Command, "redis-cli -p "):
			command := strings.NewReplacer(ports...).Replace(strings.Replace(step.Command, "redis-cli", "redis-cli --no-raw", 1))
			if output := runIn(t, home, "sh", "-c", command); !step.Shows(output) {
				t.Fatalf("%s: %s printed %q, want %q", step.Place, step.Command, output, step.Output)
			}
		default:
			t.Fatalf("%s: cannot carry out %q", step.Place, step.Command)
		}
	}
}
