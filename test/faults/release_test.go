package faults

import (
	"os/exec"
	"strings"
	"testing"
)

func TestReleasedBinaryHasNoHooks(t *testing.T) {
	for tags, wantHooks := range map[string]bool{"": false, "faults": true} {
		packages, err := exec.Command("go", "list", "-deps", "-tags="+tags, "holdfast/cmd/holdfast").Output()
		if err != nil {
			t.Fatal(err)
		}
		if hasHooks := strings.Contains(string(packages), "holdfast/test/"); hasHooks != wantHooks {
			t.Errorf("with the tags %q the binary is made of:\n%s", tags, packages)
		}
	}
}
