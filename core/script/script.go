// Package script runs Redis's Lua scripts: it has their first line, the redis
// library, and the conversions between replies and Lua's values.
//
// Package interp is the language and its budget, lualib the other libraries,
// lua the values that they share, and cache the scripts that are known.
package script

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync"

	"holdfast/core/script/interp"
)

// MaxSourceBytes keeps compiling within the time of one script's budget.
const MaxSourceBytes = 1 << 20

// A Script is a source and its program. Any number of runs may use it at once.
type Script struct {
	SHA    string
	Source string

	compiling sync.Once
	program   *interp.Program
	flags     Flags
	err       error
}

// Flags is what a script's first line declares.
type Flags uint8

// The flags. Redis's others concern its replicas and Redis Cluster, and change nothing here.
const (
	Declared Flags = 1 << iota // there is such a line
	NoWrites
	AllowOOM
)

var flagsByName = map[string]Flags{
	"no-writes": NoWrites, "allow-oom": AllowOOM, "allow-stale": 0, "no-cluster": 0, "allow-cross-slot-keys": 0,
}

var (
	errTooLong = fmt.Errorf("ERR the script exceeds the limit of %d MiB", MaxSourceBytes>>20)
	errShebang = errors.New("ERR Invalid script shebang")
)

// SHA returns the name of a source.
func SHA(source string) string {
	sum := sha1.Sum([]byte(source))
	return hex.EncodeToString(sum[:])
}

// New returns a Script with a copy of source, to be compiled when it is first needed.
func New(source string) (*Script, error) {
	if len(source) > MaxSourceBytes {
		return nil, errTooLong
	}
	return &Script{SHA: SHA(source), Source: strings.Clone(source)}, nil
}

// CompileSteps is what compiling costs, in the unit of reply.Writer.Steps.
func (s *Script) CompileSteps() int { return replyStepsPerStep * interp.CompileSteps(s.Source) }

// Compile does its work the first time. The error's text is a reply.
func (s *Script) Compile() (Flags, error) {
	s.compiling.Do(func() {
		var body string
		if s.flags, body, s.err = cutShebang(s.Source); s.err != nil {
			return
		}
		if s.program, s.err = interp.Compile(body, "@user_script"); s.err != nil {
			s.err = errors.New(oneLine("ERR Error compiling script (new function): " + s.err.Error()))
		}
	})
	return s.flags, s.err
}

// cutShebang leaves the end of the line in the body, so that lines keep their numbers.
func cutShebang(source string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return 0, source, nil
	}
	end := strings.IndexByte(source, '\n')
	if end < 0 {
		return 0, "", errShebang
	}
	words := strings.Fields(source[:end])
	if words[0] != "#!lua" {
		return 0, "", errors.New("ERR Unexpected engine in script shebang: " + words[0])
	}
	for _, word := range words[1:] {
		names, ok := strings.CutPrefix(word, "flags=")
		if !ok {
			return 0, "", errors.New("ERR Unknown lua shebang option: " + word)
		}
		for name := range strings.SplitSeq(names, ",") {
			flag, known := flagsByName[name]
			if !known && names != "" {
				return 0, "", errors.New("ERR Unexpected flag in script shebang: " + name)
			}
			flags |= flag
		}
	}
	return flags | Declared, source[end:], nil
}
