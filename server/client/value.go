package client

import (
	"fmt"
	"strconv"
	"strings"
)

// Kind is the RESP type of a Value.
type Kind byte

// The kinds, each with the field that holds its content.
const (
	KindStatus    Kind = iota + 1 // Text
	KindError                     // Text
	KindInt                       // Int
	KindBulk                      // Text
	KindDouble                    // Text, as the server printed it
	KindBigNumber                 // Text
	KindBool                      // Int, 1 or 0
	KindVerbatim                  // Text, without the format
	KindNull                      // RESP3's null and RESP2's null bulk string
	KindNullArray                 // RESP2 only
	KindArray                     // Items
	KindSet                       // Items
	KindMap                       // Items: each key followed by its value
	KindPush                      // Items
)

// IsAggregate reports whether values of this kind have Items.
func (k Kind) IsAggregate() bool { return k >= KindArray }

// A Value is a reply, or a part of one.
type Value struct {
	Kind  Kind
	Text  string
	Int   int64
	Items []Value
}

// IsNull reports whether v is either kind of null.
func (v Value) IsNull() bool { return v.Kind == KindNull || v.Kind == KindNullArray }

// Map returns the entries of a map, or of the flat array that stands for one
// under RESP2, by the Text of their keys.
func (v Value) Map() map[string]Value {
	entries := make(map[string]Value, len(v.Items)/2)
	for i := 0; i+1 < len(v.Items); i += 2 {
		entries[v.Items[i].Text] = v.Items[i+1]
	}
	return entries
}

// String prints v as redis-cli does on a terminal, without the last newline.
func (v Value) String() string {
	var out strings.Builder
	v.print(&out, 0)
	return out.String()
}

func (v Value) print(out *strings.Builder, indent int) {
	switch v.Kind {
	case KindStatus, KindVerbatim:
		out.WriteString(v.Text)
	case KindError:
		out.WriteString("(error) " + v.Text)
	case KindInt:
		out.WriteString("(integer) " + strconv.FormatInt(v.Int, 10))
	case KindBulk:
		out.WriteString(Quote(v.Text))
	case KindDouble:
		out.WriteString("(double) " + v.Text)
	case KindBigNumber:
		out.WriteString("(big number) " + v.Text)
	case KindBool:
		fmt.Fprintf(out, "(%t)", v.Int != 0)
	case KindNull, KindNullArray:
		out.WriteString("(nil)")
	case KindArray:
		v.printItems(out, indent, "array", ')', 1)
	case KindSet:
		v.printItems(out, indent, "set", '~', 1)
	case KindMap:
		v.printItems(out, indent, "hash", '#', 2)
	case KindPush:
		v.printItems(out, indent, "push", ')', 1)
	}
}

func (v Value) printItems(out *strings.Builder, indent int, name string, bullet rune, perRow int) {
	if len(v.Items) == 0 {
		out.WriteString("(empty " + name + ")")
	}
	width := len(strconv.Itoa(len(v.Items) / perRow))
	for i, item := range v.Items {
		if i%perRow != 0 {
			out.WriteString(" => ")
		} else {
			if i > 0 {
				out.WriteString("\n" + strings.Repeat(" ", indent))
			}
			fmt.Fprintf(out, "%*d%c ", width, i/perRow+1, bullet)
		}
		item.print(out, indent+width+len(") "))
	}
}

// Quote returns s in double quotes as redis-cli prints it, and reads it: every
// byte outside printable ASCII is escaped.
func Quote(s string) string {
	const escaped, letters = "\\\"\n\r\t\a\b", `\"nrtab`
	out := append(make([]byte, 0, len(s)+2), '"')
	for _, c := range []byte(s) {
		if i := strings.IndexByte(escaped, c); i >= 0 {
			out = append(out, '\\', letters[i])
		} else if c < ' ' || c > '~' {
			out = fmt.Appendf(out, `\x%02x`, c)
		} else {
			out = append(out, c)
		}
	}
	return string(append(out, '"'))
}
