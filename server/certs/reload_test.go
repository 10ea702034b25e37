package certs

import (
	"bytes"
	"crypto/tls"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/test/harness"
)

func content(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestBadFilesKeepTheOldOnesAndAreLoggedOnce(t *testing.T) {
	authority := harness.NewAuthority(t)
	old, next, expired := authority.Issue(), authority.Issue(), authority.IssueUntil(time.Now().Add(-time.Hour))
	files := Files{Cert: old.CertFile, Key: old.KeyFile, ClientCA: authority.CertFile}
	var log bytes.Buffer
	config, err := ServerConfig(files, hclog.New(&hclog.LoggerOptions{Output: &log}))
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want harness.Certificate, logged string) {
		t.Helper()
		for range 2 {
			got, err := config.GetConfigForClient(nil)
			if err != nil || !got.Certificates[0].Leaf.Equal(want.Leaf) || got.ClientAuth != tls.RequireAndVerifyClientCert {
				t.Fatalf("the wrong files are in force (%v); the log: %s", err, &log)
			}
		}
		if strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), logged) {
			t.Fatalf("the log has %q; want one line with %q", &log, logged)
		}
		log.Reset()
	}

	cert, key, authorities := content(t, next.CertFile), content(t, next.KeyFile), content(t, authority.CertFile)
	for _, bad := range []struct{ cert, key, authorities, cause string }{
		{cert, content(t, old.KeyFile), authorities, "does not match"},
		{"", key, authorities, "failed to find any PEM data"},
		{cert + authorities[:100], key, authorities, "cut short"},
		{cert, key, authorities + authorities[:100], "cut short"},
		{cert, key, key, "holds no certificate"},
		{content(t, expired.CertFile), content(t, expired.KeyFile), authorities, "is valid only from"},
	} {
		write(t, files.Cert, bad.cert)
		write(t, files.Key, bad.key)
		write(t, files.ClientCA, bad.authorities)
		expect(old, bad.cause)
	}
	if err := os.Remove(files.Key); err != nil {
		t.Fatal(err)
	}
	expect(old, "no such file")

	write(t, files.Cert, "\ufeff"+strings.ReplaceAll(cert, "\n", "\r\n"))
	write(t, files.Key, strings.TrimSpace(key))
	expect(next, "reloaded")
}
