//go:build redis

package conformance

import (
	"slices"
	"strings"
	"testing"

	"holdfast/core"
	"holdfast/core/command"
	"holdfast/server/client"
	"holdfast/test/conformance/target"
)

// completeGroups are those of which Holdfast has every command.
var completeGroups = []string{
	"string", "hash", "list", "set", "sorted-set", "bitmap", "stream", "generic", "pubsub", "transactions",
}

// leftOut are the commands of those groups that need Redis's own serialization.
var leftOut = []string{"dump", "restore", "migrate"}

// aritiesOf72 has those that have changed since Redis 7.0.
var aritiesOf72 = map[string]int64{"zrank": -3, "zrevrank": -3}

// channelsAsKeys take no keys, but Redis gives their channels' positions so that Redis Cluster can route them.
var channelsAsKeys = []string{"ssubscribe", "sunsubscribe"}

func TestEveryCommandOfRedisIsInTheTable(t *testing.T) {
	conn, err := client.Dial(t.Context(), target.Redis(t, "").Addr, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	ask := func(args ...string) client.Value {
		answer, err := conn.Do(t.Context(), args...)
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}

	groups := map[string]bool{}
	for name, docs := range ask("COMMAND", "DOCS").Map() {
		if group := docs.Map()["group"].Text; slices.Contains(completeGroups, group) && !slices.Contains(leftOut, name) {
			groups[group] = true
			checkDescription(t, core.Lookup([]byte(name)), ask("COMMAND", "INFO", name).Items[0])
		}
	}
	if len(groups) != len(completeGroups) {
		t.Errorf("Redis has only the groups %v", groups)
	}
}

// checkDescription compares a command and its subcommands with an entry of COMMAND INFO.
func checkDescription(t *testing.T, ours *command.Info, theirs client.Value) {
	const name, arity, firstKey, lastKey, keyStep, subcommands = 0, 1, 3, 4, 5, 9

	t.Helper()
	fields := theirs.Items
	if ours == nil {
		t.Errorf("%s is missing", fields[name].Text)
		return
	}
	got := [...]int64{int64(ours.Arity), int64(ours.Keys.First), int64(ours.Keys.Last), int64(ours.Keys.Step)}
	want := [...]int64{fields[arity].Int, fields[firstKey].Int, fields[lastKey].Int, fields[keyStep].Int}
	if newer, changed := aritiesOf72[ours.Name]; changed {
		want[0] = newer
	}
	if slices.Contains(channelsAsKeys, ours.Name) {
		copy(want[1:], got[1:])
	}
	if got != want {
		t.Errorf("%s has the arity, first key, last key and step %v, want %v", ours.Name, got, want)
	}
	if got, want := ours.Keys.CountAt, keyCountPosition(theirs); got != want {
		t.Errorf("%s has its count of keys at %d, want %d", ours.Name, got, want)
	}
	for _, sub := range fields[subcommands].Items {
		_, own, _ := strings.Cut(sub.Items[name].Text, "|")
		checkDescription(t, ours.Subcommand([]byte(own)), sub)
	}
}

// keyCountPosition returns where an entry of COMMAND INFO puts numkeys, or 0.
func keyCountPosition(entry client.Value) int {
	const keySpecs = 8

	for _, item := range entry.Items[keySpecs].Items {
		if spec := item.Map(); spec["find_keys"].Map()["type"].Text == "keynum" {
			return int(spec["begin_search"].Map()["spec"].Map()["index"].Int)
		}
	}
	return 0
}
