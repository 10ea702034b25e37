package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"holdfast/cluster/api"
	"holdfast/test/harness"
)

func TestAnOutageAsProbesMetricsAndStatusShowIt(t *testing.T) {
	t.Parallel()
	c, nodes := startWatched(t, 3)
	leader := nodes[c.Leader()]
	survivor, late := nodes[c.Except(leader.Node)[0]], nodes[c.Except(leader.Node)[1]]
	for _, w := range nodes {
		w.await("/readyz", http.StatusOK, "ok")
	}
	survivor.Do("LOCK.ACQUIRE", "job", "600000", "OWNER", "ann")

	// A follower can serve through the leader long before it has caught up.
	late.Kill()
	for range 10 {
		leader.pipeline(20, func(i string) []string { return []string{"SET", i, strings.Repeat("x", 100_000)} })
	}
	survivor.awaitMetrics(map[string]float64{`member_reachable{member="` + late.ID + `"}`: 0, "raft_spare_voters": 0})
	harness.Eventually(t, "the dead member to lag", func() error {
		if lag := survivor.metrics()[`member_lag_entries{member="`+late.ID+`"}`]; lag < 10 {
			return fmt.Errorf("its lag is %v", lag)
		}
		return nil
	})
	if got := status(t, survivor, 0); !got.Serving || got.Leader == nil || *got.Spare != 0 || len(got.Members) != 3 {
		t.Errorf("status with one node down: %+v", got)
	}
	written := leader.InfoInt("raft", "raft_applied_index")
	late.Launch()
	late.await("/readyz", http.StatusOK, "ok")
	if applied := late.InfoInt("raft", "raft_applied_index"); applied < written {
		t.Errorf("ready at entry %d of %d", applied, written)
	}

	leader = nodes[c.Leader()]
	survivor, late = nodes[c.Except(leader.Node)[0]], nodes[c.Except(leader.Node)[1]]
	survivor.await("/readyz", http.StatusOK, "ok")
	elections := survivor.metrics()["raft_elections_total"]
	leader.Kill()
	survivor.AwaitServing()
	if now := survivor.metrics()["raft_elections_total"]; now <= elections {
		t.Errorf("%v elections before the leader died, and %v after", elections, now)
	}

	// The very next probe must know, although no link has broken.
	logged := len(survivor.Output())
	late.Pause()
	survivor.expect("/readyz", http.StatusServiceUnavailable, "not ready")
	late.Kill()
	survivor.await("/readyz", http.StatusServiceUnavailable, "not in touch with a leader")
	survivor.expect("/livez", http.StatusOK, "ok")
	survivor.expect("/status.json", http.StatusOK, `"owner":"ann"`)
	survivor.awaitMetrics(map[string]float64{"serving": 0, "raft_spare_voters": -1, "locks": 1})
	if got := status(t, survivor, 1); got.Serving || got.Leader != nil || *got.Spare != -1 || !strings.Contains(got.Error, "TRYAGAIN") {
		t.Errorf("status without a majority: %+v", got)
	}
	if got := status(t, late, 1); got.Serving || got.Spare != nil || got.Members == nil || got.Error == "" {
		t.Errorf("status of a dead node: %+v", got)
	}
	if news := survivor.Output()[logged:]; strings.Count(news, "\n") > 6 {
		t.Errorf("without a majority, the log floods:\n%s", news)
	}
}

type statusReport struct {
	Serving bool
	Error   string
	Leader  *string
	Spare   *int `json:"spare_voters"`
	Members []api.Member
}

func status(t *testing.T, of watched, wantExit int) (report statusReport) {
	t.Helper()
	cmd := harness.Command(t, "status", "--json", "--addr", of.Addr)
	output, _ := cmd.Output() // the exit status says more
	if err := json.Unmarshal(output, &report); err != nil || cmd.ProcessState.ExitCode() != wantExit {
		t.Fatalf("status --json: %s (%v):\n%s", cmd.ProcessState, err, output)
	}
	return report
}

func TestANodeThatStandsByIsAliveAndNotReady(t *testing.T) {
	t.Parallel()
	w := addWatched(t, harness.New(t), "--standby")
	w.Start()
	w.await("/livez", http.StatusOK, "ok")
	w.expect("/readyz", http.StatusServiceUnavailable, "has yet to join")
	w.expect("/status.json", http.StatusOK, `"loading":true`)
	w.awaitMetrics(map[string]float64{"loading": 1, "serving": 0})
}
