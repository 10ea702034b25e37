package locks

// Skip passes over so many tokens, and returns the next. It fails, and changes
// nothing, if none would be left.
func (t *Table) Skip(steps int64) (next int64, ok bool) {
	if steps >= MaxToken-t.lastToken {
		return 0, false
	}
	t.lastToken += steps
	return t.lastToken + 1, true
}

// Leases counts the grants that hold at that time, and returns the latest of their deadlines.
func (t *Table) Leases(nowUs int64) (count int, untilUs int64) {
	all := t.deadlines.Len()
	if count = all - t.deadlines.CountBelow(uint64(nowUs)); count > 0 {
		untilUs = t.deadlines.At(all - 1).DeadlineUs
	}
	return count, untilUs
}
