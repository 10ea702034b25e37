// Package grammar draws random lists of arguments from rules written as text.
//
// A rule starts in the first column and continues on indented lines. Lines that
// start with # are comments.
//
//	<key>  = a | b | "two words" | "\x00"
//	<push> = 3: LPUSH <key> <value>...
//	       | 1: LPOP <key> [0..5]
//
// The parts of a rule:
//
//	word, "text"  one argument; a word in capitals is a keyword, and its letter case varies
//	-3..9         an integer in that range
//	<name>        another rule
//	a | b         one of them; "3:" before an alternative makes it three times as likely
//	( a ), [ a ]  a group; an optional group
//	a...          one to three times
//	a{200}        between half that many times and that many
//	a~b           a and b joined into one argument
//	#a            a, preceded by the count of its arguments
//
// A rule that is defined again gains the further alternatives.
package grammar

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

// A Grammar is a set of rules. Its zero value has none.
type Grammar struct {
	rules map[string]*choice // by name, with the angle brackets
}

// Check reports a rule that is used but not defined.
func (g *Grammar) Check() error {
	for _, name := range slices.Sorted(maps.Keys(g.rules)) {
		if len(g.rules[name].alternatives) == 0 {
			return fmt.Errorf("the rule %s is not defined", name)
		}
	}
	return nil
}

// Draw returns the arguments of one random instance of a rule, such as "<key>".
func (g *Grammar) Draw(r *rand.Rand, name string) []string { return g.rules[name].draw(r, nil) }

func (g *Grammar) rule(name string) *choice {
	if g.rules == nil {
		g.rules = map[string]*choice{}
	}
	if g.rules[name] == nil {
		g.rules[name] = &choice{}
	}
	return g.rules[name]
}

// A part appends random arguments.
type part func(r *rand.Rand, args []string) []string

type choice struct {
	alternatives []part // each as often as its weight says
}

func (c *choice) draw(r *rand.Rand, args []string) []string {
	return c.alternatives[r.IntN(len(c.alternatives))](r, args)
}
