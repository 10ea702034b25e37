package coordination

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"holdfast/test/conformance/target"
	"holdfast/test/conformance/transcript"
	"holdfast/test/harness"
)

// Each section of the page runs against an empty store, on a virtual clock.
func TestRecipes(t *testing.T) {
	t.Parallel()
	const path = "docs/recipes.md"
	content, err := os.ReadFile(filepath.Join(harness.Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	page := string(content)
	headings := regexp.MustCompile(`(?m)^## (.*)$`).FindAllStringSubmatchIndex(page, -1)
	if len(headings) == 0 {
		t.Fatalf("%s has no sections", path)
	}
	for _, heading := range headings {
		t.Run(page[heading[2]:heading[3]], func(t *testing.T) {
			section, _, _ := strings.Cut(page[heading[0]:], "\n## ")
			linesAbove := strings.Repeat("\n", strings.Count(page[:heading[0]], "\n"))
			recipe, err := transcript.Parse(path, linesAbove+onlyTranscripts(section))
			if err != nil {
				t.Fatal(err)
			}
			recipe.Run(t, target.Twin)
		})
	}
}

// onlyTranscripts blanks the other lines, so that a failure names the page's line.
func onlyTranscripts(markdown string) string {
	lines, inside := strings.Split(markdown, "\n"), false
	for i, line := range lines {
		isFence := strings.HasPrefix(line, "```")
		if isFence {
			inside = line == "```text"
		}
		if isFence || !inside {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}
