//go:build redis

package cli

import (
	"testing"

	"holdfast/test/harness"
)

func TestRedisCLIWithTLS(t *testing.T) {
	t.Parallel()
	authority := harness.NewAuthority(t)
	node, own := startSecure(t, authority, harness.WithSentinel)
	cli := func(to *harness.Node, command ...string) string {
		flags := []string{"--no-raw", "--tls", "--cacert", authority.CertFile, "--cert", own.CertFile, "--key", own.KeyFile}
		return outputOf(t, redisTool(t, to, "redis-cli", append(flags, command...)...))
	}
	expectMentions(t, cli(node, "INCR", "n"), "(integer) 1")
	expectMentions(t, cli(&harness.Node{Addr: node.SentinelAddr}, "-3", "SENTINEL", "MASTER", "holdfast"), `"flags" => "master"`)
}
