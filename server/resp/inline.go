package resp

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strings"
)

// ErrHTTP refuses an HTTP request. A web page can make a browser send one to
// any port, and the lines of its body would read as commands.
const ErrHTTP ProtocolError = "this port speaks the Redis protocol, not HTTP"

// httpLine matches the first line of a request: a usual method with any target,
// or any method with a well-formed target. That spares "SET proto HTTP/1.1".
// Like Redis, it also takes any POST and any Host header for HTTP.
var httpLine = regexp.MustCompile(`(?i)^\s*(?:` +
	`(?:(?:GET|HEAD|PUT|DELETE|CONNECT|OPTIONS|TRACE|PATCH)\s.*|\S+\s+(?:/.*|\*|[a-z]+://.*))\sHTTP/\d(?:\.\d)?\s*$` +
	`|POST\s|Host:)`)

// inline parses a command as people type it: one line of words.
func (p *Parser) inline(input []byte) (args [][]byte, size int, err error) {
	line, err := p.line(input, errInlineLine)
	if line == nil {
		return nil, 0, err
	}
	if httpLine.Match(line) {
		return nil, 0, ErrHTTP
	}
	p.args = p.args[:0]
	for rest := line; ; {
		if rest = bytes.TrimLeft(rest, spaces); len(rest) == 0 {
			return p.args, len(line), nil
		}
		var word []byte
		word, rest, err = cutWord(rest)
		switch {
		case err != nil:
			return nil, 0, err
		case p.Stranger && len(p.args) == strangerArgs:
			return nil, 0, errStrangerCount
		case p.Stranger && len(word) > strangerValueBytes:
			return nil, 0, errStrangerLength
		case len(word) > p.Limits.ValueBytes:
			return nil, 0, errLength
		}
		p.args = append(p.args, word)
	}
}

const spaces = " \t\n\v\f\r"

// cutWord unquotes, in place, the first word of a line that ends in a newline.
// As in Redis, a quote may open within a word, but closes only at its end.
func cutWord(line []byte) (word, rest []byte, err error) {
	start := bytes.IndexAny(line, " \t\r\n\"'")
	word, rest = line[:start], line[start+1:]
	quote := line[start]
	if quote != '"' && quote != '\'' {
		return word, rest, nil
	}
	for len(rest) > 1 {
		c, size := rest[0], 1
		switch {
		case c == quote && strings.IndexByte(spaces, rest[1]) < 0:
			return nil, nil, errQuotes
		case c == quote:
			return word, rest[1:], nil
		case c == '\\' && quote == '"':
			c, size = unescape(rest)
		case c == '\\' && rest[1] == '\'':
			c, size = '\'', 2
		}
		word, rest = append(word, c), rest[size:]
	}
	return nil, nil, errQuotes
}

// unescape reads the escape that text starts with, within double quotes.
func unescape(text []byte) (c byte, size int) {
	if text[1] == 'x' && len(text) >= 4 {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte("nrtba", text[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return text[1], 2
}
