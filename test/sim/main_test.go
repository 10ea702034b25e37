package sim

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	// A node that panics ends the process, and only its goroutine's label then tells the seed.
	if err := os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1"); err != nil {
		panic(err)
	}
	m.Run()
}
