package tree

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// check verifies the invariants beneath n, and returns its height.
func check[T any](t *rapid.T, n *node[uint64, T], first, last bool) int {
	width := n.width()
	if width == 0 || width >= maxWidth || width < minWidth && !first && !last || width != len(n.items)+len(n.children) {
		t.Fatalf("a node has %d prefixes, %d items and %d children", width, len(n.items), len(n.children))
	}
	height := 0
	for i, c := range n.children {
		below := check(t, c.node, first && i == 0, last && i == width-1)
		if i > 0 && below != height || c.end != n.start(i)+c.node.count() || n.prefixes[i] != c.node.prefixes[0] {
			t.Fatalf("child %d has the wrong height, count or prefix", i)
		}
		height = below
	}
	return height + 1
}

func matches(t *rapid.T, tree *Tree[uint64, int], twin []int) {
	if tree.root != nil {
		check(t, tree.root, true, true)
	}
	if tree.Len() != len(twin) || !slices.Equal(slices.Collect(tree.All()), twin) {
		t.Fatalf("the tree's %d items are not the twin's %d", tree.Len(), len(twin))
	}
	if !slices.Equal(slices.Concat(slices.Collect(tree.Leaves())...), twin) {
		t.Fatal("the leaves' items are not the twin's")
	}
}

func TestTreeAndItsSnapshotsMatchSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type version struct {
			tree Tree[uint64, int]
			twin []int
		}
		var (
			live   version
			frozen []version
			epoch  Epoch
			serial int
		)
		chance := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		span := func() (from, to int) {
			from = chance.IntN(len(live.twin) + 1)
			return from, from + chance.IntN(len(live.twin)-from+1)
		}
		// Enough at once for three levels.
		size := rapid.SampledFrom([]int{1, 20, 70, 500, 4500})
		insertRun := func(t *rapid.T, rank int, forward bool) {
			run := make([]int, size.Draw(t, "count"))
			for i := range run {
				serial++
				run[i] = serial
				if forward {
					live.tree.Insert(epoch, rank+i, uint64(serial), serial)
				} else {
					live.tree.Insert(epoch, rank, uint64(serial), serial)
				}
			}
			if !forward {
				slices.Reverse(run)
			}
			live.twin = slices.Insert(live.twin, rank, run...)
		}
		remove := func(from, to int) {
			live.tree.Delete(epoch, from, to)
			live.twin = slices.Delete(live.twin, from, to)
		}
		t.Repeat(map[string]func(*rapid.T){
			"append":  func(t *rapid.T) { insertRun(t, len(live.twin), true) },
			"prepend": func(t *rapid.T) { insertRun(t, 0, false) },
			"insert":  func(t *rapid.T) { insertRun(t, chance.IntN(len(live.twin)+1), rapid.Bool().Draw(t, "forward")) },
			"cut":     func(*rapid.T) { remove(span()) },
			"trim": func(*rapid.T) {
				from, to := span()
				remove(to, len(live.twin))
				remove(0, from)
			},
			"thin": func(t *rapid.T) {
				for range min(size.Draw(t, "count"), len(live.twin)) {
					rank := chance.IntN(len(live.twin))
					remove(rank, rank+1)
				}
			},
			"edit": func(t *rapid.T) {
				if len(live.twin) == 0 {
					t.Skip()
				}
				rank := chance.IntN(len(live.twin))
				*live.tree.Edit(epoch, rank) *= -1
				if live.twin[rank] *= -1; live.tree.At(rank) != live.twin[rank] {
					t.Fatalf("At(%d) misses the edit", rank)
				}
			},
			"walk backward": func(t *rapid.T) {
				from, to := span()
				got := slices.Collect(live.tree.Range(from, to, true))
				if slices.Reverse(got); !slices.Equal(got, live.twin[from:to]) {
					t.Fatalf("Range(%d, %d) differs", from, to)
				}
			},
			"freeze": func(*rapid.T) {
				frozen = append(frozen, version{live.tree, slices.Clone(live.twin)})
				epoch++
			},
			"": func(t *rapid.T) { matches(t, &live.tree, live.twin) },
		})
		for _, old := range frozen {
			matches(t, &old.tree, old.twin)
		}
	})
}

func TestSortedMatchesASortedSlice(t *testing.T) {
	type entry struct {
		prefix uint64
		name   Name
	}
	compare := func(a, b entry) int { return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(a.name, b.name)) }
	rapid.Check(t, func(t *rapid.T) {
		chance := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		prefixes := rapid.SampledFrom([]int{1, 5, 10000}).Draw(t, "prefixes")
		var tree Sorted[Name]
		var twin []entry
		for range rapid.IntRange(1, 8000).Draw(t, "steps") {
			n := chance.IntN(10000)
			e := entry{uint64(n % prefixes), Name(strconv.Itoa(n))}
			want, present := slices.BinarySearchFunc(twin, e, compare)
			if item, rank, found := tree.Find(e.prefix, string(e.name)); rank != want || found != present || found && item != e.name {
				t.Fatalf("Find(%v) = %q, %d, %t; want rank %d, %t", e, item, rank, found, want, present)
			}
			if below, _ := slices.BinarySearchFunc(twin, entry{prefix: e.prefix}, compare); tree.CountBelow(e.prefix) != below {
				t.Fatalf("CountBelow(%d) is not %d", e.prefix, below)
			}
			if present && n%2 == 0 {
				tree.Remove(0, e.prefix, string(e.name))
				twin = slices.Delete(twin, want, want+1)
			} else if _, replaced := tree.Put(0, e.prefix, e.name); !replaced {
				twin = slices.Insert(twin, want, e)
			}
		}
		if !slices.EqualFunc(slices.Collect(tree.All()), twin, func(n Name, e entry) bool { return n == e.name }) {
			t.Fatal("the items differ")
		}
	})
}

func TestBuilderMatchesPut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const branchItems = (maxWidth - 1) * (maxWidth - 1)
		size := rapid.SampledFrom([]int{0, 1, maxWidth - 1, maxWidth, branchItems, branchItems + 1, 5000}).Draw(t, "size")
		prefixes := rapid.SampledFrom([]uint64{1, 100, 1 << 63}).Draw(t, "prefixes")
		prefixOf := func(name Name) uint64 { return Hash(string(name)) % prefixes }
		var twin Sorted[Name]
		for i := range size {
			name := Name(strconv.Itoa(i))
			twin.Put(0, prefixOf(name), name)
		}
		var builder Builder[Name]
		for name := range twin.All() {
			if first := twin.At(0); !builder.Add(prefixOf(name), name) || builder.Add(prefixOf(name), name) || builder.Add(prefixOf(first), first) {
				t.Fatalf("the order is misjudged at %q", name)
			}
		}
		built, chance := builder.Tree(), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for range 3 {
			if built.root != nil {
				check(t, built.root, true, true)
			}
			if built.Len() != twin.Len() || !slices.Equal(slices.Collect(built.All()), slices.Collect(twin.All())) {
				t.Fatal("the items differ")
			}
			if twin.Len() > 0 {
				from := chance.IntN(twin.Len())
				for _, tree := range []*Sorted[Name]{&built, &twin} {
					tree.Delete(0, from, tree.Len())
					tree.Put(0, prefixOf("new"), "new")
				}
			}
		}
	})
}

func TestPutLeavesASnapshotAlone(t *testing.T) {
	var live Sorted[versioned]
	for epoch := range Epoch(3) {
		frozen := live
		for i := range 5000 {
			name := strconv.Itoa(i)
			live.Put(epoch, Hash(name), versioned{name, epoch})
		}
		for item := range frozen.All() {
			if item.epoch != epoch-1 {
				t.Fatalf("epoch %d changed %q in the snapshot before it", epoch, item.name)
			}
		}
	}
}

type versioned struct {
	name  string
	epoch Epoch
}

func (v versioned) Name() string { return v.name }

func TestPrefetchReachesTheItemsThatFindDoes(t *testing.T) {
	var searches []Search[Name]
	var want []Name
	for _, size := range []int{0, 1, maxWidth, 10000} {
		var tree Sorted[Name]
		for i := range size {
			tree.Put(0, Hash(strconv.Itoa(i)), Name(strconv.Itoa(i)))
		}
		for i := range size + 100 {
			name := strconv.Itoa(i)
			item, _, _ := tree.Find(Hash(name), name)
			searches, want = append(searches, Search[Name]{In: tree, Prefix: Hash(name)}), append(want, item)
		}
	}
	Prefetch(searches)
	for i, search := range searches {
		if got := search.Found; got == nil && want[i] != "" || got != nil && *got != want[i] {
			t.Fatalf("search %d did not end at %q", i, want[i])
		}
	}
}

func TestInputAtEitherEndFillsItsLeaves(t *testing.T) {
	const items = 100 * (maxWidth - 1)
	var appended, prepended Sequence[int]
	for i := range items {
		appended.Insert(0, i, struct{}{}, i)
		prepended.Insert(0, 0, struct{}{}, i)
	}
	for _, tree := range []Sequence[int]{appended, prepended} {
		leaves := 0
		for _, branch := range tree.root.children {
			leaves += branch.node.width()
		}
		if leaves != 100 {
			t.Errorf("%d items take %d leaves, want 100", items, leaves)
		}
	}
}

func TestHashNeverChanges(t *testing.T) {
	if got := Hash("a"); got != 0xd24ec4f1a98c6e5b {
		t.Errorf("Hash is not XXH64: %#x", got)
	}
}
