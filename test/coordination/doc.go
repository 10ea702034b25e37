// Package coordination tests "holdfast lock" with real processes, and runs the
// recipes of docs/recipes.md. Locks, sequences and ONCE themselves are in test/sim.
//
// That nothing happens early is asserted exactly. That it happens at all is
// awaited, so a busy machine slows these tests and does not fail them.
package coordination
