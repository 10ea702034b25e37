package migrate

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"holdfast/server/client"
)

// info is the fields of INFO. A section's heading is a field without a value.
type info map[string]string

// readInfo bypasses the guard, which depends on it.
func readInfo(ctx context.Context, l *link) (info, error) {
	replies, err := l.exchange(ctx, command{"INFO"})
	if err != nil {
		return nil, err
	}
	if replies[0].Kind == client.KindError {
		return nil, fmt.Errorf("%s refused INFO (%s), without which no copy is safe: give the user +info, or undo its rename-command",
			l.name, strings.TrimSpace(replies[0].Text))
	}
	return parseFields(replies[0].Text, "\n", ":"), nil
}

func parseFields(text, between, within string) map[string]string {
	fields := map[string]string{}
	for field := range strings.SplitSeq(text, between) {
		name, value, _ := strings.Cut(strings.TrimSpace(field), within)
		fields[name] = value
	}
	return fields
}

func (i info) isHoldfast() bool { return i["holdfast_version"] != "" }

// identity is the same for all nodes of a Holdfast cluster.
func (i info) identity() string { return cmp.Or(i["raft_cluster_id"], i["run_id"]) }

// checkKind refuses a server that does not hold a whole keyspace.
func (i info) checkKind(name string) error {
	mode := cmp.Or(i["redis_mode"], i["server_mode"]) // the second is Valkey's
	_, listsKeys := i["# Keyspace"]
	switch {
	case mode == "sentinel":
		return fmt.Errorf("%s is a Sentinel, which holds no keys: name the master that SENTINEL GET-MASTER-ADDR-BY-NAME gives", name)
	case mode == "cluster" || i["cluster_enabled"] == "1":
		return fmt.Errorf("%s is a node of a Redis Cluster, which holds only some of the keys: name a standalone Redis", name)
	case i["loading"] == "1" || !listsKeys:
		return fmt.Errorf("%s does not list its databases: it may be starting, or have no leader", name)
	}
	return nil
}

type database struct{ keys, expiringKeys, expiringHashes int64 }

// databases returns those that have keys.
func (i info) databases() map[int]database {
	all := map[int]database{}
	for name, value := range i {
		digits, isDatabase := strings.CutPrefix(name, "db")
		if db, err := strconv.Atoi(digits); isDatabase && err == nil {
			counts := parseFields(value, ",", "=")
			all[db] = database{keys: integer(counts["keys"]), expiringKeys: integer(counts["expires"]), expiringHashes: integer(counts["subexpiry"])}
		}
	}
	return all
}

func (i info) hasTTLs() bool {
	for _, d := range i.databases() {
		if d.expiringKeys > 0 {
			return true
		}
	}
	return false
}

// integer returns 0 for what is none.
func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// inspect makes sure that there are two servers and that both will do, and sets their guards.
func (r *run) inspect(ctx context.Context) (source info, err error) {
	if source, err = readInfo(ctx, r.source); err != nil {
		return nil, err
	}
	target, err := readInfo(ctx, r.target)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(source.checkKind(r.Source.Name), target.checkKind(r.Target.Name), r.checkRoles(source, target)); err != nil {
		return nil, err
	}
	if r.source.guard, err = newGuard(ctx, r.source, source, false); err != nil {
		return nil, err
	}
	r.target.guard, err = newGuard(ctx, r.target, target, true)
	return source, err
}

func (r *run) checkRoles(source, target info) error {
	switch {
	case source.identity() != "" && source.identity() == target.identity():
		return fmt.Errorf("%s and %s are the same server or cluster: the URL names Redis, and --addr Holdfast", r.Source.Name, r.Target.Name)
	case source["master_link_status"] == "down":
		return fmt.Errorf("%s is a replica that has lost its master, so its keys may be old or missing: name the master", r.Source.Name)
	case target["role"] == "slave":
		return fmt.Errorf("%s is a replica: name its master", r.Target.Name)
	}
	return nil
}

// checkEvictions has the last word on whether either server has evicted keys.
func (r *run) checkEvictions(ctx context.Context) error {
	for _, l := range []*link{r.source, r.target} {
		if err := l.reconnect(ctx); err != nil { // Redis may have closed an idle connection
			return err
		}
		if _, err := l.guard.measure(ctx, l); err != nil {
			return err
		}
	}
	return nil
}
