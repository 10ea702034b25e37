//go:build redis

package cli

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"holdfast/test/harness"
)

// redisTool prepares one of Redis's programs to talk to the node.
func redisTool(t *testing.T, node *harness.Node, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 4*harness.Patience)
	t.Cleanup(cancel)
	host, port, _ := net.SplitHostPort(node.Addr)
	return exec.CommandContext(ctx, program, append([]string{"-h", host, "-p", port}, args...)...)
}

func outputOf(t *testing.T, tool *exec.Cmd) string {
	t.Helper()
	output, err := tool.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, output)
	}
	return string(output)
}

func TestRedisCLIOnAFollower(t *testing.T) {
	t.Parallel()
	follower := harness.Start(t, 3).Followers()[0]
	keys := []string{"hash", "list", "set", "stream", "zset"}
	input := "HSET hash f v\r\nRPUSH list a b c\r\nSADD set a b\r\nXADD stream * f v\r\nZADD zset 1 a\r\n"
	for i := range 500 {
		keys = append(keys, fmt.Sprintf("text:%03d", i))
		input += fmt.Sprintf("SET text:%03d %s\r\n", i, strings.Repeat("v", i+1))
	}
	slices.Sort(keys)

	pipe := redisTool(t, follower, "redis-cli", "--pipe")
	pipe.Stdin = strings.NewReader(input)
	expectMentions(t, outputOf(t, pipe), "errors: 0, replies: 505")

	scanned := strings.Fields(outputOf(t, redisTool(t, follower, "redis-cli", "--scan")))
	if slices.Sort(scanned); !slices.Equal(scanned, keys) {
		t.Errorf("--scan found %q", scanned)
	}
	expectMentions(t, outputOf(t, redisTool(t, follower, "redis-cli", "--bigkeys")),
		"Sampled 505 keys", `text:499"' has 500 bytes`, `list"' has 3 items`, "1 streams with 1 entries")
	expectMentions(t, outputOf(t, redisTool(t, follower, "redis-cli", "--memkeys")), "Sampled 505 keys", "500 strings with", "1 zsets with")

	// --stat runs until it is stopped, and its output is buffered.
	stat := redisTool(t, follower, "redis-cli", "--stat", "-i", "0.001")
	output, err := stat.StdoutPipe()
	if err == nil {
		err = stat.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var row string
	for rows, n := bufio.NewScanner(output), 0; n < 3 && rows.Scan(); n++ {
		row = rows.Text()
	}
	_ = stat.Process.Kill()
	_ = stat.Wait()
	if !regexp.MustCompile(`^505 +[\d.]+[KM] +\d+ +0 +\d+ \(\+0\) +\d+`).MatchString(row) {
		t.Errorf("the first row of --stat is %q", row)
	}
}

func TestRedisBenchmarkOnAFollower(t *testing.T) {
	t.Parallel()
	follower := harness.Start(t, 3).Followers()[0]
	output := outputOf(t, redisTool(t, follower, "redis-benchmark", "-n", "200", "-c", "10", "--csv"))
	expectMentions(t, output, "PING_INLINE", "SPOP", "ZPOPMIN", "LRANGE_600", "MSET")
	if strings.Contains(output, "WARNING") {
		t.Errorf("redis-benchmark warns:\n%s", output)
	}
	if n := follower.Do("GET", "counter:__rand_int__").Text; n != "200" {
		t.Errorf("200 INCRs made %s", n)
	}
}
