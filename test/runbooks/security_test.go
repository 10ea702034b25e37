//go:build redis

package runbooks

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/runbooks/page"
)

const securityPage = "docs/security.md"

func putFile(t *testing.T, host *Host, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(host.Home, name), content, 0o600); err != nil {
		t.Fatal(err)
	}
}

// putCertificate gives the host name.crt and name.key.
func putCertificate(t *testing.T, host *Host, name string, c harness.Certificate) {
	t.Helper()
	for suffix, file := range map[string]string{".crt": c.CertFile, ".key": c.KeyFile} {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		putFile(t, host, name+suffix, content)
	}
}

func TestChangeACertificate(t *testing.T) {
	t.Parallel()
	site, authority := NewSite(t), harness.NewAuthority(t)
	own, next, db1 := authority.Issue(), authority.Issue(), site.Host("db1")
	for _, name := range []string{"db1", "db2", "db3"} {
		host := site.Host(name)
		putCertificate(t, host, "ca", authority.Certificate)
		putCertificate(t, host, "node", authority.Issue())
		putCertificate(t, host, "client", own)
		host.TLS = authority.ClientConfig(own)
	}
	site.Take(page.Find(t, securityPage, "Turn on TLS").Steps()...)

	open, load := db1.Dial(), startLoad(t, db1.Node)
	putCertificate(t, db1, "new", next)
	for _, step := range page.Find(t, securityPage, "Change a certificate").Steps() {
		site.Take(step)
		db1.Do("PING") // also while the key is new and the certificate is not
	}
	db1.AwaitOutput("reloaded the TLS files: serial=" + next.Leaf.SerialNumber.Text(16))
	conn, err := tls.Dial("tcp", db1.Addr, db1.TLS)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if !conn.ConnectionState().PeerCertificates[0].Equal(next.Leaf) {
		t.Error("the node shows the old certificate")
	}
	if _, err := open.Do(t.Context(), "PING"); err != nil {
		t.Errorf("a connection from before: %v", err)
	}
	load.finish(db1.Node)

	// The authority for clients changes as well.
	other := harness.NewAuthority(t)
	putCertificate(t, db1, "ca", other.Certificate)
	if _, err := db1.Try("PING"); err == nil {
		t.Error("a client of the old authority gets in")
	}
	db1.TLS = authority.ClientConfig(other.Issue())
	db1.Do("PING")
}

func TestChangeThePassword(t *testing.T) {
	t.Parallel()
	const next = `the "new" one, at 100%`
	site := Form(t)
	nodes := site.Nodes[:3]
	putFile(t, site.Host("db1"), "password.new", []byte(next+"\n"))
	open := nodes[2].Dial()

	steps := page.Find(t, securityPage, "Change the password").Steps()
	const added = 2 // steps, after which the clients move
	load := startLoad(t, nodes...)
	site.Take(steps[:added]...)
	load.finish(nodes[0])
	for _, node := range nodes {
		node.Do("PING")
		node.Flags = []string{"--password", next}
		node.Do("PING")
	}
	site.Take(steps[added:]...)
	if _, err := open.Do(t.Context(), "INCR", "n"); err != nil {
		t.Errorf("a connection from before: %v", err)
	}

	site.Take(page.Step{Host: "db3", Command: "systemctl restart holdfast"})
	nodes[2].AwaitServing()
	for _, node := range nodes {
		node.Do("INCR", "n")
		node.Flags = []string{"--password", Password}
		if _, err := node.Try("PING"); err == nil {
			t.Errorf("%s takes the old password", node.ID)
		}
	}
}
