// Package harness runs real holdfast processes on loopback, for tests and
// benchmarks.
//
// The binary is built from the working tree once per process, with the race
// detector and the tag "faults" if the caller has them. A race report or a panic
// in a node fails the test.
//
// Clusters of different tests and packages never share a port, and no
// node outlives the process that started it. A failed test prints each log.
//
// Whatever waits does so for a condition, and fails the test after Patience.
// So, like t.Fatal, it belongs on the test's own goroutine.
package harness

import "time"

// Patience bounds every wait. It is there to end a test that hangs, and is
// far longer than anything should take on a busy machine.
const Patience = 60 * time.Second

// T is the part of testing.TB that the harness needs. Benchmark programs
// bring their own.
type T interface {
	Helper()
	Cleanup(func())
	TempDir() string
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Eventually calls check until it returns nil.
func Eventually(t T, what string, check func() error) {
	t.Helper()
	EventuallyWithin(t, Patience, what, check)
}

// EventuallyWithin is Eventually with another limit than Patience.
func EventuallyWithin(t T, limit time.Duration, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", limit, what, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
