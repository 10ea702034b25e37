package migrate

import "crypto/sha256"

const recentPerGeneration = 1 << 17

// recentNames drops the names that SCAN repeats, in bounded memory. Redis repeats
// names when its table shrinks, and then those of the buckets that it visited
// last. A repeat that came later still would be copied again, or be reported as
// a key that the target has.
type recentNames struct{ young, old map[[16]byte]struct{} }

func newRecentNames() *recentNames {
	return &recentNames{map[[16]byte]struct{}{}, map[[16]byte]struct{}{}}
}

// repeats notes a name, and reports whether it has been noted before.
func (r *recentNames) repeats(name string) bool {
	sum := sha256.Sum256([]byte(name))
	digest := [16]byte(sum[:16])
	if len(r.young) == recentPerGeneration {
		r.young, r.old = r.old, r.young
		clear(r.young)
	}
	known := len(r.young)
	r.young[digest] = struct{}{}
	_, inOld := r.old[digest]
	return inOld || len(r.young) == known
}
