package core

import (
	"errors"
	"slices"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var subsequenceCommands = []spec{
	{Name: "lcs", Arity: -3, Keys: twoKeys, Read: lcs,
		Syntax:  "key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]",
		Summary: "Finds the longest subsequence that two strings have in common."},
}

var (
	errLCSNotStrings = errors.New("ERR The specified keys must contain string values")
	errLCSLenAndIdx  = errors.New("ERR If you want both the length and indexes, please just use IDX.")
)

type lcsOptions struct {
	length, indexes, withMatchLength bool
	minMatchLength                   int64
}

func parseLCSOptions(args []string) (o lcsOptions, err error) {
	for i := 0; i < len(args) && err == nil; i++ {
		switch arg := args[i]; {
		case is(arg, "len"):
			o.length = true
		case is(arg, "idx"):
			o.indexes = true
		case is(arg, "withmatchlen"):
			o.withMatchLength = true
		case is(arg, "minmatchlen") && i+1 < len(args):
			i++
			o.minMatchLength, err = parseInt(args[i])
		default:
			err = errSyntax
		}
	}
	if err == nil && o.length && o.indexes {
		err = errLCSLenAndIdx
	}
	return o, err
}

func lcs(v *store.View, args []string, out *reply.Writer) error {
	first, _, firstErr := v.Text(args[1])
	second, _, secondErr := v.Text(args[2])
	if firstErr != nil || secondErr != nil {
		return errLCSNotStrings
	}
	o, err := parseLCSOptions(args[3:])
	if err != nil {
		return err
	}
	if (first.Len()+1)*(second.Len()+1) > maxSubsequenceCells {
		return errSubsequenceTooLong
	}
	out.Steps += (first.Len() + 1) * (second.Len() + 1)
	a := first.String()
	runs, length := commonRuns(a, second.String())
	switch {
	case o.length:
		out.Int(int64(length))
	case o.indexes:
		out.Map(2)
		out.BulkString("matches")
		o.writeRuns(out, runs)
		out.BulkString("len")
		out.Int(int64(length))
	default:
		common := make([]byte, 0, length)
		for _, r := range slices.Backward(runs) {
			common = append(common, a[r.inA:r.inA+r.length]...)
		}
		out.Bulk(common)
	}
	return nil
}

func (o lcsOptions) writeRuns(out *reply.Writer, runs []commonRun) {
	runs = slices.DeleteFunc(runs, func(r commonRun) bool { return int64(r.length) < o.minMatchLength })
	out.Array(len(runs))
	for _, r := range runs {
		header := out.Open(reply.Array)
		out.SetLen(header, 2)
		for _, start := range [...]int{r.inA, r.inB} {
			out.Array(2)
			out.Int(int64(start))
			out.Int(int64(start + r.length - 1))
		}
		if o.withMatchLength {
			out.SetLen(header, 3)
			out.Int(int64(r.length))
		}
	}
}

// A commonRun is a part of a common subsequence that is unbroken in both strings.
type commonRun struct{ inA, inB, length int }

// commonRuns returns a longest common subsequence, its last run first. Of
// several, it picks the one that Redis does.
func commonRuns(a, b string) (runs []commonRun, length int) {
	// Of the table of all pairs of prefixes it keeps one row of lengths, which
	// maxSubsequenceCells makes fit, and a bit a cell for the way back.
	row := make([]uint16, len(b))
	dropsA := make([]uint64, len(a)*len(b)/64+1)
	cell := uint(0)
	for i := range len(a) {
		var diagonal, left uint16
		for j, above := range row {
			if a[i] == b[j] {
				left = diagonal + 1
			} else if above > left {
				left = above
				dropsA[cell/64] |= 1 << (cell % 64)
			}
			row[j], diagonal = left, above
			cell++
		}
	}

	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		n := 0
		for n <= min(i, j) && a[i-n] == b[j-n] {
			n++
		}
		switch cell := i*len(b) + j; {
		case n > 0:
			i, j, length = i-n, j-n, length+n
			runs = append(runs, commonRun{i + 1, j + 1, n})
		case dropsA[cell/64]>>(cell%64)&1 == 1:
			i--
		default:
			j--
		}
	}
	return runs, length
}
