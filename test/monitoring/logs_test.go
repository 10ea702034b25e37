package monitoring

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"holdfast/test/harness"
)

type logLine struct {
	Level   string `json:"@level"`
	Message string `json:"@message"`
	Trouble string `json:"@warn"` // hclog could not encode the fields
	Member  string
	Clients string
	Error   any // Raft logs values of every kind under this name
}

// parseLog requires that every line is JSON.
func parseLog(t *testing.T, output string) (lines []logLine) {
	t.Helper()
	for text := range strings.Lines(output[:strings.LastIndex(output, "\n")+1]) {
		var line logLine
		if err := json.Unmarshal([]byte(text), &line); err != nil || line.Message == "" || line.Trouble != "" {
			t.Fatalf("not a line of a JSON log (%v): %s", err, text)
		}
		lines = append(lines, line)
	}
	return lines
}

// keepBusy writes, reads and probes for so much of the cluster's time.
func keepBusy(w watched, span time.Duration) {
	w.t.Helper()
	w.Do("SET", "timer", "", "PX", strconv.FormatInt(span.Milliseconds(), 10))
	harness.Eventually(w.t, "a key to expire", func() error {
		w.Do("INCR", "counter")
		w.try("/readyz")
		w.try("/metrics")
		if w.Do("EXISTS", "timer").Int != 0 {
			return errors.New("it exists")
		}
		return nil
	})
}

func TestTheLogIsQuietAndNamesADeadPeerOnce(t *testing.T) {
	t.Parallel()
	c, nodes := startWatched(t, 3, "--log-format", "json")
	leader := nodes[c.Leader()]
	follower, victim := nodes[c.Except(leader.Node)[0]], nodes[c.Except(leader.Node)[1]]
	seen := map[string]int{}
	news := func(w watched) []logLine {
		lines := parseLog(t, w.Output())[seen[w.ID]:]
		seen[w.ID] += len(lines)
		return lines
	}
	for _, w := range nodes {
		if lines := news(w); len(lines) > 12 || lines[0].Clients != w.Addr || strings.Contains(w.Output(), "starting election") {
			t.Errorf("%s starts with %+v", w.ID, lines)
		}
	}
	keepBusy(follower, harness.ElectionTimeout)
	for _, w := range nodes {
		for _, line := range news(w) {
			if line.Message != "member is reachable again" { // one that was slow to start
				t.Errorf("with all well, %s logs %+v", w.ID, line)
			}
		}
	}

	victim.Kill()
	keepBusy(follower, 3*harness.ElectionTimeout)
	for _, w := range []watched{leader, follower} {
		harness.Eventually(t, w.ID+" to report its peer", func() error {
			if len(parseLog(t, w.Output())) == seen[w.ID] {
				return errors.New("it has logged nothing")
			}
			return nil
		})
		if lines := news(w); len(lines) != 1 || lines[0].Message != "member is unreachable" || lines[0].Member != victim.ID {
			t.Errorf("with %s down, %s logs %+v", victim.ID, w.ID, lines)
		}
	}
}

func TestRaftsLinesAndTheLastErrorAreJSONToo(t *testing.T) {
	t.Parallel()
	c, _ := startWatched(t, 2, "--log-format", " JSON", "--log-level", "trace")
	leaver := c.Nodes[1]
	leaver.Do("RAFT", "SNAPSHOT")
	c.Nodes[0].Do("RAFT", "LEAVE", leaver.ID)
	leaver.Wait()
	c.Nodes[0].Stop()
	parseLog(t, c.Nodes[0].Output())
	if output := leaver.Output(); !strings.Contains(output, `"@module":"raft"`) {
		t.Errorf("no line of Raft's in:\n%s", output)
	}
	expectLastError(t, leaver.Output(), "was removed from its cluster")

	for want, flags := range map[string][]string{
		"--password-file":  {"--password-file", "missing\nfile", "--log-level", "off"},
		"needs the secret": {"--standby"},
	} {
		output, status := harness.Run(t, append([]string{"serve", "--log-format=json"}, flags...)...)
		if expectLastError(t, output, want); status == 0 {
			t.Errorf("%q exited with 0", flags)
		}
	}
}

func expectLastError(t *testing.T, output, mention string) {
	t.Helper()
	if !slices.ContainsFunc(parseLog(t, output), func(line logLine) bool {
		text, _ := line.Error.(string)
		return line.Level == "error" && line.Message == "exiting" && strings.Contains(text, mention)
	}) {
		t.Errorf("no exit for %q in:\n%s", mention, output)
	}
}
