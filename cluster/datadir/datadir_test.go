package datadir

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"holdfast/cluster/disk"
	"holdfast/cluster/disk/simdisk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	path := t.TempDir()
	for name, contents := range files {
		must(t, os.WriteFile(filepath.Join(path, name), []byte(contents), 0o600))
	}
	return path
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want one line with %q", err, text)
	}
}

func TestIdentityLastsAndBootsRise(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "data")
	dir, err := Open(disk.OS{}, path, "alpha")
	must(t, err)
	must(t, dir.Update(func(id *Identity) {
		id.Founders, id.Contacts, id.Removed = []string{"a", "\xff"}, []string{"b:1"}, true
	}))
	dir.Identity().Founders[0] = "a copy"
	want := Identity{Name: "alpha", Instance: dir.Identity().Instance, Boots: 2, Founders: []string{"a", "\xff"}, Contacts: []string{"b:1"}, Removed: true}
	secret, err := dir.Secret()
	must(t, err)
	_, err = Open(disk.OS{}, path, "")
	wantRefusal(t, err, "in use by another process")
	must(t, dir.Close())
	wantRefusal(t, dir.Update(func(*Identity) {}), "closed")

	dir, err = Open(disk.OS{}, path, "")
	must(t, err)
	defer dir.Close()
	if got := dir.Identity(); !reflect.DeepEqual(got, want) {
		t.Errorf("identity %+v, want %+v", got, want)
	}
	if again, err := dir.Secret(); again != secret || err != nil {
		t.Errorf("the secret changed: %v", err)
	}
	for _, name := range []string{".", IdentityFile, SecretFile} {
		info, err := os.Stat(filepath.Join(path, name))
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestUnusedFoldersGetNewInstances(t *testing.T) {
	instances := map[string]bool{}
	for _, name := range []string{"lost+found", SecretFile, "identity.tmp", "cluster.secret.123.tmp"} {
		dir, err := Open(disk.OS{}, folderWith(t, map[string]string{name: "x"}), "")
		must(t, err)
		id := dir.Identity()
		if id.Name != "n1" || id.Boots != 1 || instances[id.Instance] {
			t.Errorf("with %s: %+v", name, id)
		}
		instances[id.Instance] = true
		must(t, dir.Close())
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	member := string(Identity{Name: "n1", Instance: "ab", Cluster: "c"}.encode())
	newer := string(disk.Format{Magic: identityFormat.Magic, Version: 2}.Seal(nil))
	for want, files := range map[string]map[string]string{
		"is not a Holdfast data folder":     {"notes\n.txt": ""},
		"has raft.db, but identity is":      {BoltFile: "", SecretFile: ""},
		"has raft.journal, but identity is": {JournalFile: ""},
		"raft.db is missing":                {IdentityFile: member, JournalFile: ""},
		"raft.journal is missing":           {IdentityFile: member, BoltFile: ""},
		"format version 2":                  {IdentityFile: newer},
		"identity is damaged":               {IdentityFile: ""},
		"start with --id other":             {IdentityFile: string(Identity{Name: "other"}.encode())},
	} {
		t.Run(want, func(t *testing.T) {
			path := folderWith(t, files)
			for range 2 { // the second finds the lock free again
				_, err := Open(disk.OS{}, path, "n1")
				wantRefusal(t, err, want)
			}
			names, err := disk.OS{}.List(path)
			must(t, err)
			after := map[string]string{}
			for _, name := range names {
				data, err := os.ReadFile(filepath.Join(path, name))
				must(t, err)
				after[name] = string(data)
			}
			if !maps.Equal(after, files) {
				t.Errorf("the folder now holds %q", after)
			}
		})
	}
	_, err := Open(disk.OS{}, filepath.Join(folderWith(t, map[string]string{"file": ""}), "file"), "")
	wantRefusal(t, err, "not a directory")
}

func TestCheckName(t *testing.T) {
	for _, name := range []string{"n", "Node_1.eu-west", strings.Repeat("x", 64)} {
		must(t, CheckName(name))
	}
	for _, name := range []string{"", "a b", "a/b", "a=b", "é", "n1\n", strings.Repeat("x", 65)} {
		wantRefusal(t, CheckName(name), "invalid node name")
	}
}

func bootSimulated(d *simdisk.Disk) (*Dir, error) {
	if err := disk.MakeDir(d, "/data"); err != nil {
		return nil, err
	}
	return boot(d, "/data", "")
}

func TestEveryCrashKeepsAWholeIdentity(t *testing.T) {
	simdisk.EveryCrash(t, func(d *simdisk.Disk) func(*simdisk.Disk) error {
		var acknowledged Identity
		if dir, err := bootSimulated(d); err == nil {
			for err == nil && len(acknowledged.Founders) < 3 {
				err = dir.Update(func(id *Identity) { id.Founders = append(id.Founders, strings.Repeat("f", 700)) })
				acknowledged = dir.Identity()
			}
		}
		return func(after *simdisk.Disk) error {
			dir, err := bootSimulated(after)
			if err != nil {
				return err
			}
			got := dir.Identity()
			extra := len(got.Founders) - len(acknowledged.Founders)
			if got.Boots <= acknowledged.Boots || extra < 0 || extra > 1 || !strings.HasPrefix(got.Instance, acknowledged.Instance) {
				return fmt.Errorf("found %.20v after %.20v", got, acknowledged)
			}
			return nil
		}
	})
}

func TestEveryFlippedBitIsRefused(t *testing.T) {
	d := simdisk.New()
	dir, err := bootSimulated(d)
	must(t, err)
	for bit := range len(dir.Identity().encode()) * 8 {
		flipped := d.Killed()
		flipped.FlipBit("/data/identity", bit)
		if _, err := bootSimulated(flipped); !errors.Is(err, disk.ErrDamaged) {
			t.Fatalf("bit %d: %v", bit, err)
		}
	}
}
