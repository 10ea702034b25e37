package cli

import (
	"crypto/tls"
	"net/http"
	"slices"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// startSecure runs a node that demands client certificates, and returns one.
func startSecure(t *testing.T, authority *harness.Authority, flags ...string) (*harness.Node, harness.Certificate) {
	own, clients := authority.Issue(), authority.Issue()
	node := harness.New(t).Add(append(flags, "--tls-cert-file", own.CertFile, "--tls-key-file", own.KeyFile,
		"--tls-client-ca-file", authority.CertFile)...)
	node.TLS = authority.ClientConfig(clients)
	harness.StartAll(node)
	return node, clients
}

func TestSubcommandsAndSentinelSpeakTLS(t *testing.T) {
	t.Parallel()
	authority, other := harness.NewAuthority(t), harness.NewAuthority(t)
	node, own := startSecure(t, authority, harness.WithSentinel, "--password", "sesame")
	login := []string{"--addr", node.Addr, "--user", "default", "--password", "sesame"}
	trust, show := []string{"--cacert", authority.CertFile}, []string{"--cert", own.CertFile, "--key", own.KeyFile}
	status := func(flags ...[]string) []string {
		return slices.Concat([]string{"status"}, login, slices.Concat(flags...))
	}

	expectMentions(t, succeed(t, status(trust, show)...), "leader")
	expectMentions(t, succeed(t, slices.Concat([]string{"lock", "job"}, login, trust, show, []string{"--", "echo", "held"})...), "held")
	if named, err := node.AskSentinel(); named != node.Addr {
		t.Errorf("Sentinel names %q, %v", named, err)
	}

	stranger := other.Issue()
	expectOneLine(t, status(), 1, "speaks TLS", "--tls")
	expectOneLine(t, status(trust), 1, "certificate required", "--cert")
	expectOneLine(t, status(trust, []string{"--cert", stranger.CertFile, "--key", stranger.KeyFile}), 1, "tls: ", "--cert")
	expectOneLine(t, status(show, []string{"--cacert", other.CertFile}), 1, "unknown authority", "--cacert")
	expectOneLine(t, status(show, trust, []string{"--sni", "db9"}), 1, "db9", "--sni")
	expectOneLine(t, status(trust, show[:2]), 2, "--key")
	expectOneLine(t, slices.Concat([]string{"lock", "job"}, login, trust, []string{"--", "true"}), 69, "certificate required")
	if _, err := client.Dial(t.Context(), node.SentinelAddr, client.Options{Password: "sesame", TLS: authority.ClientConfig()}); err == nil {
		t.Error("Sentinel takes a client without a certificate")
	}
}

func expectHTTP(t *testing.T, secure *tls.Config, url string, want int) {
	t.Helper()
	browser := http.Client{Timeout: harness.Patience, Transport: &http.Transport{TLSClientConfig: secure, DisableKeepAlives: true}}
	response, err := browser.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		t.Errorf("%s: %s, want %d", url, response.Status, want)
	}
}

func TestOnlyProbesNeedNoClientCertificate(t *testing.T) {
	t.Parallel()
	authority, addr := harness.NewAuthority(t), harness.Loopback(harness.Ports(t))
	_, own := startSecure(t, authority, "--http-listen", addr)
	for path, without := range map[string]int{"/livez": http.StatusOK, "/metrics": http.StatusForbidden, "/status.json": http.StatusForbidden, "/": http.StatusForbidden} {
		expectHTTP(t, authority.ClientConfig(), "https://"+addr+path, without)
		expectHTTP(t, authority.ClientConfig(own), "https://"+addr+path, http.StatusOK)
	}
}

func TestWrongTLSAndSentinelFlags(t *testing.T) {
	t.Parallel()
	authority, node := harness.NewAuthority(t), harness.New(t).Add(harness.WithSentinel)
	serve := func(flags ...string) []string {
		return append([]string{"serve", "--dir", node.Dir, "--listen", node.Addr}, flags...)
	}
	expectOneLine(t, serve("--tls-cert-file", authority.CertFile), 2, "--tls-key-file")
	expectOneLine(t, serve("--tls-client-ca-file", authority.CertFile), 2, "--tls-cert-file")
	expectOneLine(t, serve("--tls-cert-file", authority.CertFile, "--tls-key-file", authority.Issue().KeyFile), 1, authority.CertFile, "does not match")
	expectOneLine(t, serve("--sentinel-advertise", "db1:26379"), 2, "--sentinel-listen")
	expectOneLine(t, serve("--external-sentinel-listen", node.SentinelAddr), 2, "--external-advertise")
	expectOneLine(t, serve("--sentinel-listen", node.Addr), 1, "in use", "--sentinel-listen")
}
