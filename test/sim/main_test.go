package sim

import (
	"os"
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// A node that panics ends the process, and only its goroutine's label then tells the seed.
	// Post-quantum handshakes would take a sixth of the time.
	if err := os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1,tlsmlkem=0"); err != nil {
		panic(err)
	}
	debug.SetGCPercent(200) // the heap is small, and turns over quickly
	m.Run()
}
