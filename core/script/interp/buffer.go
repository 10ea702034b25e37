package interp

import (
	"strings"

	"holdfast/core/script/lua"
)

// A Buffer builds a string whose length is not known beforehand.
type Buffer struct {
	meter *Machine
	text  strings.Builder
}

// NewBuffer returns an empty Buffer, which must not be copied once written to.
func (m *Machine) NewBuffer() Buffer { return Buffer{meter: m} }

// grow charges twice for each byte, because the room doubles.
func (b *Buffer) grow(n int) {
	b.meter.Spend(1, 2*n)
	b.text.Grow(n)
}

// Add appends s.
func (b *Buffer) Add(s string) {
	b.grow(len(s))
	b.text.WriteString(s)
}

// AddBytes appends bytes.
func (b *Buffer) AddBytes(bytes ...byte) {
	b.grow(len(bytes))
	b.text.Write(bytes)
}

// AddEscaped appends s, with each byte replaced that has an entry in escapes.
func (b *Buffer) AddEscaped(s string, escapes *[256]string) {
	b.meter.Spend(len(s)/8, 0)
	done := 0
	for i := range len(s) {
		if escape := escapes[s[i]]; escape != "" {
			b.Add(s[done:i])
			b.Add(escape)
			done = i + 1
		}
	}
	b.Add(s[done:])
}

// Len is the count of bytes so far.
func (b *Buffer) Len() int { return b.text.Len() }

// Value is the string so far.
func (b *Buffer) Value() lua.String { return lua.String(b.text.String()) }
