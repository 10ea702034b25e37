package api

import "io"

// A Backup writes out the state that it was made with. It keeps that state in
// memory for as long as it is itself kept.
type Backup func(io.Writer) error
