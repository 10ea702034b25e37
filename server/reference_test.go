package server

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"holdfast/core"
	"holdfast/core/command"
)

var update = flag.Bool("update", false, "rewrite the command reference")

const (
	referencePath = "../docs/commands.md"
	updateCommand = "go test ./server -run TestCommandReference -update"

	referenceIntro = `# Commands

Every command works on any node. The data commands that Redis has take its options and give its replies, as of 7.2.
Names and keywords may be in any letter case; brackets mark what is optional, and a bar a choice.

A *read* or a *write* is linearizable, and a write is acknowledged once a majority has it on disk: see the
[guarantees](guarantees.md). A *blocking* write may wait for another client. A *local* command is answered by the node
addressed, and an *admin* command inspects or changes the node or the cluster.
`
)

var referenceSections = []struct{ group, title string }{
	{"coordination", "Coordination"},
	{"string", "Strings"}, {"hash", "Hashes"}, {"list", "Lists"}, {"set", "Sets"}, {"sorted-set", "Sorted sets"},
	{"bitmap", "Bitmaps"},
	{"stream", "Streams"},
	{"generic", "Keys"}, {"transactions", "Transactions"}, {"scripting", "Scripts"}, {"pubsub", "Pub/sub"}, {"connection", "Connection"}, {"server", "Server and cluster"},
}

func TestCommandReference(t *testing.T) {
	want := reference(t)
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		t.Errorf("%s differs from the command table: run %s", referencePath, updateCommand)
	}
}

func reference(t *testing.T) string {
	rows := map[string]string{}
	for _, info := range core.Commands() {
		if len(info.Subcommands) == 0 || info.CheckArity(1) == nil {
			rows[info.Group] += referenceRow(info)
		}
		for _, sub := range info.Subcommands {
			rows[info.Group] += referenceRow(&sub)
		}
	}
	anchor := strings.NewReplacer(" ", "-", "/", "").Replace
	var links []string
	var tables strings.Builder
	for _, section := range referenceSections {
		if rows[section.group] == "" {
			continue
		}
		links = append(links, fmt.Sprintf("[%s](#%s)", section.title, anchor(strings.ToLower(section.title))))
		fmt.Fprintf(&tables, "\n## %s\n\n| Command | Kind | Summary |\n|---|---|---|\n%s", section.title, rows[section.group])
		delete(rows, section.group)
	}
	for group := range rows {
		t.Errorf("the group %q has no section", group)
	}
	return fmt.Sprintf("<!-- Generated from the command table by: %s -->\n%s\n%s\n%s",
		updateCommand, referenceIntro, strings.Join(links, " · "), &tables)
}

func referenceRow(info *command.Info) string {
	var kind string
	switch {
	case info.Flags.Has(command.Admin):
		kind = "admin"
	case info.Flags.Has(command.Local):
		kind = "local"
	case info.Flags.Has(command.Blocking):
		kind = "blocking"
	case info.Flags.Has(command.Write):
		kind = "write"
	default:
		kind = "read"
	}
	usage := strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(info.Name, "|", " ")) + " " + info.Syntax)
	escape := strings.NewReplacer("|", `\|`).Replace
	return fmt.Sprintf("| `%s` | %s | %s |\n", escape(usage), kind, escape(info.Summary))
}
