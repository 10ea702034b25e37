package value

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"holdfast/core/record"
)

func encodeText(text *Text) (stream []byte) {
	w := record.NewWriter(func(piece []byte) bool {
		stream = append(stream, piece...)
		return true
	})
	text.Encode(w)
	w.Close()
	return stream
}

func decodeText(t *testing.T, stream []byte) string {
	t.Helper()
	d := Decoder{In: record.NewReader(func() (piece []byte, ok bool) {
		piece, stream = stream, nil
		return piece, piece != nil
	})}
	short, long := d.Text()
	if err := d.In.End(); err != nil {
		t.Fatal(err)
	}
	if long == nil {
		return short
	}
	return long.String()
}

// scribble makes the same random change to a Text and to plain bytes.
func scribble(r *rand.Rand, text *Text, model []byte) []byte {
	offset := r.IntN(5)*PageBytes + r.IntN(2)*r.IntN(PageBytes)
	part := bytes.Repeat([]byte{0, 0xff, byte(r.Uint32())}[r.IntN(3):][:1], 1+r.IntN(1<<r.IntN(15)))
	text.Write(offset, string(part))
	model = append(model, make([]byte, max(0, offset+len(part)-len(model)))...)
	copy(model[offset:], part)
	return model
}

// StoredBytes decides limits, so it must be the same after a restore, which leaves out blank pages.
func TestStoredBytesDependOnTheContentsAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var text, fresh Text
		var model []byte
		for range 12 {
			model = scribble(r, &text, model)
		}
		if fresh.Write(0, string(model)); text.StoredBytes() != fresh.StoredBytes() {
			t.Fatalf("%d bytes are stored, and %d for the same contents written at once", text.StoredBytes(), fresh.StoredBytes())
		}
	}
}

func TestTextActsAsPlainBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var text, frozen Text
		var model, frozenModel []byte
		for range 12 {
			if r.IntN(3) == 0 {
				frozen, frozenModel = text, slices.Clone(model)
				text = OpenText(text.TextView, text.epoch+1)
			}
			model = scribble(r, &text, model)
			if text.String() != string(model) || frozen.String() != string(frozenModel) {
				t.Fatal("the text or its snapshot differs from the model")
			}
			checkBits(t, r, &text, model)
		}
		var atOnce Text
		atOnce.Write(0, string(model))
		if stream := encodeText(&text); !bytes.Equal(stream, encodeText(&atOnce)) || decodeText(t, stream) != string(model) {
			t.Fatal("the encoding depends on the history, or does not read back")
		}
	}
}

func checkBits(t *testing.T, r *rand.Rand, text *Text, model []byte) {
	t.Helper()
	from := r.IntN(8 * len(model))
	to := from + r.IntN(8*len(model)-from+1)
	count, first := 0, [2]int{-1, -1}
	for i := to - 1; i >= from; i-- {
		bit := int(model[i/8] >> (7 - i%8) & 1)
		count, first[bit] = count+bit, i
	}
	if got := text.CountOnes(from, to); got != count {
		t.Fatalf("bits %d to %d have %d ones, want %d", from, to, got, count)
	}
	for bit, want := range first {
		if got, found := text.FindBit(bit == 1, from, to); found != (want >= 0) || found && got != want {
			t.Fatalf("the first %d of bits %d to %d is at %d, want %d", bit, from, to, got, want)
		}
	}
}

func TestBitwiseOperationsPadWithZeros(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		var a, b Text
		var x, y []byte
		for range 3 {
			x, y = scribble(r, &a, x), scribble(r, &b, y)
		}
		length := max(len(x), len(y))
		x, y = append(x, make([]byte, length-len(x))...), append(y, make([]byte, length-len(y))...)
		var want [4][]byte
		for i := range length {
			for n, c := range [...]byte{x[i] & y[i], x[i] | y[i], x[i] ^ y[i], ^x[i]} {
				want[n] = append(want[n], c)
			}
		}
		want[3] = want[3][:a.Len()]
		both := []TextView{a.TextView, b.TextView}
		for n, got := range []Text{And(both), Or(both), Xor(both), Not(a.TextView)} {
			if got.String() != string(want[n]) {
				t.Fatalf("operation %d differs from the model", n)
			}
		}
	}
}
