package core

import (
	"errors"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var errPopCount = errors.New("ERR count should be greater than 0")

// A popper makes the commands that take from the first of several keys that
// exists. Lists and sorted sets each have one; E tells their two ends apart.
type popper[E ~bool] struct {
	kind     value.Kind
	parseEnd func(arg string) (E, error)
	// one and many take from a key that exists, and write the whole reply.
	one  func(tx *store.Tx, name string, end E, out *reply.Writer) error
	many func(tx *store.Tx, name string, end E, count int, out *reply.Writer) error
}

// first returns the first of the keys that exists, and notes that it is popped.
func (popper[E]) first(tx *store.Tx, names []string, end E) (name string, found bool) {
	for _, name := range names {
		if key, found := tx.Info(name); found {
			tx.NotePop(store.Pop{Key: key, End: value.End(end)})
			return name, true
		}
	}
	return "", false
}

// blockingOne makes the handler for "key [key ...] timeout".
func (p popper[E]) blockingOne(end E) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		names := args[1 : len(args)-1]
		timeoutMs, err := parseTimeout(args[len(args)-1], tx.Now())
		if err != nil {
			return err
		}
		if name, found := p.first(tx, names, end); found {
			return p.one(tx, name, end, out)
		}
		tx.WaitForKeys(p.kind, names, timeoutMs)
		out.NullArray()
		return nil
	}
}

// A multiPop is what LMPOP, ZMPOP and their blocking forms ask for.
type multiPop[E any] struct {
	names []string
	end   E
	count int
}

// parse reads numkeys and all that follows it.
func (p popper[E]) parse(args []string) (m multiPop[E], err error) {
	keyCount, err := parseIntFrom(args[0], 1, errNumKeysNotPositive)
	if err != nil {
		return m, err
	}
	if args = args[1:]; keyCount >= len(args) {
		return m, errSyntax
	}
	m.names, m.count = args[:keyCount], 1
	if m.end, err = p.parseEnd(args[keyCount]); err != nil {
		return m, err
	}
	options := args[keyCount+1:]
	if len(options) >= 2 && is(options[0], "count") {
		m.count, err = parseIntFrom(options[1], 1, errPopCount)
		options = options[2:]
	}
	if err == nil && len(options) > 0 {
		err = errSyntax
	}
	return m, err
}

// try takes from the first key that exists, or writes that none does.
func (p popper[E]) try(tx *store.Tx, m multiPop[E], out *reply.Writer) (found bool, err error) {
	name, found := p.first(tx, m.names, m.end)
	if !found {
		out.NullArray()
		return false, nil
	}
	return true, p.many(tx, name, m.end, m.count, out)
}

// multi is the handler for "numkeys key [key ...] end [COUNT count]".
func (p popper[E]) multi(tx *store.Tx, args []string, out *reply.Writer) error {
	m, err := p.parse(args[1:])
	if err == nil {
		_, err = p.try(tx, m, out)
	}
	return err
}

// blockingMulti is multi with a time-out in front.
func (p popper[E]) blockingMulti(tx *store.Tx, args []string, out *reply.Writer) error {
	m, err := p.parse(args[2:])
	if err != nil {
		return err
	}
	timeoutMs, err := parseTimeout(args[1], tx.Now())
	if err != nil {
		return err
	}
	found, err := p.try(tx, m, out)
	if !found {
		tx.WaitForKeys(p.kind, m.names, timeoutMs)
	}
	return err
}
