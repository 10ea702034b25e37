package simdisk

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
)

// Killed returns a copy of the disk as a new process finds it: all that was
// written can be read, and what was not synced still is not.
func (d *Disk) Killed() *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	clones := make(map[*inode]*inode)
	clone := func(node *inode) *inode {
		if clones[node] == nil {
			clones[node] = node.clone()
		}
		return clones[node]
	}
	after := New()
	for path, node := range d.names {
		after.names[path] = clone(node)
	}
	for path, node := range d.durable {
		after.durable[path] = clone(node)
	}
	for _, change := range d.pending {
		change.node = clone(change.node)
		after.pending = append(after.pending, change)
	}
	return after
}

// PowerLost returns a copy of the disk after a power loss. With seed 0 nothing
// that was not synced has landed; any other seed picks what has.
func (d *Disk) PowerLost(seed uint64) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	random := rand.New(rand.NewPCG(seed, uint64(d.changes)))
	odds := 0.0
	if seed != 0 {
		odds = []float64{0.5, 0.9, 1}[seed%3]
	}
	lands := func() bool { return random.Float64() < odds }

	names := maps.Clone(d.durable)
	for _, change := range d.pending {
		if lands() {
			change.applyTo(names)
		}
	}
	after := New()
	for _, path := range slices.Sorted(maps.Keys(names)) {
		if node := names[path]; after.names[filepath.Dir(path)] != nil {
			data := node.survivingData(lands)
			after.names[path] = &inode{isDir: node.isDir, data: data, stored: slices.Clone(data)}
		}
	}
	after.durable = maps.Clone(after.names)
	return after
}

func (n *inode) survivingData(lands func() bool) []byte {
	const sectorsPerBlock = blockBytes / sectorBytes
	data := slices.Clone(n.stored)
	if lands() {
		data = extend(data, len(n.data))
	}
	for _, block := range slices.Concat(n.dirty, n.stale) {
		for sector := block * sectorsPerBlock; sector < (block+1)*sectorsPerBlock; sector++ {
			target := part(data, sector, sectorBytes)
			if lands() {
				copy(target, part(n.data, sector, sectorBytes))
			} else if lands() { // neither old nor new
				for i := range target {
					target[i] ^= byte(i) | 1
				}
			}
		}
	}
	return data
}

// A Scenario works on a disk until it is done or meets an error. It returns a
// check of the disk as a later start finds it, which may be called many times.
type Scenario func(d *Disk) (check func(after *Disk) error)

// EveryCrash runs a deterministic scenario with a fault at each of its changes
// to the disk in turn, and with none: once with only that call failing, and once
// with all from there on. Each time it checks the disk after a kill and after
// several power losses.
func EveryCrash(t *testing.T, scenario Scenario) {
	t.Helper()
	const powerLosses = 5
	whole := New()
	scenario(whole)
	for point := range whole.Changes() + 1 {
		for _, failures := range []int{1, math.MaxInt32} {
			d := New()
			d.Fail(point, failures)
			check := scenario(d)
			verify := func(after *Disk, crash string) {
				if err := check(after); err != nil {
					t.Fatalf("%d failures from change %d of %d, then %s: %v", failures, point, whole.Changes(), crash, err)
				}
			}
			verify(d.Killed(), "a kill")
			for seed := range uint64(powerLosses) {
				verify(d.PowerLost(seed), fmt.Sprint("a power loss with seed ", seed))
			}
		}
	}
	t.Logf("%d crash points", whole.Changes()+1)
}
