package reply

import "holdfast/core/wire"

// The kinds that only a script's result has.
const (
	Truth     Kind = 14 // the integer 1 or 0; a boolean
	BigNumber Kind = 15 // a bulk string; a big number
	Formatted Kind = 16 // like Verbatim, with Text that starts with its own format, such as "mkd:"
)

// FormatBytes is the length of a format with its colon.
const FormatBytes = len("txt:")

// Truth writes a boolean.
func (w *Writer) Truth(b bool) { w.Buf = wire.AppendBool(w.start(Truth), b) }

// BigNumber writes digits, or any other text on one line.
func (w *Writer) BigNumber(digits string) { w.Buf = wire.AppendBytes(w.start(BigNumber), digits) }

// Formatted writes verbatim text. The format is cut or padded to three bytes.
func (w *Writer) Formatted(format, text string) {
	w.Buf = wire.AppendBytes(w.start(Formatted), (format + "   ")[:FormatBytes-1]+":"+text)
}

func (e *Element) readScripted(r *wire.Reader) {
	if e.Kind == Truth {
		if r.Bool() {
			e.Int = 1
		}
	} else if e.Text = r.Bytes(); e.Kind == Formatted && len(e.Text) < FormatBytes {
		r.Fail()
		e.Kind = Bulk
	}
}
