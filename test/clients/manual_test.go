package clients

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"holdfast/test/runbooks/page"
)

// testManual runs the page's programs, with this cluster's ports in place of those of "holdfast dev".
func testManual(t *testing.T, c cluster) {
	var ports []string
	for i, node := range c.Nodes {
		for addr, documented := range map[string]int{node.SentinelAddr: 26379 + i, node.Addr: 6379 + i} {
			_, port, err := net.SplitHostPort(addr)
			check(t, err)
			ports = append(ports, strconv.Itoa(documented), port)
		}
	}
	for _, example := range []struct {
		title, language, file string
		command               []string
		want                  string
	}{
		{"go-redis", "go", "main.go", []string{"go", "run"}, "hello <nil>\nhello <nil>"},
		{"redis-py", "python", "main.py", []string{python}, "b'hello'\nb'hello'"},
		{"node-redis", "js", "main.js", []string{"node"}, "hello"},
		{"ONCE", "python", "main.py", []string{python}, "10\n10"},
		{"Client-side caching", "go", "main.go", []string{"go", "run"}, "false\ntrue"},
	} {
		t.Run(example.title, func(t *testing.T) {
			code := page.Find(t, "docs/clients.md", example.title).Code(example.language)
			path := filepath.Join(t.TempDir(), example.file)
			check(t, os.WriteFile(path, []byte(strings.NewReplacer(ports...).Replace(code)), 0o600))
			output := finish(t, start(t, nil, example.command[0], append(example.command[1:], path)...))
			if !strings.HasSuffix(output, example.want) { // go-redis logs first
				t.Errorf("the output does not end with %q", example.want)
			}
		})
	}
}
