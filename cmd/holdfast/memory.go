package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"holdfast/cmd/holdfast/gcpace"
	"holdfast/core"
	"holdfast/core/number"
)

const (
	// minMemoryBytes is what a node needs for its fixed buffers to be a small part of it.
	minMemoryBytes = 128 << 20
	// runtimeShare of the memory is the garbage collector's goal. The rest is for
	// what it overshoots, the program's code, and the kernel's buffers.
	runtimeShare = 0.75
	// garbageBytes may gather however little data there is, but no more than a
	// sixteenth of the memory.
	garbageBytes = 96 << 20
)

type memoryFlags struct {
	Memory    memorySize `placeholder:"SIZE" help:"How much memory this node may use, such as 4gb or 33%. Default: the container's limit, else the machine's memory."`
	MaxMemory memorySize `name:"maxmemory" placeholder:"SIZE" help:"How much data this node has room for; 0 sets no limit. The cluster's maxmemory is the least among its voters, unless CONFIG SET has chosen another. Default: a third of --memory."`
}

// claimMemory returns what the node has room for, and holds the runtime to it.
func (f memoryFlags) claimMemory() (core.Capacity, error) {
	available, err := availableBytes()
	if err != nil {
		return core.Capacity{}, fmt.Errorf("cannot find out how much memory there is: %w", err)
	}
	capacity, err := f.capacity(available)
	if err != nil {
		return capacity, err
	}
	gcpace.Start(min(garbageBytes, capacity.NodeBytes/16))
	_, err = memlimit.Set(memlimit.WithProvider(memlimit.Limit(uint64(capacity.NodeBytes))), memlimit.WithRatio(runtimeShare))
	return capacity, err
}

// availableBytes takes the lesser, since a container's limit may exceed the machine.
func availableBytes() (int64, error) {
	machine, err := memlimit.FromSystem()
	if container, err := memlimit.FromCgroup(); err == nil && container < machine {
		return int64(container), nil
	}
	return int64(machine), err
}

func (f memoryFlags) capacity(availableBytes int64) (core.Capacity, error) {
	nodeBytes := min(f.Memory.of(availableBytes, availableBytes), availableBytes)
	if nodeBytes < minMemoryBytes {
		return core.Capacity{}, fmt.Errorf("a node needs %d MiB of memory, and this one has %d: raise --memory or the container's limit", minMemoryBytes>>20, nodeBytes>>20)
	}
	return core.Capacity{NodeBytes: nodeBytes, DataBytes: f.MaxMemory.of(nodeBytes, nodeBytes/3)}, nil
}

// A memorySize is a number of bytes in Redis's units, or a percentage.
type memorySize struct {
	given   bool
	bytes   int64
	percent float64
}

func (s memorySize) of(wholeBytes, defaultBytes int64) int64 {
	switch {
	case !s.given:
		return defaultBytes
	case s.percent > 0:
		return int64(math.Ceil(float64(wholeBytes) * s.percent / 100))
	}
	return s.bytes
}

// binaryUnits lets "2 GiB", and Kubernetes's "2Gi", stand for Redis's "2gb".
var binaryUnits = strings.NewReplacer(" ", "", "ib", "b", "i", "b")

func (s *memorySize) UnmarshalText(text []byte) error {
	size, ok := binaryUnits.Replace(strings.ToLower(strings.TrimSpace(string(text)))), true
	*s = memorySize{given: size != ""}
	if digits, isShare := strings.CutSuffix(size, "%"); isShare {
		s.percent, _ = strconv.ParseFloat(digits, 64)
		ok = 0 < s.percent && s.percent <= 100
	} else if s.given {
		s.bytes, ok = number.ParseBytes(size)
	}
	if !ok {
		return fmt.Errorf("%q is not a size: write a whole number with a unit, such as 512mb or 4gb, or a share, such as 25%%", text)
	}
	return nil
}
