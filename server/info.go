package server

import (
	"fmt"
	"maps"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

type infoSection struct {
	title string
	write func(*report)
}

var infoSections = []infoSection{
	{"Server", (*report).server},
	{"Clients", (*report).clients},
	{"Memory", (*report).memory},
	{"Persistence", (*report).persistence},
	{"Stats", (*report).stats},
	{"Replication", (*report).replication},
	{"CPU", (*report).cpu},
	{"Commandstats", (*report).commandStats},
	{"Errorstats", (*report).errorStats},
	{"Cluster", (*report).cluster},
	{"Raft", (*report).raft},
	{"Keyspace", (*report).keyspace},
}

// A report is the text of INFO in the making.
type report struct {
	of     *Server
	addr   net.Addr // where the client reached it
	mode   string
	status api.Status
	text   []byte
	title  string // of the section, until its heading is written
}

func (c *conn) info(args [][]byte) error {
	c.writeInfo(args, infoSections)
	return nil
}

func (c *conn) writeInfo(args [][]byte, sections []infoSection) {
	named := func(name string) bool {
		return slices.ContainsFunc(args[1:], func(arg []byte) bool { return is(arg, name) })
	}
	all := named("all") || named("everything")
	usual := len(args) == 1 || named("default")
	r := report{of: c.server, addr: c.socket.conn.LocalAddr(), mode: c.mode(), status: c.server.backend.Status()}
	for _, section := range sections {
		if all || named(section.title) || usual && section.title != "Commandstats" {
			r.title = section.title
			section.write(&r)
		}
	}
	c.local.Verbatim(string(r.text))
}

// heading starts the section, unless it has been started.
func (r *report) heading() {
	if r.title == "" {
		return
	}
	if len(r.text) > 0 {
		r.text = append(r.text, "\r\n"...)
	}
	r.text, r.title = fmt.Appendf(r.text, "# %s\r\n", r.title), ""
}

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (r *report) word(name, value string) {
	r.heading()
	r.text = fmt.Appendf(r.text, "%s:%s\r\n", name, oneLine.Replace(value))
}

func (r *report) figure(name string, value int64) { r.word(name, strconv.FormatInt(value, 10)) }

func (r *report) server() {
	r.word("redis_version", redisVersion)
	r.word("holdfast_version", r.of.config.Version)
	r.word("redis_mode", r.mode)
	r.word("os", runtime.GOOS+" "+runtime.GOARCH)
	r.figure("arch_bits", strconv.IntSize)
	r.word("go_version", runtime.Version())
	r.figure("process_id", int64(os.Getpid()))
	r.word("run_id", r.of.runID)
	if addr, ok := r.addr.(*net.TCPAddr); ok {
		r.figure("tcp_port", int64(addr.Port))
	}
	r.figure("server_time_usec", time.Now().UnixMicro())
	uptime := r.of.uptime()
	r.figure("uptime_in_seconds", int64(uptime/time.Second))
	r.figure("uptime_in_days", int64(uptime/(24*time.Hour)))
}

func (r *report) clients() {
	r.figure("connected_clients", int64(r.of.clients()))
	r.figure("maxclients", r.of.maxClients.Load())
	r.figure("blocked_clients", r.of.stats.blocked.Load())
	r.figure("pubsub_clients", int64(len(r.of.connections(isSubscriber))))
	r.figure("tracking_clients", int64(r.of.backend.TrackingStats().Clients))
}

func (r *report) memory() {
	r.figure("used_memory", r.status.MemoryBytes)
	r.word("used_memory_human", humanBytes(r.status.MemoryBytes))
	if size, known := residentBytes(); known {
		r.figure("used_memory_rss", size)
		r.word("used_memory_rss_human", humanBytes(size))
	}
	r.figure("maxmemory", r.status.MaxMemoryBytes)
	r.word("maxmemory_human", humanBytes(r.status.MaxMemoryBytes))
	r.word("maxmemory_policy", evictionPolicy)
	r.figure("total_system_memory", r.of.config.MemoryBytes)
	r.figure("mem_clients_normal", int64(r.of.buffers.UsedBytes()))
}

func (r *report) persistence() { r.figure("loading", bit(r.status.Loading)) }

func (r *report) stats() {
	stats := &r.of.stats
	r.figure("total_connections_received", stats.accepted.Load())
	r.figure("total_commands_processed", stats.commands.Load())
	r.figure("instantaneous_ops_per_sec", stats.pace.perSecond(r.of.uptime(), stats.commands.Load()))
	r.figure("total_net_input_bytes", stats.inputBytes.Load())
	r.figure("total_net_output_bytes", stats.outputBytes.Load())
	r.figure("rejected_connections", stats.rejected.Load())
	r.figure("evicted_clients", stats.evicted.Load())
	r.figure("expired_keys", max(r.status.ExpiredKeys-stats.expiredBefore.Load(), 0))
	r.figure("pubsub_channels", r.status.Channels)
	r.figure("pubsub_patterns", r.status.Patterns)
	r.figure("pubsubshard_channels", r.status.ShardChannels)
	r.figure("total_error_replies", stats.errors.total.Load())
	r.figure("client_output_buffer_limit_disconnections", stats.overflowed.Load())
	tracked := r.of.backend.TrackingStats()
	r.figure("tracking_total_keys", int64(tracked.Keys))
	r.figure("tracking_total_items", int64(tracked.Items))
	r.figure("tracking_total_prefixes", int64(tracked.Prefixes))
}

func (r *report) cpu() {
	if system, user, known := cpuSeconds(); known {
		r.word("used_cpu_sys", fmt.Sprintf("%.6f", system))
		r.word("used_cpu_user", fmt.Sprintf("%.6f", user))
	}
}

func (r *report) commandStats() {
	r.heading()
	byName := func(a, b *tally) int { return strings.Compare(a.info.Name, b.info.Name) }
	for _, t := range slices.SortedFunc(maps.Values(r.of.stats.tallies), byName) {
		calls, us, rejected := t.calls.Load(), t.nanos.Load()/1000, t.rejected.Load()
		if calls > 0 || rejected > 0 {
			r.word("cmdstat_"+t.info.Name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				calls, us, float64(us)/float64(max(calls, 1)), rejected, t.failed.Load()))
		}
	}
}

func (r *report) errorStats() {
	r.heading()
	counts := r.of.stats.errors.read()
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.word("errorstat_"+code, fmt.Sprintf("count=%d", counts[code]))
	}
}

// Every node takes writes, which to a Redis client makes it a master.
func (r *report) replication() {
	r.word("role", "master")
	r.figure("connected_slaves", 0)
}

func (r *report) cluster() { r.figure("cluster_enabled", 0) }

func (r *report) raft() {
	s := r.status
	r.word("raft_id", s.ID)
	r.word("raft_cluster_id", s.ClusterID)
	r.word("raft_role", string(s.Role))
	r.word("raft_leader", s.Leader)
	r.figure("raft_serving", bit(s.Serving))
	r.figure("raft_voters", int64(s.Voters))
	r.figure("raft_term", int64(s.Term))
	r.figure("raft_last_index", int64(s.LastIndex))
	r.figure("raft_commit_index", int64(s.CommitIndex))
	r.figure("raft_applied_index", int64(s.AppliedIndex))
	r.figure("raft_snapshot_index", int64(s.SnapshotIndex))
}

// keyspace is a read like any other, and so needs a leader. Without one the
// section is left out, since an empty one would say that there are no keys.
func (r *report) keyspace() {
	if !r.status.Serving {
		return
	}
	answer, err := r.of.ask(wire.Command{Args: [][]byte{[]byte(core.KeyspaceStats)}}, false)
	if err != nil {
		return
	}
	r.heading()
	counts := wire.NewReader(answer)
	for db := range reply.Next(&counts).Len {
		reply.Next(&counts)
		keys, expires := reply.Next(&counts).Int, reply.Next(&counts).Int
		if keys > 0 {
			// Clients require avg_ttl. Zero is Redis's word for "no estimate".
			r.word("db"+strconv.Itoa(db), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=0", keys, expires))
		}
	}
}

// humanBytes prints a size as Redis does, such as "1.50M".
func humanBytes(n int64) string {
	if n < 1024 {
		return strconv.FormatInt(n, 10) + "B"
	}
	size, units := float64(n)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.2f%c", size, units[0])
}
