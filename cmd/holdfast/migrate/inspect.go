package migrate

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
)

// info is the fields of INFO. A section's heading is a field without a value.
type info map[string]string

func readInfo(ctx context.Context, l *link) (info, error) {
	reply, err := l.do(ctx, "INFO")
	return parseFields(reply.Text, "\n", ":"), err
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

type database struct{ keys, expiringHashes int64 }

// databases returns those that have keys.
func (i info) databases() map[int]database {
	all := map[int]database{}
	for name, value := range i {
		digits, isDatabase := strings.CutPrefix(name, "db")
		if db, err := strconv.Atoi(digits); isDatabase && err == nil {
			counts := parseFields(value, ",", "=")
			all[db] = database{keys: integer(counts["keys"]), expiringHashes: integer(counts["subexpiry"])}
		}
	}
	return all
}

// integer returns 0 for what is none.
func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// inspect makes sure that there are two servers, and that both will do.
func (r *run) inspect(ctx context.Context) (source, target info, err error) {
	if source, err = readInfo(ctx, r.source); err != nil {
		return nil, nil, err
	}
	if target, err = readInfo(ctx, r.target); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(source.checkKind(r.Source.Name), target.checkKind(r.Target.Name)); err != nil {
		return nil, nil, err
	}
	switch {
	case source.identity() != "" && source.identity() == target.identity():
		err = fmt.Errorf("%s and %s are the same server or cluster: the URL names Redis, and --addr Holdfast", r.Source.Name, r.Target.Name)
	case source["master_link_status"] == "down":
		err = fmt.Errorf("%s is a replica that has lost its master, so its keys may be old or missing: name the master", r.Source.Name)
	case target["role"] == "slave":
		err = fmt.Errorf("%s is a replica: name its master", r.Target.Name)
	}
	return source, target, err
}

// checkEvictions notices a Redis that has made room by dropping keys.
func (r *run) checkEvictions(ctx context.Context, before info) error {
	// A new connection, since Redis may have closed an idle one.
	target, err := connect(ctx, r.Target, r.Timeout)
	if err != nil {
		return err
	}
	defer target.close()
	after, err := readInfo(ctx, target)
	if evicted := integer(after["evicted_keys"]) - integer(before["evicted_keys"]); evicted > 0 {
		r.problem("up to %d keys that %s evicted meanwhile: raise its maxmemory", evicted, r.Target.Name)
	}
	return err
}
