// Package page reads the manual for the tests that carry out its examples.
package page

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"holdfast/test/harness"
)

// A Section runs from a heading of the second level or below to the next heading.
type Section struct {
	Path  string // of its page, from the module's top
	Title string // empty for what precedes the first such heading
	lines []line // those inside code blocks
}

type line struct {
	number   int
	language string
	text     string
}

var heading = regexp.MustCompile(`^##+ (.*)$`)

// Read returns the sections of a page. The first is its untitled beginning.
func Read(t harness.T, path string) []Section {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(harness.Root(t), path))
	if err != nil {
		t.Fatalf("%v", err)
	}
	sections, inside, language := []Section{{Path: path}}, false, ""
	for i, text := range strings.Split(string(content), "\n") {
		if label, isFence := strings.CutPrefix(text, "```"); isFence {
			inside, language = !inside, label
		} else if inside {
			last := &sections[len(sections)-1]
			last.lines = append(last.lines, line{i + 1, language, text})
		} else if title := heading.FindStringSubmatch(text); title != nil {
			sections = append(sections, Section{Path: path, Title: title[1]})
		}
	}
	return sections
}

// Find returns the section with that title.
func Find(t harness.T, path, title string) Section {
	t.Helper()
	for _, section := range Read(t, path) {
		if section.Title == title {
			return section
		}
	}
	t.Fatalf("%s has no section %q", path, title)
	return Section{}
}

// Code returns the blocks in one language. Blank lines stand for the rest of the
// page, so that a failure can name the page's line.
func (s Section) Code(language string) string {
	var code strings.Builder
	at := 1
	for _, l := range s.lines {
		if l.language == language {
			code.WriteString(strings.Repeat("\n", l.number-at) + l.text)
			at = l.number
		}
	}
	return code.String()
}

// A Step is one command of a console block.
type Step struct {
	Place   string // such as "docs/runbooks.md:12"
	Host    string // "db1" for the prompt "db1$ ", and empty for "$ "
	Command string // on one line
	Output  string // empty if none is shown
}

var prompt = regexp.MustCompile(`^(\w*)\$ (.*)$`)

// Steps returns the commands of the console blocks.
func (s Section) Steps() (steps []Step) {
	for _, l := range s.lines {
		if l.language != "console" {
			continue
		}
		if match := prompt.FindStringSubmatch(l.text); match != nil {
			steps = append(steps, Step{Place: fmt.Sprintf("%s:%d", s.Path, l.number), Host: match[1], Command: match[2]})
			continue
		}
		last := &steps[len(steps)-1]
		if start, continued := strings.CutSuffix(last.Command, `\`); continued {
			last.Command = start + strings.TrimSpace(l.text)
		} else {
			last.Output = strings.TrimPrefix(last.Output+"\n"+l.text, "\n")
		}
	}
	return steps
}

// Shows reports whether the output is as the page shows it. There "..." stands
// for any text, and white space may be of any length.
func (s Step) Shows(output string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(s.Output)), `\.\.\.`, ".*")
	return s.Output == "" || regexp.MustCompile("^"+pattern+"$").MatchString(squeeze(output))
}
