package harness

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Overlay returns the flag with which Go builds the module as if one of its files were
// edited. The edits are pairs: a text, and what stands in place of its first occurrence.
func Overlay(t T, file string, edits ...string) (flag string) {
	t.Helper()
	original, dir := filepath.Join(Root(t), file), t.TempDir()
	content, err := os.ReadFile(original)
	source := string(content)
	for ; err == nil && len(edits) > 0; edits = edits[2:] {
		if !strings.Contains(source, edits[0]) {
			t.Fatalf("%s no longer has %q", file, edits[0])
		}
		source = strings.Replace(source, edits[0], edits[1], 1)
	}
	edited, overlay := filepath.Join(dir, "edited.go"), filepath.Join(dir, "overlay.json")
	replacements, jsonErr := json.Marshal(map[string]map[string]string{"Replace": {original: edited}})
	if err := errors.Join(err, jsonErr, os.WriteFile(edited, []byte(source), 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
		t.Fatalf("editing %s: %v", file, err)
	}
	return "-overlay=" + overlay
}
