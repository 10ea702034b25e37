// Package coordination tests locks, sequences, ONCE and "holdfast lock" with
// real processes, and runs the recipes of docs/recipes.md.
//
// That nothing happens early is asserted exactly. That it happens at all is
// awaited, so a busy machine slows these tests and does not fail them.
package coordination
