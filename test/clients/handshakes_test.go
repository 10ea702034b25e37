package clients

import (
	"os"
	"testing"

	"holdfast/test/conformance/target"
	"holdfast/test/conformance/transcript"
)

func testHandshakes(t *testing.T, c cluster) {
	const path = "testdata/handshakes.txt"
	text, err := os.ReadFile(path)
	check(t, err)
	handshakes, err := transcript.Parse(path, string(text))
	check(t, err)
	for _, addr := range c.addrs {
		handshakes.Run(t, func(*testing.T, string) target.Target {
			return target.Target{Addr: addr, Waiters: func() int { return 0 }}
		})
	}
}
