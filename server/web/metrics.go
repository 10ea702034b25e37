package web

import (
	"context"
	"log"
	"maps"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"holdfast/cluster/api"
	"holdfast/cluster/histogram"
	"holdfast/core"
	"holdfast/server"
)

const maxScrapes = 8

func (s *Server) metrics(errorLog *log.Logger) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorLog: errorLog, ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: maxScrapes,
	})
}

// A scale is the buckets that a histogram is shown in, and its values per unit shown.
type scale struct {
	bounds  []int64
	perUnit float64
}

var (
	latencyScale  = scale{histogram.Bounds(int64(50*time.Microsecond), int64(10*time.Second)), float64(time.Second)}
	snapshotScale = scale{histogram.Bounds(int64(10*time.Millisecond), int64(500*time.Second)), float64(time.Second)}
	runsScale     = scale{histogram.Bounds(1, 5000), 1}
	bytesScale    = scale{histogram.Bounds(100, 10e6), 1}
)

// collector reads the node's own counters at each scrape, and keeps none.
type collector struct{ *Server }

// Describe sends nothing, since which metrics there are depends on the node's state.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s, figures, status := scrape{out: out}, c.clients.Figures(), c.node.Status()
	s.with("version", figures.Version).with("id", status.ID).with("cluster_id", status.ClusterID).
		gauge("info", "Always 1. The labels say which node this is.", 1)
	s.clients(figures)
	s.commands(figures)
	s.raft(status)
	s.data(status)
	s.activity(c.node.Activity())
	// What a node cannot tell is left out, where a zero would mislead.
	if members, err := c.node.Members(context.Background()); err == nil {
		s.members(members)
	}
	if census, err := c.node.Locks(core.CensusLimits{}); err == nil && !status.Loading {
		s.gauge("locks", "Locks that are held.", int64(census.Locks))
		s.gauge("lock_holders", "Holders of locks. A semaphore may have several.", int64(census.Holders))
		s.gauge("lock_waiters", "Clients of all nodes that wait for a lock.", int64(census.Waiters))
	}
}

func (s scrape) clients(f server.Figures) {
	s.gauge("clients", "Open client connections.", f.Clients)
	s.gauge("clients_limit", "The setting maxclients.", f.MaxClients)
	s.gauge("clients_blocked", "Clients in a command that waits.", f.Blocked)
	s.gauge("clients_subscribed", "Clients with a subscription.", f.Subscribers)
	s.counter("connections_accepted_total", "Client connections accepted.", f.Accepted)
	s.counter("connections_rejected_total", "Client connections refused for maxclients.", f.Rejected)
	s.counter("connections_overflowed_total", "Clients disconnected for not reading their pushes.", f.Overflowed)
	s.counter("connections_evicted_total", "Clients disconnected for holding too much in buffers.", f.Evicted)
	s.gauge("clients_buffer_bytes", "What the large buffers of clients hold.", f.BufferBytes)
	s.counter("network_received_bytes_total", "Bytes read from clients.", f.InputBytes)
	s.counter("network_sent_bytes_total", "Bytes written to clients.", f.OutputBytes)
}

func (s scrape) commands(f server.Figures) {
	for _, command := range f.Commands {
		of := s.with("command", command.Name)
		of.counter("commands_total", "Commands run.", command.Calls)
		of.counter("commands_failed_total", "Commands that were run, and answered with an error.", command.Failed)
		of.counter("commands_rejected_total", "Commands refused without being run.", command.Rejected)
		of.histogram("command_duration_seconds", "Time to run a command, without any time spent blocked.", command.Latency, latencyScale)
	}
	for code, count := range f.Errors {
		s.with("code", code).counter("errors_total", "Error replies, by their first word.", count)
	}
}

func (s scrape) raft(status api.Status) {
	s.gauge("serving", "1 if the node is in touch with a leader that takes its commands.", bit(status.Serving))
	s.gauge("loading", "1 if commands get LOADING.", bit(status.Loading))
	s.gauge("raft_leader", "1 if this node leads.", bit(status.Role == api.Leader))
	s.gauge("raft_voters", "Members that have a vote.", int64(status.Voters))
	s.gauge("raft_term", "The current term.", int64(status.Term))
	s.gauge("raft_last_index", "The last entry of this node's log.", int64(status.LastIndex))
	s.gauge("raft_commit_index", "The last entry that this node knows to be committed.", int64(status.CommitIndex))
	s.gauge("raft_applied_index", "The last entry that this node has applied.", int64(status.AppliedIndex))
	s.gauge("raft_snapshot_index", "The last entry of this node's latest snapshot.", int64(status.SnapshotIndex))
}

func (s scrape) members(members []api.Member) {
	s.gauge("raft_spare_voters", "How many more voters the cluster can lose. Negative without a majority.", int64(api.MarginOf(members).Spare()))
	for _, member := range members {
		of := s.with("member", member.ID)
		of.gauge("member_reachable", "1 if the member answers this node.", bit(member.Reachable))
		of.gauge("member_lag_entries", "Entries by which the member's log, as last heard, is behind the longest.", int64(member.Lag))
	}
}

func (s scrape) data(status api.Status) {
	s.gauge("memory_used_bytes", "The accounted size of the data.", status.MemoryBytes)
	s.gauge("memory_limit_bytes", "The setting maxmemory, or 0 if there is no limit.", status.MaxMemoryBytes)
	s.gauge("keys", "Keys in all databases.", status.Keys)
	s.counter("keys_expired_total", "Keys removed because they expired.", status.ExpiredKeys)
	s.gauge("pubsub_channels", "Channels with a subscriber on any node.", status.Channels)
	s.gauge("pubsub_patterns", "Patterns with a subscriber on any node.", status.Patterns)
}

func (s scrape) activity(a api.Activity) {
	s.histogram("commit_duration_seconds", "Time from sending a batch of writes to having its results.", a.Commits, latencyScale)
	s.histogram("sync_duration_seconds", "Time to write and sync one record of the journal.", a.Syncs, latencyScale)
	s.histogram("batch_requests", "Requests in a batch of writes. A pipeline is one request.", a.BatchRuns, runsScale)
	s.histogram("batch_size_bytes", "Size of a batch of writes.", a.BatchBytes, bytesScale)
	s.counter("raft_elections_total", "Terms in which this node has found a leader.", a.Elections)
	s.histogram("snapshot_duration_seconds", "Time to write a snapshot.", a.Snapshots, snapshotScale)
	s.counter("snapshot_failures_total", "Snapshots that were due and could not be taken.", a.SnapshotFailures)
	s.counter("snapshot_loads_total", "Snapshots loaded, at the start or from a leader.", a.SnapshotLoads)
}

// A scrape sends metrics that have the same labels. A label's value is never a
// client's text: it is a name of Holdfast's own, or that of a member.
type scrape struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s scrape) with(label, value string) scrape {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, s.labels)
	return scrape{s.out, labels}
}

func (s scrape) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("holdfast_"+name, help, nil, s.labels)
}

func (s scrape) gauge(name, help string, value int64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.GaugeValue, float64(value))
}

func (s scrape) counter(name, help string, value int64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.CounterValue, float64(value))
}

func (s scrape) histogram(name, help string, r histogram.Reading, in scale) {
	buckets := make(map[float64]uint64, len(in.bounds))
	for _, bound := range in.bounds {
		buckets[float64(bound)/in.perUnit] = r.AtMost(bound)
	}
	s.out <- prometheus.MustNewConstHistogram(s.describe(name, help), r.Count, float64(r.Sum)/in.perUnit, buckets)
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
