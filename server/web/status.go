package web

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"holdfast/cluster/api"
	"holdfast/cluster/histogram"
	"holdfast/core"
	"holdfast/core/acl"
)

//go:embed page
var pageFiles embed.FS

func page() http.Handler {
	files, _ := fs.Sub(pageFiles, "page") // fails only for a malformed name
	return http.FileServerFS(files)
}

// These bound a report, whatever the clients have done.
const maxTextBytes = 200

var censusLimits = core.CensusLimits{Locks: 100, PerLock: 4}

// A report is all that the page shows. Its counters only grow: the page makes
// rates and percentiles of the difference between two reports.
type report struct {
	Version   string   `json:"version"`
	UptimeMs  int64    `json:"uptime_ms"`
	ID        string   `json:"id"`
	ClusterID string   `json:"cluster_id"`
	Role      api.Role `json:"role"`
	Leader    string   `json:"leader"`
	Serving   bool     `json:"serving"`
	Loading   bool     `json:"loading"`

	ElectionTimeoutMs int64  `json:"election_timeout_ms"`
	Term              uint64 `json:"term"`
	Elections         int64  `json:"elections"`
	Committed         uint64 `json:"commit_index"`
	Applied           uint64 `json:"applied_index"`

	Members []api.Member `json:"members"` // null until the node is one
	Margin  string       `json:"margin"`

	MemoryBytes    int64 `json:"memory_bytes"`
	MaxMemoryBytes int64 `json:"max_memory_bytes"`
	Keys           int64 `json:"keys"`
	Clients        int64 `json:"clients"`
	Blocked        int64 `json:"blocked"`

	BoundsNs []int64                  `json:"bounds_ns"`
	Commands map[string]commandReport `json:"commands"`
	Commits  latencies                `json:"commits"`
	Syncs    latencies                `json:"syncs"`

	Locks *locksReport `json:"locks"` // null while the data is loading
}

type commandReport struct {
	Calls   int64     `json:"calls"`
	Errors  int64     `json:"errors"`
	Latency latencies `json:"latency"`
}

// latencies counts the times up to each of a report's bounds, and lastly all of them.
type latencies []uint64

func latenciesOf(r histogram.Reading) (counts latencies) {
	for _, bound := range latencyScale.bounds {
		counts = append(counts, r.AtMost(bound))
	}
	return append(counts, r.Count)
}

func (s *Server) serveStatus(w http.ResponseWriter, r *http.Request) {
	members, _ := s.node.Members(r.Context()) // first, since it may wait; a node that is no member has none
	status, activity, figures := s.node.Status(), s.node.Activity(), s.clients.Figures()
	out := report{
		Version: figures.Version, UptimeMs: figures.Uptime.Milliseconds(),
		ID: status.ID, ClusterID: status.ClusterID, Role: status.Role, Leader: status.Leader, Serving: status.Serving, Loading: status.Loading,
		ElectionTimeoutMs: status.ElectionTimeout.Milliseconds(),
		Term:              status.Term, Elections: activity.Elections, Committed: status.CommitIndex, Applied: status.AppliedIndex,
		Members:     members,
		MemoryBytes: status.MemoryBytes, MaxMemoryBytes: status.MaxMemoryBytes,
		Keys: status.Keys, Clients: figures.Clients, Blocked: figures.Blocked,
		BoundsNs: latencyScale.bounds, Commands: map[string]commandReport{},
		Commits: latenciesOf(activity.Commits), Syncs: latenciesOf(activity.Syncs),
	}
	if len(members) > 0 {
		out.Margin = api.MarginOf(members).String()
	}
	for _, c := range figures.Commands {
		out.Commands[c.Name] = commandReport{c.Calls + c.Rejected, c.Failed + c.Rejected, latenciesOf(c.Latency)}
	}
	census, err := s.node.Locks(censusLimits)
	// A node that replays its log may have learnt meanwhile that it is closed.
	reader := s.admit(w, r, statusCommand)
	if reader == nil {
		return
	}
	if err == nil && !status.Loading {
		out.Locks = reportLocks(census, reader)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(out) // fails only if the reader has gone
}

type locksReport struct {
	Held    int          `json:"held"`
	Waiters int          `json:"waiters"`
	Listed  []lockReport `json:"listed"`
}

type lockReport struct {
	DB          int            `json:"db"`
	Name        string         `json:"name"`
	Permits     int64          `json:"permits"`
	Holders     int            `json:"holders"`
	Waiters     int            `json:"waiters"`
	NextToLapse []holderReport `json:"next_to_lapse,omitempty"`
	NextInLine  []waiterReport `json:"next_in_line,omitempty"`
}

type holderReport struct {
	Owner  string `json:"owner"`
	Token  int64  `json:"token"`
	LeftMs int64  `json:"left_ms"`
}

type waiterReport struct {
	Owner string `json:"owner"`
	Node  string `json:"node"`
}

// reportLocks counts all locks, and lists those that the user may read.
func reportLocks(census core.LockCensus, reader *acl.User) *locksReport {
	out := &locksReport{Held: census.Locks, Waiters: census.Waiters, Listed: []lockReport{}}
	for _, l := range census.Listed {
		if !reader.MayAccess(l.Name, acl.Read) {
			continue
		}
		lock := lockReport{DB: l.DB, Name: legible(l.Name), Permits: l.Permits, Holders: l.Holders, Waiters: l.Waiters}
		for _, h := range l.NextToLapse {
			lock.NextToLapse = append(lock.NextToLapse, holderReport{legible(h.Owner), h.Token, h.LeftUs / 1000})
		}
		for _, w := range l.NextInLine {
			lock.NextInLine = append(lock.NextInLine, waiterReport{legible(w.Owner), w.Origin})
		}
		out.Listed = append(out.Listed, lock)
	}
	return out
}

// legible makes a client's bytes fit to be read. It escapes what is not text or
// would not show, such as a mark that reverses what follows, and cuts what is long.
func legible(text string) string {
	shown, rest := text, ""
	if len(text) > maxTextBytes {
		end := maxTextBytes
		for end > maxTextBytes-utf8.UTFMax+1 && !utf8.RuneStart(text[end]) {
			end--
		}
		shown, rest = text[:end], "… ("+strconv.Itoa(len(text))+" bytes)"
	}
	quoted := strconv.Quote(shown)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) + rest
}
