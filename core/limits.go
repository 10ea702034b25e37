package core

import (
	"errors"
	"fmt"
)

// The limits decide replies, so they are part of the log's meaning.
const (
	maxValueBytes = 512 << 20
	maxReplyBytes = 1 << 30
	// replyElementBytes counts toward maxReplyBytes for each element's framing.
	replyElementBytes = 16
	// maxRepeatedDraws bounds a draw that may repeat members, which no set's size does.
	maxRepeatedDraws = 1_000_000
	// maxRepeatedMembers bounds the work that comes of naming an input again and again.
	maxRepeatedMembers = 1_000_000
	// A glob can cost its length for each byte of each name. One longer than
	// freePatternBytes is refused once that could come to maxPatternSteps.
	freePatternBytes = 256
	maxPatternSteps  = 1 << 28
	// maxServedBytes bounds the replies that one command brings about for waiters
	// that store what they take or read a stream, since each of those gets a copy.
	maxServedBytes = 1 << 30
	// maxWrappers is how deep ONCE and LOCK.GUARD nest.
	maxWrappers  = 4
	onceWindowMs = 10 * 60 * 1000
)

var (
	errValueTooLarge  = errors.New("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	errReplyTooLarge  = errors.New("ERR the reply would exceed the limit of 1 GiB; ask for it in parts")
	errServedTooMuch  = errors.New("ERR the waiters served by one command have passed the limit of 1 GiB of replies; nothing was done for this one")
	errWrappedTooDeep = fmt.Errorf("ERR ONCE and LOCK.GUARD nest beyond the limit of %d", maxWrappers)
	errPatternTooLong = fmt.Errorf("ERR the pattern is too long for these keys; the limit for any keys is %d bytes", freePatternBytes)
	errTooManyDraws   = fmt.Errorf("ERR value is out of range, the limit for a negative count is -%d", maxRepeatedDraws)
	errTooManyRepeats = fmt.Errorf("ERR input keys named more than twice exceed the limit of %d members; use WEIGHTS instead", maxRepeatedMembers)
)
