package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"holdfast/cluster/disk"
)

func TestUsersBelongToOneInstance(t *testing.T) {
	dir, err := Open(disk.OS{}, t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	expect := func(step error, want string, wantErr error) {
		t.Helper()
		if got, err := dir.Users(); step != nil || string(got) != want || !errors.Is(err, wantErr) {
			t.Fatalf("after %v: %q, %v; want %q, %v", step, got, err, want, wantErr)
		}
	}
	expect(nil, "", nil)
	expect(dir.SaveUsers([]byte("table")), "table", nil)
	expect(dir.Update(func(id *Identity) { id.Instance = "another" }), "", nil)
	expect(os.Truncate(filepath.Join(dir.Path(), UsersFile), 20), "", disk.ErrDamaged)
}
