package raftfix

import (
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
)

func TestLogShowsFaultsAndNoRoutine(t *testing.T) {
	mended(t, func(c *cluster) {
		output := new(tape)
		c.logger = hclog.New(&hclog.LoggerOptions{Output: &output.text, Mutex: &output.mu, Level: hclog.Info})
		leader, followers := c.form("abc")
		before := len(output.String())
		followers[0].stop()
		leader.write("x")
		time.Sleep(time.Minute)
		followers[0].restart()
		time.Sleep(time.Second)
		if logged := output.String()[before:]; logged != "" {
			c.t.Errorf("a follower's restart logged:\n%s", logged)
		}
		followers[1].store.onStore.fail()
		leader.write("y")
		time.Sleep(electionTimeout)
		if logged := output.String(); !strings.Contains(logged, "[ERROR] failed to append to logs") {
			c.t.Errorf("a failed write logged:\n%s", logged)
		}
	})
}
