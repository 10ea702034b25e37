//go:build faults

package harness

const buildTags = "faults"
