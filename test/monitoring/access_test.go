package monitoring

import (
	"net/http"
	"strings"
	"testing"

	"holdfast/test/harness"
)

var guardedPaths = []string{"/", "/main.js", "/status.json", "/metrics"}

func basic(user, password string) func(*http.Request) {
	return func(r *http.Request) { r.SetBasicAuth(user, password) }
}

func authorization(value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set("Authorization", value) }
}

func host(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }

func TestAllButTheProbesNeedThePassword(t *testing.T) {
	t.Parallel()
	const password = "open: sésame"
	c, nodes := startWatched(t, 1, "--password", password, "--log-level", "trace")
	w := nodes[c.Nodes[0]]
	w.expect("/livez", http.StatusOK, "ok")
	w.await("/readyz", http.StatusOK, "ok")
	for _, path := range guardedPaths {
		if got := w.try(path); got.status != http.StatusUnauthorized || !strings.HasPrefix(got.header.Get("WWW-Authenticate"), "Basic ") {
			t.Errorf("%s without a password: %+v", path, got)
		}
		for _, wrong := range []func(*http.Request){
			basic("default", "wrong"), basic("other", password), basic("", ""),
			authorization("Bearer wrong"), authorization("Bearer"), authorization("Basic ?"), authorization(password),
		} {
			w.expect(path, http.StatusUnauthorized, "", wrong)
		}
		for _, right := range []func(*http.Request){
			basic("default", password), basic("", password), authorization("Bearer " + password), authorization("bearer  " + password),
		} {
			w.expect(path, http.StatusOK, "", right, host("db1.example.com"))
		}
	}
	w.expect("/nothing", http.StatusNotFound, "", basic("", password))
	w.expect("/status.json", http.StatusMethodNotAllowed, "", basic("", password), func(r *http.Request) { r.Method = http.MethodPost })
	if got := w.try("/livez", authorization(strings.Repeat("x", 40<<10))); got.status == http.StatusOK {
		t.Error("a header past the limit was read")
	}
	if strings.Contains(w.Output(), "sésame") {
		t.Error("the password is in the log")
	}
}

func TestAnOpenNodeAndOneThatItsUsersClose(t *testing.T) {
	t.Parallel()
	c, nodes := startWatched(t, 1)
	w := nodes[c.Nodes[0]]
	for _, path := range guardedPaths {
		if got := w.try(path); got.status != http.StatusOK || !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'none';") {
			t.Errorf("%s: %d %v", path, got.status, got.header)
		}
	}
	for _, name := range []string{"LOCALHOST", "n1.localhost", "[::1]:8379", "127.0.0.1:8379", "node1:8379", "n1.svc.cluster.local:8379"} {
		w.expect("/status.json", http.StatusOK, "", host(name))
	}
	for _, name := range []string{"www.example.com:8379", "localhost.example.com", "example.com."} {
		w.expect("/status.json", http.StatusMisdirectedRequest, "IP address", host(name))
		w.expect("/metrics", http.StatusOK, "", host(name))
	}

	w.Do("ACL", "SETUSER", "scraper", "on", ">s", "+info")
	w.Do("ACL", "SETUSER", "operator", "on", ">o", "+@admin", "%R~priv*")
	w.Do("ACL", "SETUSER", "onlooker", "on", ">l", "+raft|nodes", "~public*")
	w.Do("ACL", "SETUSER", "app", "on", ">a", "~*", "+@all", "-@admin")
	w.send([]string{"ACL", "SETUSER", "default", ">d"}, []string{"AUTH", "d"}, []string{"LOCK.ACQUIRE", "private", "600000"})
	harness.Eventually(t, "the lock", func() error { return w.check("/status.json", http.StatusOK, "private", basic("", "d")) })
	for _, path := range guardedPaths {
		w.expect(path, http.StatusUnauthorized, "")
	}
	w.expect("/metrics", http.StatusOK, "", basic("scraper", "s"))
	w.expect("/status.json", http.StatusForbidden, "NOPERM", basic("scraper", "s"))
	w.expect("/status.json", http.StatusForbidden, "NOPERM", basic("app", "a"))
	w.expect("/status.json", http.StatusOK, "private", basic("operator", "o"))
	w.expect("/status.json", http.StatusOK, `"held":1,"waiters":0,"listed":[]`, basic("onlooker", "l"))
	w.expect("/status.json", http.StatusOK, "private", authorization("Bearer d"))
	w.await("/readyz", http.StatusOK, "ok")

	// A node that starts is closed before it has replayed the change.
	w.Kill()
	w.Launch()
	harness.Eventually(t, "the node to be ready", func() error {
		if got := w.try("/status.json"); got.status == http.StatusOK {
			t.Fatalf("while it starts, anyone gets %s", got.body)
		}
		return w.check("/readyz", http.StatusOK, "ok")
	})
	w.expect("/status.json", http.StatusUnauthorized, "")
}

func TestHTTPBeyondLoopbackNeedsAPassword(t *testing.T) {
	t.Parallel()
	addr := harness.Loopback(harness.Ports(t))
	for httpAddr, want := range map[string]string{
		strings.Replace(addr, "127.0.0.1", "0.0.0.0", 1): "lets other hosts connect: set --password",
		addr: "is in use",
	} {
		output, status := harness.Run(t, "serve", "--listen", addr, "--http-listen", httpAddr)
		if status != 1 || !strings.Contains(output, want) || !strings.Contains(output, "--http-listen") {
			t.Errorf("--http-listen %s: exited with %d and %q", httpAddr, status, output)
		}
	}
}
