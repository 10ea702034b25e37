// Package compare sends the same random commands to Holdfast and to an oracle,
// and reports the first difference in a reply or in the whole state.
//
// Commands are drawn from the rule <command> of a grammar, and some are then
// damaged with arguments from the rule <junk>. Replies must be equal, in their
// RESP types too. Every exception is a line in a generator file, such as
//
//	@tolerate any-order SMEMBERS SINTER
//
// that names one of the tolerances in tolerances.go and the commands it covers.
package compare

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"

	"holdfast/test/conformance/grammar"
)

const damagedPercent = 15

var tolerateLine = regexp.MustCompile(`(?m)^@tolerate +(\S+) +(.*)$`)

// A Suite is a set of generator files.
type Suite struct {
	grammar    grammar.Grammar
	tolerances map[string]tolerance // by command, in lower case
}

// Load reads generator files.
func Load(paths ...string) (*Suite, error) {
	if len(paths) == 0 {
		return nil, errors.New("no generator files")
	}
	s := &Suite{tolerances: map[string]tolerance{}}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			err = s.add(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return s, s.grammar.Check()
}

func (s *Suite) add(text string) error {
	for _, line := range tolerateLine.FindAllStringSubmatch(text, -1) {
		for command := range strings.FieldsSeq(strings.ToLower(line[2])) {
			if tolerances[line[1]] == nil || s.tolerances[command] != nil {
				return fmt.Errorf("%s: an unknown tolerance, or the second for %s", line[0], command)
			}
			s.tolerances[command] = tolerances[line[1]]
		}
	}
	return s.grammar.Add(tolerateLine.ReplaceAllString(text, ""))
}

// draw returns a command. Damage spares its name, and may strike twice, which
// shows the order in which a command checks its arguments.
func (s *Suite) draw(r *rand.Rand) []string {
	args := s.grammar.Draw(r, "<command>")
	for r.IntN(100) < damagedPercent && len(args) > 1 {
		i, j := 1+r.IntN(len(args)-1), 1+r.IntN(len(args)-1)
		switch r.IntN(8) {
		case 0:
			args = args[:i]
		case 1:
			args = slices.Delete(args, i, i+1)
		case 2:
			args[i], args[j] = args[j], args[i]
		case 3:
			args = append(args, args[i:]...)
		case 4:
			args = slices.Insert(args, i+1, s.grammar.Draw(r, "<junk>")...)
		default:
			args = slices.Replace(args, i, i+1, s.grammar.Draw(r, "<junk>")...)
		}
	}
	return args
}
