package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Root returns the top folder of the module holdfast, also from one that requires it.
func Root(t T) string {
	t.Helper()
	root, err := findRoot()
	if err != nil {
		t.Fatalf("finding the module: %v", err)
	}
	return strings.TrimSpace(string(root))
}

var findRoot = sync.OnceValues(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "holdfast").Output)

var binary struct {
	once    sync.Once
	path    string
	err     error
	janitor *exec.Cmd // kept, or the collector would close its pipe
}

// Binary returns the path of a holdfast built from the working tree.
func Binary(t T) string {
	t.Helper()
	root := Root(t)
	binary.once.Do(func() { binary.path, binary.err = build(root) })
	if binary.err != nil {
		t.Fatalf("building holdfast: %v", binary.err)
	}
	return binary.path
}

func build(root string) (string, error) {
	// "go test" reuses a result until something that the test opened changes,
	// and it does not see what the compiler opens.
	for _, layer := range []string{"cmd", "server", "cluster", "fsm", "core"} {
		if err := filepath.WalkDir(filepath.Join(root, layer), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil {
		return "", err
	}

	dir, err := os.MkdirTemp("", "holdfast-binary-")
	if err != nil {
		return "", err
	}
	if err := removeAtExit(dir); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "holdfast")
	compile := exec.Command("go", "build", fmt.Sprintf("-race=%t", RaceDetector), "-tags="+buildTags, "-o", path, "./cmd/holdfast")
	compile.Dir = root
	if output, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
}

// removeAtExit leaves a shell waiting on a pipe that closes when this process
// ends, however it ends.
func removeAtExit(dir string) error {
	binary.janitor = exec.Command("sh", "-c", `read -r _; rm -rf "$0"`, dir)
	binary.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := binary.janitor.StdinPipe(); err != nil {
		return err
	}
	return binary.janitor.Start()
}
