package core

import (
	"strings"

	"holdfast/core/store"
)

// A sortPattern says what BY or GET looks up for an element: the element itself,
// for "#"; or the key named with it in place of the first star, and after "->" a
// field of that. Without a star it finds nothing.
type sortPattern struct {
	itself, starred      bool
	before, after, field string
}

func parseSortPattern(arg string) (p sortPattern) {
	p.itself = arg == "#"
	p.before, p.after, p.starred = strings.Cut(arg, "*")
	if after, field, _ := strings.Cut(p.after, "->"); field != "" {
		p.after, p.field = after, field
	}
	return p
}

type lookedUp struct {
	text  string
	found bool
}

// sortLookups makes the look-ups of one SORT, and keeps them within View.LargestBytes.
type sortLookups struct {
	view       *store.View
	name       []byte // scratch
	spentBytes int
}

func (l *sortLookups) get(p *sortPattern, element string) (result lookedUp, err error) {
	l.spentBytes += sortLookupBytes + len(p.before) + len(element) + len(p.after) + len(p.field)
	switch {
	case p.itself:
		result = lookedUp{element, true}
	case p.starred:
		l.name = append(append(append(l.name[:0], p.before...), element...), p.after...)
		result = l.find(borrow(l.name), p.field)
	}
	if l.spentBytes > l.view.LargestBytes() {
		return lookedUp{}, errSortTooLarge
	}
	return result, nil
}

// find takes a key of another kind to be missing.
func (l *sortLookups) find(name, field string) (result lookedUp) {
	if field != "" {
		h, _ := l.view.Hash(name)
		result.text, result.found = h.Get(field)
		l.spentBytes += len(result.text)
		return result
	}
	text, found, _ := l.view.Text(name)
	if l.spentBytes += text.Len(); l.spentBytes > l.view.LargestBytes() {
		return result // without copying it
	}
	return lookedUp{text.String(), found}
}
