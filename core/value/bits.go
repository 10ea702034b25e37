package value

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
)

// Bit 0 of a string is the highest of its first byte. Bits past its end are 0.

// fieldSpanBytes is how many bytes 64 bits can touch.
const fieldSpanBytes = 9

// Bits returns up to 64 bits from an offset on, as a number.
func (t *TextView) Bits(offset, width int) uint64 {
	var room [fieldSpanBytes]byte
	span := t.AppendRange(room[:0], offset/8, offset/8+len(room))
	skipped := offset % 8
	return (binary.BigEndian.Uint64(span)<<skipped | uint64(span[8])>>(8-skipped)) >> (64 - width)
}

// SetBits puts the lowest width bits of n at an offset, and extends the string as far as that takes.
func (t *Text) SetBits(offset, width int, n uint64) {
	var room [fieldSpanBytes]byte
	span := t.AppendRange(room[:0], offset/8, (offset+width+7)/8)
	for i := range width {
		at := offset%8 + i
		span[at/8] = span[at/8]&^(0x80>>(at%8)) | byte(n>>(width-1-i))<<7>>(at%8)
	}
	t.Write(offset/8, asString(span))
}

// CountOnes returns how many of the bits at [from, to) are set.
func (t *TextView) CountOnes(from, to int) int {
	count := bits.OnesCount64(t.Bits(to&^7, to%8)) - bits.OnesCount64(t.Bits(from&^7, from%8))
	for at := from / 8; at < to/8; {
		piece, blank := t.piece(at, to/8)
		if at += len(piece); !blank {
			count += countOnes(piece)
		}
	}
	return count
}

func countOnes(b []byte) (count int) {
	for ; len(b) >= 8; b = b[8:] {
		count += bits.OnesCount64(binary.LittleEndian.Uint64(b))
	}
	for _, c := range b {
		count += bits.OnesCount8(c)
	}
	return count
}

// FindBit returns the first of the bits at [from, to) that is set, or that is not.
func (t *TextView) FindBit(set bool, from, to int) (offset int, found bool) {
	unwanted := ones
	if set {
		unwanted = zeros
	}
	for from < to {
		piece, blank := t.piece(from/8, (to+7)/8)
		start := from &^ 7
		if skip := blank && set || bytes.Equal(piece, unwanted[:len(piece)]); !skip {
			mask := byte(0xff) >> (from % 8)
			for i, c := range piece {
				if wanted := (c ^ unwanted[0]) & mask; wanted != 0 {
					offset = start + 8*i + bits.LeadingZeros8(wanted)
					return offset, offset < to
				}
				mask = 0xff
			}
		}
		from = start + 8*len(piece)
	}
	return 0, false
}

// The operations below pad their inputs with zeros to the length of the longest,
// and spend no time on blank pages.

// And returns the bits that all the texts have.
func And(texts []TextView) Text {
	result, scratch := blankLike(texts), make([]byte, 0, PageBytes)
	for index, data := range texts[0].stored() {
		common := scratch[:copy(scratch[:PageBytes], data)]
		for i := 1; i < len(texts) && len(common) > 0; i++ {
			other := texts[i].page(index)
			common = common[:min(len(common), len(other))]
			combineWords(common, other, func(a, b uint64) uint64 { return a & b })
		}
		result.Write(index*PageBytes, asString(common))
	}
	return result
}

// Or returns the bits that any of the texts has.
func Or(texts []TextView) Text {
	return accumulate(texts, func(sum, data []byte) {
		combineWords(sum, data, func(a, b uint64) uint64 { return a | b })
	})
}

// Xor returns the bits that an odd number of the texts have.
func Xor(texts []TextView) Text {
	return accumulate(texts, func(sum, data []byte) { subtle.XORBytes(sum, sum, data) })
}

// Not returns the bits that a text lacks.
func Not(text TextView) (result Text) {
	scratch := make([]byte, PageBytes)
	for offset := 0; offset < text.length; offset += PageBytes {
		inverse := ones
		if data := text.page(offset / PageBytes); len(data) > 0 {
			inverse = scratch[:subtle.XORBytes(scratch, data, ones)]
			inverse = append(inverse, ones[len(data):]...)
		}
		result.Write(offset, asString(inverse[:min(PageBytes, text.length-offset)]))
	}
	return result
}

func blankLike(texts []TextView) (blank Text) {
	for _, text := range texts {
		blank.Extend(text.length)
	}
	return blank
}

// accumulate adds up texts by an operation under which zeros change nothing.
func accumulate(texts []TextView, add func(sum, data []byte)) Text {
	result, scratch := blankLike(texts), make([]byte, 0, PageBytes)
	for _, text := range texts {
		for index, data := range text.stored() {
			offset := index * PageBytes
			sum := result.AppendRange(scratch, offset, offset+len(data))
			add(sum, data)
			result.Write(offset, asString(sum))
		}
	}
	return result
}

// combineWords changes dst by a bitwise operation with other, which is no shorter.
func combineWords(dst, other []byte, operation func(a, b uint64) uint64) {
	for ; len(dst) >= 8; dst, other = dst[8:], other[8:] {
		binary.LittleEndian.PutUint64(dst, operation(binary.LittleEndian.Uint64(dst), binary.LittleEndian.Uint64(other)))
	}
	for i := range dst {
		dst[i] = byte(operation(uint64(dst[i]), uint64(other[i])))
	}
}
