package number

import (
	"math"
	"strconv"
	"strings"
)

var byteUnits = map[string]uint64{
	"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30,
}

// ParseBytes reads a size as Redis's settings have it: digits and a unit, in
// any letter case. "1k" is 1000 bytes, and "1kb" is 1024.
func ParseBytes(text string) (int64, bool) {
	unitText := strings.TrimLeft(text, "0123456789")
	unit, known := byteUnits[strings.ToLower(unitText)]
	n, err := strconv.ParseUint(text[:len(text)-len(unitText)], 10, 64)
	if !known || err != nil || n > math.MaxInt64/unit {
		return 0, false
	}
	return int64(n * unit), true
}
