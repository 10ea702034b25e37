package cluster

import (
	"testing"

	"holdfast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
