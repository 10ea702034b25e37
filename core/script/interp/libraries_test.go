package interp_test

import (
	"testing"

	"holdfast/core/random"
	"holdfast/core/script/interp"
	"holdfast/core/script/lualib"
)

func TestMain(tests *testing.M) {
	interp.OpenLibraries = func(m *interp.Machine) {
		var chance random.Source
		lualib.Open(m, func() *random.Source { return &chance })
	}
	tests.Run()
}
