package monitoring

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"holdfast/test/harness"
)

func TestMetricsAndInfoCountWhatWasDone(t *testing.T) {
	t.Parallel()
	c, nodes := startWatched(t, 1)
	w := nodes[c.Nodes[0]]
	w.pipeline(50, func(i string) []string { return []string{"SET", "private" + i, "x"} })
	w.pipeline(7, func(i string) []string { return []string{"PEXPIRE", "private" + i, "1"} })
	for _, wrong := range [][]string{{"LPOP", "private9"}, {"LPOP"}, {"private"}} {
		if _, err := w.Try(wrong...); err == nil {
			t.Fatalf("%q succeeded", wrong)
		}
	}
	w.Do("LOCK.ACQUIRE", "private", "600000", "OWNER", "private")
	w.send([]string{"LOCK.ACQUIRE", "private", "1", "WAIT", "0"})
	w.send([]string{"BLPOP", "private", "0"})
	w.send([]string{"SUBSCRIBE", "private1", "private2"}, []string{"PSUBSCRIBE", "private*"})
	w.Do("CONFIG", "SET", "maxmemory", "50000000")
	w.Do("RAFT", "SNAPSHOT")

	w.awaitMetrics(map[string]float64{
		`commands_total{command="set"}`:                            50,
		`command_duration_seconds_bucket{command="set",le="+Inf"}`: 50,
		`commands_total{command="raft|snapshot"}`:                  1,
		`commands_failed_total{command="lpop"}`:                    1,
		`commands_rejected_total{command="lpop"}`:                  1,
		`errors_total{code="WRONGTYPE"}`:                           1,
		`errors_total{code="ERR"}`:                                 2,
		`errors_total{code="UNCERTAIN"}`:                           0,

		"memory_limit_bytes": 50e6, "keys": 43, "keys_expired_total": 7, "pubsub_channels": 2, "pubsub_patterns": 1,
		"locks": 1, "lock_holders": 1, "lock_waiters": 1, "clients": 3, "clients_blocked": 2, "clients_subscribed": 1,
		"serving": 1, "raft_leader": 1, "raft_elections_total": 1, "snapshot_duration_seconds_count": 1,
	})
	got := w.metrics()
	if batches := got["commit_duration_seconds_count"]; batches < 4 || got["batch_requests_count"] != batches ||
		got["sync_duration_seconds_count"] < batches || got["commit_duration_seconds_sum"] <= 0 || got["batch_size_bytes_sum"] < 500 {
		t.Errorf("the batches do not add up: %v", got)
	}
	if used := w.InfoInt("memory", "used_memory"); got["memory_used_bytes"] != float64(used) {
		t.Errorf("the data takes %v bytes, but %d in INFO", got["memory_used_bytes"], used)
	}
	if expired, channels := w.InfoInt("stats", "expired_keys"), w.InfoInt("stats", "pubsub_channels"); expired != 7 || channels != 2 {
		t.Errorf("INFO has %d expired keys and %d channels", expired, channels)
	}

	text := w.try("/metrics").body
	if strings.Contains(text, "private") {
		t.Error("a client's text is in the metrics")
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v %v", problems, err)
	}
	checkDocumented(t, text)

	harness.Eventually(t, "INFO to show a burst", func() error {
		w.pipeline(1000, func(string) []string { return []string{"GET", "a"} })
		if pace := w.InfoInt("stats", "instantaneous_ops_per_sec"); pace < 500 {
			return fmt.Errorf("it shows %d a second", pace)
		}
		return nil
	})
	w.Do("CONFIG", "RESETSTAT")
	if expired := w.InfoInt("stats", "expired_keys"); expired != 0 {
		t.Errorf("%d expired keys after a reset", expired)
	}
}

// checkDocumented requires that the manual names each metric, and no other.
func checkDocumented(t *testing.T, metrics string) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	names := func(pattern, text string) []string {
		found := map[string]bool{}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found[strings.TrimSuffix(match[1], "_bucket")] = true
		}
		return slices.Sorted(maps.Keys(found))
	}
	if have, told := names(`# TYPE (holdfast_\w+)`, metrics), names(`(holdfast_\w+)`, string(manual)); !slices.Equal(have, told) {
		t.Errorf("the metrics are\n%v\nand the manual has\n%v", have, told)
	}
}

func TestTheReportStaysSmallWhateverTheLocks(t *testing.T) {
	t.Parallel()
	c, nodes := startWatched(t, 1)
	w := nodes[c.Nodes[0]]
	w.pipeline(3000, func(i string) []string { return []string{"LOCK.ACQUIRE", "lock" + i, "600000"} })
	huge := strings.Repeat("\xff", 1<<20)
	w.send([]string{"SELECT", "15"}, []string{"LOCK.ACQUIRE", huge, "600000", "OWNER", huge}, []string{"LOCK.ACQUIRE", huge, "1", "WAIT", "0"})
	w.await("/status.json", http.StatusOK, `"held":3001,"waiters":1,"listed":[{"db":15,"name":"\\xff\\xff`)

	body := w.try("/status.json").body
	var report struct {
		Locks struct{ Listed []json.RawMessage }
	}
	if err := json.Unmarshal([]byte(body), &report); err != nil || len(report.Locks.Listed) != 100 || len(body) > 32<<10 {
		t.Errorf("%d bytes list %d locks (%v)", len(body), len(report.Locks.Listed), err)
	}
}
