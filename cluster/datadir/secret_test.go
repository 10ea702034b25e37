package datadir

import (
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"holdfast/cluster/disk"
)

func secretFile(t *testing.T, contents string) string {
	t.Helper()
	return filepath.Join(folderWith(t, map[string]string{"secret": contents}), "secret")
}

func TestReadSecret(t *testing.T) {
	for _, contents := range []string{"a b", "a b\n", "a b\r\n", " \ta b  \n\n", "\uFEFFa b\r\n"} {
		if secret, err := ReadSecret(secretFile(t, contents)); secret != "a b" || err != nil {
			t.Errorf("%q gave %q, %v", contents, secret, err)
		}
	}
	for path, want := range map[string]string{
		secretFile(t, ""):      "is empty",
		secretFile(t, " \r\n"): "is empty",
		secretFile(t, strings.Repeat("x", maxSecretFileBytes+1)): "larger than",
		filepath.Join(t.TempDir(), "missing"):                    "no such file",
	} {
		_, err := ReadSecret(path)
		wantRefusal(t, err, want)
	}
}

func TestInitSecretKeepsWhatExists(t *testing.T) {
	path := secretFile(t, "mine\n")
	if created, err := InitSecret(path); created || err != nil {
		t.Fatalf("InitSecret = %v, %v", created, err)
	}
	if secret, _ := ReadSecret(path); secret != "mine" {
		t.Fatalf("the secret became %q", secret)
	}
	_, err := InitSecret(t.TempDir())
	wantRefusal(t, err, "is a folder")
}

func TestRacersAgreeOnOneSecret(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "secret")
	var creators atomic.Int32
	var racers sync.WaitGroup
	secrets := make([]string, 16)
	for i := range secrets {
		racers.Go(func() {
			created, err := InitSecret(path)
			if created {
				creators.Add(1)
			}
			if err == nil {
				secrets[i], err = ReadSecret(path)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	for _, secret := range secrets {
		if secret != secrets[0] || len(secret) != 2*newSecretBytes {
			t.Fatalf("secrets: %q", secrets)
		}
	}
	if names, _ := (disk.OS{}).List(folder); creators.Load() != 1 || len(names) != 1 {
		t.Fatalf("%d creators left %q", creators.Load(), names)
	}
}
