//go:build redis

package target

import (
	"os/exec"
	"strconv"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// Redis starts the redis-server on the PATH, which should be version 7.0.
func Redis(t *testing.T, password string) Target {
	port := harness.Ports(t)
	harness.Spawn(t, "redis-server", exec.Command("redis-server",
		"--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--requirepass", password,
		"--dir", t.TempDir(), "--save", "", "--loglevel", "warning"))

	addr := harness.Loopback(port)
	var observer *client.Conn
	harness.Eventually(t, "redis-server to listen", func() (err error) {
		observer, err = client.Dial(t.Context(), addr, client.Options{Password: password})
		return err
	})
	t.Cleanup(func() { _ = observer.Close() })
	return inRealTime(t, addr, observer)
}
