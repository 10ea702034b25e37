package grammar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	comment   = regexp.MustCompile(`(?m)^#.*$`)
	ruleStart = regexp.MustCompile(`(?m)^(<[a-z-]+>) *=`)
	token     = regexp.MustCompile(`"(?:\\.|[^"\\])*"|<[a-z-]+>|\.\.\.|\{\d+\}|[^\s()\[\]|~#{}<>"]+|\S`)

	isWeight  = regexp.MustCompile(`^(\d{1,3}):$`)
	isCount   = regexp.MustCompile(`^\{(\d{1,6})\}$`)
	isRange   = regexp.MustCompile(`^(-?\d{1,18})\.\.(-?\d{1,18})$`)
	isKeyword = regexp.MustCompile(`^[A-Z][A-Z._-]*$`)
)

// Add reads rules. They may use rules that are added later.
func (g *Grammar) Add(text string) error {
	text = comment.ReplaceAllString(text, "")
	bodies := ruleStart.Split(text, -1)
	if stray := strings.TrimSpace(strings.Join(bodies[:min(1, len(bodies))], "")); stray != "" {
		return fmt.Errorf("%.40q is not in a rule", stray)
	}
	for i, start := range ruleStart.FindAllStringSubmatch(text, -1) {
		p := parser{grammar: g, tokens: token.FindAllString(bodies[i+1], -1)}
		if p.alternatives(g.rule(start[1]), ""); p.err != nil {
			return fmt.Errorf("in the rule %s: %w", start[1], p.err)
		}
	}
	return nil
}

// A parser reads one rule. After an error it has no more tokens.
type parser struct {
	grammar *Grammar
	tokens  []string
	err     error
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) take() string {
	next := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return next
}

func (p *parser) unexpected(token string) part {
	if p.err == nil {
		p.err = fmt.Errorf("unexpected %q before %.20q", token, p.tokens[:min(3, len(p.tokens))])
	}
	p.tokens = nil
	return nil
}

// alternatives reads them into c, up to and including the token end.
func (p *parser) alternatives(c *choice, end string) part {
	for {
		weight := 1
		if match := isWeight.FindStringSubmatch(p.peek()); match != nil {
			weight, _ = strconv.Atoi(match[1])
			p.take()
		}
		parts := []part{p.term()}
		for next := p.peek(); next != "|" && next != end && next != ""; next = p.peek() {
			parts = append(parts, p.term())
		}
		for range weight {
			c.alternatives = append(c.alternatives, sequence(parts))
		}
		if next := p.take(); next == end {
			return c.draw
		} else if next != "|" {
			return p.unexpected(next)
		}
	}
}

func (p *parser) term() part {
	if p.peek() == "#" {
		p.take()
		return counted(p.term())
	}
	term := p.atom()
	if match := isCount.FindStringSubmatch(p.peek()); match != nil {
		most, _ := strconv.Atoi(match[1])
		term = repeated(term, most/2, most)
		p.take()
	} else if p.peek() == "..." {
		term = repeated(term, 1, 3)
		p.take()
	}
	if p.peek() == "~" {
		p.take()
		return joined(term, p.term())
	}
	return term
}

func (p *parser) atom() part {
	switch next := p.take(); {
	case next == "(":
		return p.alternatives(&choice{}, ")")
	case next == "[":
		return repeated(p.alternatives(&choice{}, "]"), 0, 1)
	case len(next) > 1 && next[0] == '<':
		return p.grammar.rule(next).draw
	case next == "" || next == "..." || strings.ContainsAny(next[:1], ")]|~{}<>"):
		return p.unexpected(next)
	case next[0] == '"':
		text, err := strconv.Unquote(next)
		if err != nil {
			return p.unexpected(next)
		}
		return literal(text)
	case isRange.MatchString(next):
		lowText, highText, _ := strings.Cut(next, "..")
		low, _ := strconv.Atoi(lowText)
		high, _ := strconv.Atoi(highText)
		return integer(min(low, high), max(low, high))
	case isKeyword.MatchString(next):
		return keyword(next)
	default:
		return literal(next)
	}
}
