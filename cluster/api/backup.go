package api

import "io"

// A Backup writes out the state that it was made with. It keeps that state in
// memory for as long as it is itself kept, and breaks the pipe if memory runs short.
type Backup func(*io.PipeWriter) error
