package core

import (
	"errors"
	"fmt"

	"holdfast/core/value"
)

// The limits decide replies, so they are part of the log's meaning.
const (
	maxValueBytes = value.MaxTextBytes
	// largestText is store.Capacity.LargestBytes in words. That bounds a reply, the
	// look-ups of SORT, and the copies that one command makes for waiters.
	largestText = "1 GiB or an eighth of the smallest voter's memory"
	// replyElementBytes counts toward the limit for each element's framing.
	replyElementBytes = 16
	// maxRepeatedDraws bounds a draw that may repeat members, which no set's size does.
	maxRepeatedDraws = 1_000_000
	// maxRepeatedMembers bounds the work that comes of naming an input again and again.
	maxRepeatedMembers = 1_000_000
	// A glob can cost its length for each byte of each name. It is refused once
	// it has taken spareGlobSteps more than globStepsPerByte of the names so far.
	globStepsPerByte = 16
	spareGlobSteps   = 1 << 25
	// maxScanCount bounds the work of one call of SCAN, whose COUNT is only a hint.
	maxScanCount = 100_000
	// maxSubsequenceCells bounds LCS, whose time is the product of two lengths.
	maxSubsequenceCells = 1 << 26
	// maxTransactionSteps bounds the cells of LCS, the words of BITOP and the spare steps of globs in one transaction.
	maxTransactionSteps = 1 << 28
	// maxBitopBytes bounds the inputs of BITOP, which as copies may take no memory.
	maxBitopBytes = 4 << 30
	// sortLookupBytes counts for each look-up of SORT, besides its name and value.
	sortLookupBytes = 128
	// maxWrappers is how deep ONCE and LOCK.GUARD nest.
	maxWrappers  = 4
	onceWindowMs = 10 * 60 * 1000
)

var (
	errValueTooLarge      = errors.New("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	errReplyTooLarge      = errors.New("ERR the reply would exceed the limit of " + largestText + "; ask for it in parts")
	errServedTooMuch      = errors.New("ERR the waiters served by one command have passed the limit on their replies, " + largestText + "; nothing was done for this one")
	errWrappedTooDeep     = fmt.Errorf("ERR ONCE and LOCK.GUARD nest beyond the limit of %d", maxWrappers)
	errPatternTooCostly   = fmt.Errorf("ERR matching the pattern exceeds the limit of %d steps, and %d for each byte of the names", spareGlobSteps, globStepsPerByte)
	errSubsequenceTooLong = fmt.Errorf("ERR the product of the two lengths exceeds the limit of %d for LCS", maxSubsequenceCells)
	errTransactionCostly  = fmt.Errorf("ERR the transaction's LCS, BITOP, patterns and scripts have passed the limit of %d steps, so its later reads and scripts are refused", maxTransactionSteps)
	errBitopTooLarge      = errors.New("ERR the inputs of BITOP exceed the limit of 4 GiB; combine them in steps")
	errSortTooLarge       = errors.New("ERR the look-ups and results of SORT exceed the limit of " + largestText + "; use LIMIT, or fewer GETs")
	errTooManyDraws       = fmt.Errorf("ERR value is out of range, the limit for a negative count is -%d", maxRepeatedDraws)
	errTooManyRepeats     = fmt.Errorf("ERR input keys named more than twice exceed the limit of %d members; use WEIGHTS instead", maxRepeatedMembers)
)
