package interp

import (
	"errors"
	"fmt"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// The limits of a program. All but maxTreeDepth are Lua's.
const (
	maxSyntaxLevels = 200
	maxTreeDepth    = 1000 // a chain of operators or suffixes is as deep as it is long
	maxLocals       = 200
	maxUpvalues     = 60
)

const tooDeep = "chunk has too many syntax levels"

// A syntaxError has Lua's form, and for a slip of grammar one text in place of Lua's many.
type syntaxError struct {
	line int
	text string
}

func parseChunk(source string) ([]ast.Stmt, *syntaxError) {
	if line, ok := checkNesting(source); !ok {
		return nil, &syntaxError{line, tooDeep}
	}
	statements, err := parse.Parse(strings.NewReader(source), "")
	if err == nil {
		return statements, nil
	}
	slip, ok := errors.AsType[*parse.Error](err)
	if !ok {
		panic(err)
	}
	line, token, text := slip.Pos.Line, slip.Token, "unexpected symbol"
	if line == parse.EOF {
		line, token = 1+strings.Count(source, "\n"), "<eof>"
	}
	switch slip.Message {
	case "unterminated string":
		text = "unfinished string"
	case "unterminated multiline string":
		text = "unfinished long string"
	case "invalid multiline comment":
		text = "unfinished long comment"
	case "illegal hexadecimal number":
		text = "malformed number"
	case "ambiguous syntax (function call x new statement)":
		text = slip.Message
	}
	return nil, &syntaxError{line, fmt.Sprintf("%s near '%.80s'", text, token)}
}

// checkNesting bounds the parser's stack, which takes some hundred bytes for each
// bracket or block that is open, and for each operator that waits for its right side.
func checkNesting(source string) (line int, ok bool) {
	scanner := parse.NewScanner(strings.NewReader(source), "")
	var lexer parse.Lexer
	operators, outer := 0, []int{0} // how many were waiting as each level opened
	for {
		token, err := scanner.Scan(&lexer)
		if err != nil || token.Type == parse.EOF {
			return 0, true // the parser stops there too
		}
		switch token.Type {
		case '(', '[', '{', parse.TDo, parse.TIf, parse.TRepeat, parse.TFunction:
			outer = append(outer, operators)
		case ')', ']', '}', parse.TEnd, parse.TUntil:
			operators, outer = outer[len(outer)-1], outer[:max(len(outer)-1, 1)]
		case '-', '#', '^', parse.TNot, parse.T2Comma:
			operators++
		case ',', '=', parse.TThen, parse.TElseIf, parse.TWhile:
			operators = outer[len(outer)-1]
		}
		if len(outer) > maxSyntaxLevels || operators > maxTreeDepth {
			return token.Pos.Line, false
		}
	}
}

// A chunk is where a program came from.
type chunk struct{ name, shortName string }

// newChunk shortens a name as Lua does for messages.
func newChunk(name string) *chunk {
	const maxFileBytes, maxSourceBytes = 59, 43
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return &chunk{name, name[1:min(len(name), 1+maxFileBytes)]}
	}
	short := name[:min(len(name), maxSourceBytes)]
	if end := strings.IndexAny(short, "\r\n"); end >= 0 {
		short = short[:end]
	}
	if len(short) < len(name) {
		short += "..."
	}
	return &chunk{name, `[string "` + short + `"]`}
}
