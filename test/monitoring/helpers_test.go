package monitoring

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"holdfast/test/harness"
)

// A watched node has an HTTP port.
type watched struct {
	*harness.Node
	t   *testing.T
	url string
}

// startWatched forms a cluster, and waits until all its nodes serve.
func startWatched(t *testing.T, size int, flags ...string) (*harness.Cluster, map[*harness.Node]watched) {
	t.Helper()
	c, nodes := harness.New(t), map[*harness.Node]watched{}
	for range size {
		w := addWatched(t, c, flags...)
		nodes[w.Node] = w
	}
	c.Found()
	return c, nodes
}

// addWatched takes HTTP ports from the far end of the cluster's block.
func addWatched(t *testing.T, c *harness.Cluster, flags ...string) watched {
	addr := harness.Loopback(c.FirstPort + harness.BlockSize - 1 - len(c.Nodes))
	return watched{c.Add(slices.Concat(flags, []string{"--cluster-secret", harness.Secret, "--http-listen", addr})...), t, "http://" + addr}
}

type answer struct {
	status int
	header http.Header
	body   string
}

var httpClient = &http.Client{Timeout: harness.Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// try gives the status 0 if there is no answer.
func (w watched) try(path string, changes ...func(*http.Request)) answer {
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.url+path, nil)
	if err != nil {
		return answer{body: err.Error()}
	}
	for _, change := range changes {
		change(request)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header, string(body)}
}

func (w watched) check(path string, status int, mention string, changes ...func(*http.Request)) error {
	if got := w.try(path, changes...); got.status != status || !strings.Contains(got.body, mention) {
		return fmt.Errorf("%s of %s gave %d %.300q, want %d and %q", path, w.ID, got.status, got.body, status, mention)
	}
	return nil
}

func (w watched) expect(path string, status int, mention string, changes ...func(*http.Request)) {
	w.t.Helper()
	if err := w.check(path, status, mention, changes...); err != nil {
		w.t.Error(err)
	}
}

func (w watched) await(path string, status int, mention string) {
	w.t.Helper()
	harness.Eventually(w.t, path, func() error { return w.check(path, status, mention) })
}

// metrics returns the value of each series, such as `commands_total{command="get"}`.
func (w watched) metrics() map[string]float64 {
	values := map[string]float64{}
	for line := range strings.Lines(w.try("/metrics").body) {
		if line, ours := strings.CutPrefix(strings.TrimSpace(line), "holdfast_"); ours {
			series, value, _ := strings.Cut(line, " ")
			values[series], _ = strconv.ParseFloat(value, 64)
		}
	}
	return values
}

func (w watched) awaitMetrics(want map[string]float64) {
	w.t.Helper()
	harness.Eventually(w.t, "the metrics of "+w.ID, func() error {
		got := w.metrics()
		for series, value := range want {
			if have, found := got[series]; !found || have != value {
				return fmt.Errorf("%s is %v (found: %t), want %v", series, have, found, value)
			}
		}
		return nil
	})
}

// send has a connection of its own send the commands, and reads no reply.
func (w watched) send(commands ...[]string) {
	w.t.Helper()
	conn := w.Dial()
	for _, command := range commands {
		conn.Send(command...)
	}
	if err := conn.Flush(w.t.Context()); err != nil {
		w.t.Fatal(err)
	}
}

// pipeline runs so many commands, each of which must succeed.
func (w watched) pipeline(count int, command func(i string) []string) {
	w.t.Helper()
	conn := w.Dial()
	defer conn.Close()
	for i := range count {
		conn.Send(command(strconv.Itoa(i))...)
	}
	err := conn.Flush(w.t.Context())
	for i := 0; i < count && err == nil; i++ {
		_, err = conn.Receive(w.t.Context())
	}
	if err != nil {
		w.t.Fatal(err)
	}
}
