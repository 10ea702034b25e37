package harness

import (
	"flag"
	"testing"
	"time"
)

const (
	// ElectionTimeout is that of the nodes in a test. It is long, so that a machine that
	// stalls causes no election, eviction or TRYAGAIN. A leader that is killed or stopped
	// is replaced at once all the same, but a node without a majority refuses a command
	// only after six of these.
	ElectionTimeout = 2 * time.Second

	// WithDefaultTimeout is a flag for the nodes of a test that is about the product's own timing.
	WithDefaultTimeout = "--election-timeout=250ms"
)

// timingEnv returns the variables that give a node ElectionTimeout and a subcommand
// Patience, unless a flag says otherwise. The benchmark program and the fault suite
// run the product as it ships.
func timingEnv() []string {
	if !testing.Testing() || buildTags == "faults" {
		return nil
	}
	return []string{"HOLDFAST_ELECTION_TIMEOUT=" + ElectionTimeout.String(), "HOLDFAST_TIMEOUT=" + Patience.String()}
}

// Main is the TestMain of a package whose tests mostly wait for their nodes. Unless
// -parallel is given, it runs more of them at once than a small machine has cores.
func Main(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	m.Run()
}
