package command

import (
	"strings"
	"testing"
)

func TestCheckArity(t *testing.T) {
	for _, c := range []struct {
		arity, argc int
		ok          bool
	}{{2, 1, false}, {2, 2, true}, {2, 3, false}, {-2, 1, false}, {-2, 2, true}, {-2, 9, true}} {
		err := (&Info{Name: "get", Arity: c.arity}).CheckArity(c.argc)
		if (err == nil) != c.ok || err != nil && err.Error() != "ERR wrong number of arguments for 'get' command" {
			t.Errorf("arity %d with %d arguments: got %v", c.arity, c.argc, err)
		}
	}
}

func TestUnknownQuotesABoundedPart(t *testing.T) {
	long := strings.Repeat("x", 200)
	for line, want := range map[string]string{
		"Nope":                     "'Nope', with args beginning with: ",
		"nope %s a\x00b":           "'nope', with args beginning with: '%s' 'a' ",
		long + " a " + long + " b": "'" + long[:128] + "', with args beginning with: 'a' '" + long[:124] + "' ",
	} {
		var args [][]byte
		for word := range strings.FieldsSeq(line) {
			args = append(args, []byte(word))
		}
		if got := Unknown(args).Error(); got != "ERR unknown command "+want {
			t.Errorf("%q: got %q; want %q", line, got, want)
		}
	}
}

func TestSubcommand(t *testing.T) {
	parent := Info{Name: "raft", Subcommands: []Info{{Name: "raft|join"}, {Name: "raft|nodes"}}}
	for name, want := range map[string]*Info{"NoDes": &parent.Subcommands[1], "node": nil, "nodeſ": nil, "": nil} {
		if got := parent.Subcommand([]byte(name)); got != want {
			t.Errorf("%q: got %v; want %v", name, got, want)
		}
	}
}
