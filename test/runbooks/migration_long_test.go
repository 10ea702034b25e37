//go:build redis && long

package runbooks

import (
	"testing"
	"time"

	"holdfast/test/harness"
)

// With -v this prints how long each direction takes.
func TestAMillionKeysThereAndBack(t *testing.T) {
	node := harness.Start(t, 3).Leader()
	first, second := startRedis(t, "--enable-debug-command", "yes"), startRedis(t, "--enable-debug-command", "yes")
	first.do("DEBUG", "POPULATE", "900000")
	first.do("EVAL", `for i = 1, 100000 do redis.call('HSET', 'hash:' .. i, 'a', i, 'b', 'text') end`, "0")
	for _, args := range [][]string{{"import", first.url()}, {"export", second.url()}} {
		start := time.Now()
		expectRun(t, append(args, "--addr", node.Addr), 0, "Copied 1000000 keys")
		t.Logf("%s took %s", args[0], time.Since(start))
	}
	second.expect("DEBUG DIGEST", first.do("DEBUG", "DIGEST").String())
}
