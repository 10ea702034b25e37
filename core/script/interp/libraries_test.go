package interp_test

import (
	"holdfast/core/random"
	"holdfast/core/script/interp"
	"holdfast/core/script/lualib"
)

func init() {
	interp.OpenLibraries = func(m *interp.Machine) {
		var chance random.Source
		lualib.Open(m, func() *random.Source { return &chance })
	}
}
