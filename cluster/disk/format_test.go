package disk

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestEnvelope(t *testing.T) {
	format := Format{Magic: "test", Version: 1}
	sealed := format.Seal([]byte("payload"))

	payload, rest, err := format.Unseal("f", append(slices.Clone(sealed), "rest"...))
	if string(payload) != "payload" || string(rest) != "rest" || err != nil {
		t.Fatalf("Unseal = %q, %q, %v", payload, rest, err)
	}
	for bit := range len(sealed) * 8 {
		flipped := slices.Clone(sealed)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, bad := range [][]byte{flipped, sealed[:bit/8]} {
			if _, _, err := format.Unseal("f", bad); !errors.Is(err, ErrDamaged) {
				t.Fatalf("Unseal(%q) = %v", bad, err)
			}
		}
	}
	_, _, err = format.Unseal("f", Format{Magic: "test", Version: 2}.Seal(nil))
	if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "format version 2") {
		t.Fatalf("a newer version: %v", err)
	}
}
