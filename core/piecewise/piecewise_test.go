package piecewise

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopiesAreWholeOnBothSidesOfAPiece(t *testing.T) {
	data := make([]byte, 3*pieceBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	for _, n := range []int{0, 1, pieceBytes - 1, pieceBytes, pieceBytes + 1, len(data)} {
		want := data[:n]
		if Clone(string(want)) != string(want) {
			t.Errorf("Clone of %d bytes differs", n)
		}
		if got := Append(Append(nil, want[:n/3]), want[n/3:]); !bytes.Equal(got, want) {
			t.Errorf("Append of %d bytes differs", n)
		}
		if got := Grow(want[:n:n], n); !bytes.Equal(got, want) || cap(got) < 2*n {
			t.Errorf("Grow by %d bytes gives room for %d, or other contents", n, cap(got))
		}
		own := append(append(make([]byte, 0, 3+n+framingBytes), "$1\n"...), want...)
		if got := Append(own[:0], own[3:]); !bytes.Equal(got, want) || &got[:1][0] != &own[0] {
			t.Errorf("Append of %d bytes within their own array differs, or moves", n)
		}
	}
}
