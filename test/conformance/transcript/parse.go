package transcript

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdfast/test/conformance/target"
)

// A Transcript is a parsed file.
type Transcript struct {
	Steps []Step

	path     string
	lines    []string
	password string
}

// A Step is a command with its reply, or a directive that acts.
type Step struct {
	Args []string // nil unless the step sends a command

	action     action
	line       int // from 1
	connection string
	want       string
	duration   time.Duration // of advance
	groupSize  int           // 1 or 2 if the reply is unordered, else 0
	needs      []target.Trait
}

type action int

const (
	send action = iota
	collect
	advance
	hangUp
)

var (
	prompt   = regexp.MustCompile(`^([a-z][a-z0-9-]*)?(?:> (.*)|<)$`)
	argument = regexp.MustCompile(`^(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"']\S*)(?:\s+|$)`)
)

// Parse reads a transcript. The path is for messages and for Record.
func Parse(path, text string) (*Transcript, error) {
	p := parser{Transcript: &Transcript{path: path, lines: strings.Split(text, "\n")}}
	for i, line := range p.lines {
		p.next.line = i + 1
		if err := p.parseLine(strings.TrimRight(line, " \t\r")); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	if len(p.Steps) == 0 || p.next.groupSize != 0 || p.next.needs != nil {
		return nil, fmt.Errorf("%s: a step is missing at the end", path)
	}
	return p.Transcript, nil
}

type parser struct {
	*Transcript
	next      Step // what directives have said of the step to come
	restNeeds []target.Trait
	inReply   bool
}

func (p *parser) parseLine(line string) (err error) {
	wasInReply := p.inReply
	p.inReply = false
	switch match := prompt.FindStringSubmatch(line); {
	case line == "" || line[0] == '#':
	case line[0] == '@':
		name, value, _ := strings.Cut(line, " ")
		return p.parseDirective(name, strings.TrimSpace(value))
	case match != nil:
		p.next.connection, p.inReply = match[1], true
		if match[2] == "" {
			p.add(collect)
		} else if p.next.Args, err = splitArgs(strings.TrimSpace(match[2])); err == nil {
			p.add(send)
		}
	case wasInReply:
		step := &p.Steps[len(p.Steps)-1]
		step.want, p.inReply = strings.TrimPrefix(step.want+"\n"+line, "\n"), true
	default:
		return errors.New("a reply without a command")
	}
	return err
}

func (p *parser) parseDirective(name, value string) (err error) {
	trait := target.Trait(value)
	switch {
	case name == "@password" && len(p.Steps) == 0:
		p.password = value
	case name == "@advance":
		p.next.duration, err = time.ParseDuration(value)
		p.add(advance)
	case name == "@close":
		p.next.connection = value
		p.add(hangUp)
	case name == "@unordered" && value == "":
		p.next.groupSize = 1
	case name == "@unordered" && value == "pairs":
		p.next.groupSize = 2
	case name == "@needs" && slices.Contains(target.Traits, trait):
		p.next.needs = append(p.next.needs, trait)
	case name == "@rest-needs" && slices.Contains(target.Traits, trait):
		p.restNeeds = append(p.restNeeds, trait)
	default:
		return fmt.Errorf("unknown or misplaced directive %s %s", name, value)
	}
	return err
}

func (p *parser) add(action action) {
	p.next.action, p.next.needs = action, append(p.next.needs, p.restNeeds...)
	p.Steps, p.next = append(p.Steps, p.next), Step{}
}

func splitArgs(line string) (args []string, err error) {
	for line != "" {
		match := argument.FindString(line)
		arg := strings.TrimRight(match, " \t")
		switch {
		case arg == "":
			return nil, fmt.Errorf("unbalanced quotes in %s", line)
		case arg[0] == '\'':
			arg = arg[1 : len(arg)-1]
		case arg[0] == '"':
			if arg, err = strconv.Unquote(arg); err != nil {
				return nil, fmt.Errorf("a bad escape in %s", match)
			}
		}
		args, line = append(args, arg), line[len(match):]
	}
	return args, nil
}
