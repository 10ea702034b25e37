package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"holdfast/core"
	"holdfast/core/sequences"
)

func TestTheBackupPageShowsTheReport(t *testing.T) {
	page, err := os.ReadFile("../../docs/backup.md")
	if err != nil {
		t.Fatal(err)
	}
	invoice := sequences.Exhausted{Name: "invoice", Sequence: sequences.Sequence{Settings: sequences.Settings{Max: 999999}, Used: true, Last: 4711}}
	report := rebuildReport{
		source: "1h0m0s ago.", lost: "Every write since then.", dir: "/var/lib/holdfast", name: "n1", leases: 1, longestLease: 23 * time.Hour,
		skip: core.Skip{Steps: 3601e6, NextToken: 3601e6 + 43, Keys: 1200, Sequences: 2, Exhausted: []sequences.Exhausted{invoice}},
	}
	var printed strings.Builder
	if report.print(&printed); !strings.Contains(string(page), printed.String()) {
		t.Errorf("docs/backup.md does not show:\n%s", &printed)
	}
}
