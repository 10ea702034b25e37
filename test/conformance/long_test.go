//go:build redis && long

package conformance

import (
	"testing"

	"holdfast/test/conformance/target"
)

func TestMillionRandomCommandsOnRedis(t *testing.T) {
	compareRandom(t, target.Bare, target.Redis(t, ""), 1_000_000)
}
