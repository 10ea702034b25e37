//go:build !race

package harness

// RaceDetector says whether the test, and so each node, is built with -race.
const RaceDetector = false
