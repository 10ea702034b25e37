package main

import (
	"testing"

	"holdfast/core"
)

func TestMemoryFlags(t *testing.T) {
	const gb = 1 << 30
	for _, test := range []struct {
		memory, maxMemory    string
		nodeBytes, dataBytes int64 // both 0 if it is refused
	}{
		{"", "", 12 * gb, 4 * gb},
		{"3GB", "", 3 * gb, gb},
		{" 3 GiB ", "1g", 3 * gb, 1e9},
		{"6Gi", "50%", 6 * gb, 3 * gb},
		{"25%", "0", 3 * gb, 0},
		{"100gb", "", 12 * gb, 4 * gb},
		{"100mb", "", 0, 0},
		{"0", "", 0, 0},
		{"", "0%", 0, 0},
		{"", "nan%", 0, 0},
		{"", "1.5gb", 0, 0},
		{"", "-1", 0, 0},
	} {
		var flags memoryFlags
		var got core.Capacity
		if flags.Memory.UnmarshalText([]byte(test.memory)) == nil && flags.MaxMemory.UnmarshalText([]byte(test.maxMemory)) == nil {
			got, _ = flags.capacity(12 * gb)
		}
		if got != (core.Capacity{NodeBytes: test.nodeBytes, DataBytes: test.dataBytes}) {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
