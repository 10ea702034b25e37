// Package resp reads requests and writes replies in Redis's protocol.
//
// redcon is the codec, but its reader trusts its input: a negative or huge
// length panics or spins it, and it starts over whenever more bytes arrive. So
// a [Parser] first finds the end of each frame, within [Limits], and redcon
// sees only frames that are whole and sound.
package resp

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/redcon"

	"holdfast/core/number"
)

// Limits bound the requests of a client that has logged in.
type Limits struct {
	ValueBytes   int // of one argument
	RequestBytes int // of one command, with argOverheadBytes for each argument
}

// MaxInlineBytes bounds an inline command, and any other line.
const MaxInlineBytes = 64 << 10

const (
	// argOverheadBytes stands for the memory that even an empty argument takes.
	argOverheadBytes = 32

	strangerArgs       = 10
	strangerValueBytes = 16 << 10
)

// A ProtocolError is input after which a connection cannot go on.
type ProtocolError string

// Error returns the whole reply.
func (e ProtocolError) Error() string { return "ERR Protocol error: " + string(e) }

// Redis's own texts.
const (
	errCount          ProtocolError = "invalid multibulk length"
	errCountLine      ProtocolError = "too big mbulk count string"
	errLength         ProtocolError = "invalid bulk length"
	errLengthLine     ProtocolError = "too big bulk count string"
	errInlineLine     ProtocolError = "too big inline request"
	errQuotes         ProtocolError = "unbalanced quotes in request"
	errStrangerCount  ProtocolError = "unauthenticated multibulk length"
	errStrangerLength ProtocolError = "unauthenticated bulk length"
)

// A Parser cuts one connection's input into commands. Its time is linear in
// the input however that is split, and it allocates only for whole frames.
type Parser struct {
	Limits Limits
	// Stranger is set until the client has logged in, and allows only 10
	// arguments of 16 KiB. It may change between commands.
	Stranger bool

	frame progress
	args  [][]byte
}

// progress is how far the check of a frame has come. Offsets are from its start.
type progress struct {
	count    int  // the arguments declared; 0 until the header is checked
	begun    int  // the arguments whose length is checked
	next     int  // where the next line starts, perhaps beyond the input so far
	inValue  bool // the CRLF before next is still to be checked
	searched int  // no line ends between next and here
}

// Next parses the frame at the start of input and returns its size. The size is
// 0 if the frame is incomplete: call again with the same bytes and more. A frame
// without arguments is to be skipped. Any error is a ProtocolError, and final.
//
// The arguments alias input, where an inline command is unquoted in place. The
// slice that holds them is reused by the next call.
func (p *Parser) Next(input []byte) (args [][]byte, size int, err error) {
	if len(input) == 0 {
		return nil, 0, nil
	}
	if input[0] == '*' {
		args, size, err = p.array(input)
	} else {
		args, size, err = p.inline(input)
	}
	if size > 0 {
		p.frame = progress{}
	}
	return args, size, err
}

// DeclaredBytes returns the least size that the incomplete frame claims to have.
func (p *Parser) DeclaredBytes() int { return p.frame.next }

// ClaimedBytes returns how much of Limits.RequestBytes the incomplete frame claims.
func (p *Parser) ClaimedBytes() int { return p.frame.next + p.frame.count*argOverheadBytes }

// RoomBytes returns the memory that Release would give back.
func (p *Parser) RoomBytes() int { return cap(p.args) * argOverheadBytes }

// Release lets go of the last arguments and their room.
func (p *Parser) Release() { p.args = nil }

func (p *Parser) array(input []byte) (args [][]byte, size int, err error) {
	f := &p.frame
	if f.count == 0 {
		line, err := p.line(input, errCountLine)
		if line == nil {
			return nil, 0, err
		}
		count, ok := parseHeader(line)
		switch {
		case !ok || count > math.MaxInt32:
			return nil, 0, errCount
		case count <= 0:
			return nil, f.next, nil
		case p.Stranger && count > strangerArgs:
			return nil, 0, errStrangerCount
		}
		f.count = int(count)
		if err := p.checkSize(); err != nil {
			return nil, 0, err
		}
	}
	if whole, err := p.checkValues(input); !whole {
		return nil, 0, err
	}
	_, p.args, _, _, err = redcon.ReadNextCommand(input[:f.next], slices.Grow(p.args[:0], f.count))
	if err != nil {
		return nil, 0, ProtocolError(err.Error())
	}
	return p.args, f.next, nil
}

func (p *Parser) checkValues(input []byte) (whole bool, err error) {
	f := &p.frame
	for len(input) >= f.next {
		if f.inValue && (input[f.next-2] != '\r' || input[f.next-1] != '\n') {
			return false, errLength
		}
		f.inValue = false
		if f.begun == f.count {
			return true, nil
		}
		line, err := p.line(input, errLengthLine)
		if line == nil {
			return false, err
		}
		if line[0] != '$' {
			return false, ProtocolError("expected '$', got '" + string(line[:1]) + "'")
		}
		length, ok := parseHeader(line)
		switch {
		case !ok || length < 0 || length > int64(p.Limits.ValueBytes):
			return false, errLength
		case p.Stranger && length > strangerValueBytes:
			return false, errStrangerLength
		}
		f.next += int(length) + len("\r\n")
		f.begun++
		f.inValue = true
		if err := p.checkSize(); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (p *Parser) checkSize() error {
	if p.ClaimedBytes() > p.Limits.RequestBytes {
		return ProtocolError(fmt.Sprintf("the request exceeds the limit of %d bytes, counting %d more for each argument",
			p.Limits.RequestBytes, argOverheadBytes))
	}
	return nil
}

// line takes the next line with its ending, or returns nil if it has none yet.
func (p *Parser) line(input []byte, tooLong error) ([]byte, error) {
	f := &p.frame
	start, limit := f.next, f.next+MaxInlineBytes+len("\r\n")
	from, to := max(start, f.searched), min(len(input), limit)
	i := bytes.IndexByte(input[from:to], '\n')
	if i >= 0 {
		f.next = from + i + 1
		return input[start:f.next], nil
	}
	if f.searched = to; to == limit {
		return nil, tooLong
	}
	return nil, nil
}

// parseHeader reads the number of a line such as "$5\r\n".
func parseHeader(line []byte) (int64, bool) {
	if len(line) < len("$0\r\n") || line[len(line)-2] != '\r' {
		return 0, false
	}
	return number.ParseInt(line[1 : len(line)-2])
}
