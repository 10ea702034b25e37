package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster"
	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
)

func parseServe(t *testing.T, dir string, flags ...string) cluster.Config {
	t.Helper()
	var parsed commandLine
	args := append([]string{"serve", "--dir", dir, "--cluster-secret", "secret"}, flags...)
	if _, err := newParser(&parsed).Parse(args); err != nil {
		t.Fatal(err)
	}
	config, err := parsed.Serve.clusterConfig(hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestDefaultAddresses(t *testing.T) {
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string][3]string{ // advertised to clients, bound for peers, advertised to peers
		"":                           {"127.0.0.1:6379", "127.0.0.1:16379", "127.0.0.1:16379"},
		"--listen db.example:7000":   {"db.example:7000", "db.example:17000", "db.example:17000"},
		"--listen [::1]:7000":        {"[::1]:7000", "[::1]:17000", "[::1]:17000"},
		"--listen :7000":             {host + ":7000", ":17000", host + ":17000"},
		"--listen [::]:7000":         {host + ":7000", "[::]:17000", host + ":17000"},
		"--peer-listen 0.0.0.0:7001": {"127.0.0.1:6379", "0.0.0.0:7001", host + ":7001"},

		"--advertise a:1 --peer-advertise b:2":                 {"a:1", "127.0.0.1:16379", "b:2"},
		"--listen :7000 --initial-cluster n1=a:17000,n2=b:1":   {host + ":7000", ":17000", "a:17000"},
		"--id n2 --initial-cluster n1=a:1,n2=b:2":              {"127.0.0.1:6379", "127.0.0.1:16379", "b:2"},
		"--initial-cluster n1=a:1,n2=b:2 --peer-advertise c:3": {"127.0.0.1:6379", "127.0.0.1:16379", "c:3"},
	} {
		config := parseServe(t, t.TempDir(), strings.Fields(flags)...)
		if got := [3]string{config.ClientAddr, config.PeerListen, config.PeerAdvertise}; got != want {
			t.Errorf("%q gives %q, want %q", flags, got, want)
		}
	}
}

func TestFounderWithoutIDFindsItsEntryByTheStoredName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	dir, err := datadir.Open(disk.OS{}, path, "n2")
	if err != nil {
		t.Fatal(err)
	}
	if err := dir.Close(); err != nil {
		t.Fatal(err)
	}
	if got := parseServe(t, path, "--initial-cluster", "n1=a:1,n2=b:2").PeerAdvertise; got != "b:2" {
		t.Errorf("it advertises %s", got)
	}
}

func TestListsTolerateSpacesAndRepeatedFlags(t *testing.T) {
	founders := parseServe(t, t.TempDir(), "--initial-cluster", " n1 = a:1 ,\n n2=b:2, ", "--initial-cluster", "n3=c:3").InitialCluster
	if want := map[string]string{"n1": "a:1", "n2": "b:2", "n3": "c:3"}; !reflect.DeepEqual(founders, want) {
		t.Errorf("--initial-cluster gives %v", founders)
	}
	join := parseServe(t, t.TempDir(), "--join", "a:1, b:2,", "--join", " c:3").Join
	if want := []string{"a:1", "b:2", "c:3"}; !reflect.DeepEqual(join, want) {
		t.Errorf("--join gives %v", join)
	}
}

func TestAddrReplacesItsDefault(t *testing.T) {
	t.Setenv("HOLDFAST_ADDR", "")
	unsetEmptyVariables()
	var parsed commandLine
	if _, err := newParser(&parsed).Parse([]string{"leave", "n1", "--addr", "a:1"}); err != nil {
		t.Fatal(err)
	}
	if want := (destinations{"a:1"}); !reflect.DeepEqual(parsed.Leave.Addr, want) {
		t.Errorf("--addr gives %v", parsed.Leave.Addr)
	}
}

func TestTheDocsListEveryFlag(t *testing.T) {
	read := func(page string) string {
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	operations, migration := read("operations.md"), read("migration.md")
	ownPages := map[string]string{"import": migration, "export": migration}
	for _, command := range newParser(&commandLine{}).Model.Children {
		for _, flag := range command.Flags {
			if !flag.Hidden && !strings.Contains(operations+ownPages[command.Name], "`--"+flag.Name) {
				t.Errorf("docs/operations.md lacks %s --%s", command.Name, flag.Name)
			}
		}
	}
}

// Whatever is accepted means the same when it is written out and read again.
func FuzzFounders(f *testing.F) {
	f.Add("n1=a:1, n2 = [::1]:2,")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second founders
		if first.UnmarshalText([]byte(text)) != nil {
			return
		}
		var items []string
		for id, addr := range first {
			items = append(items, id+"="+addr.String())
		}
		if err := second.UnmarshalText([]byte(strings.Join(items, ","))); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%q gives %v, and that gives %v, %v", text, first, second, err)
		}
	})
}
