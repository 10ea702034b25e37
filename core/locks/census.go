package locks

// Count returns the number of locks in all databases, and of their grants, lapsed or not.
func (t *Table) Count() (locks, grants int) {
	for db := range t.locks {
		locks += t.locks[db].Len()
	}
	return locks, t.tokens.Len()
}
