package cli

import (
	"runtime"
	"strings"
	"testing"

	"holdfast/test/harness"
)

func TestVersion(t *testing.T) {
	t.Parallel()
	short, _ := harness.Run(t, "--version")
	output, status := harness.Run(t, "version")
	if status != 0 || !strings.HasPrefix(short, "holdfast ") || !strings.HasPrefix(output, short) {
		t.Errorf("version exited with %d and printed %q; --version printed %q", status, output, short)
	}
	expectMentions(t, output, "commit: ", runtime.Version(), "formats: 1\n")
}
