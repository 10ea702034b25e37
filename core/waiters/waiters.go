// Package waiters keeps the commands that wait, in order of arrival.
//
// A waiter stands in one line for each name that it waits on. The package knows
// nothing of what it waits for: whoever changes a name asks for the head of its
// line, and runs that command again. Every operation takes O(log n) for each
// name. A copy of a [Room] is a snapshot, under the rules of package tree.
package waiters

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"holdfast/core/tree"
	"holdfast/core/wire"
)

// An ID names a waiter: the member whose client it is, and a number given by that member.
type ID struct {
	Origin string
	Serial uint64
}

// A Space keeps apart lines that share a name. Waiters on keys use the kind of
// value that they want, so that none holds up another who wants a different kind.
type Space byte

// A Line is what a waiter can wait on.
type Line struct {
	DB    int
	Space Space
	Name  string
}

// prefix differs between any two lines of the same name.
func (l Line) prefix() uint64 { return tree.Hash(l.Name) + uint64(l.DB)<<8 + uint64(l.Space) }

// tagged returns the line in which only the waiter of l with that tag stands.
func (l Line) tagged(tag string) Line {
	l.Name = strconv.Itoa(len(tag)) + ":" + tag + l.Name
	return l
}

// Forever is the deadline of a waiter that has none.
const Forever = math.MaxInt64

// A Waiter is a command that waits. Once in a Room it never changes.
type Waiter struct {
	ID           ID
	DB           int
	User         wire.UserID
	Args         []string // the command
	Space        Space
	Names        []string // of its lines
	Tag          string   // if not empty, no other waiter in its lines has it
	DeadlineUs   int64    // elapsed time; not negative
	TimeoutReply string

	arrival uint64
}

// Lines yields the lines that w stands in.
func (w *Waiter) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, name := range w.Names {
			if !yield(Line{w.DB, w.Space, name}) {
				return
			}
		}
	}
}

// Accounted sizes, beyond the bytes of the strings.
const (
	waiterBytes = 288
	argBytes    = 24
	LineBytes   = 144 // for each line that a waiter stands in
)

func (w *Waiter) bytes() int64 {
	n := waiterBytes + len(w.ID.Origin) + len(w.TimeoutReply)
	for _, arg := range w.Args {
		n += argBytes + len(arg)
	}
	for _, name := range w.Names {
		n += LineBytes + len(name)
		if w.Tag != "" {
			n += LineBytes + len(name) + 2*len(w.Tag)
		}
	}
	return int64(n)
}

// A Room holds all waiters. The zero value is empty.
type Room struct {
	all        queue  // by arrival
	lines      queues // each by arrival
	byTag      queues // each of one waiter
	byDeadline queues // each by arrival; without those who wait forever
	byOrigin   queues // each by serial
	arrivals   uint64 // the number that the next waiter takes
	bytes      int64
}

// Bytes returns the accounted size.
func (r *Room) Bytes() int64 { return r.bytes }

// Add puts a copy of w at the back of its lines. If its ID already waits, that
// waiter keeps its place and Add reports false.
func (r *Room) Add(epoch tree.Epoch, w Waiter) (added bool) {
	w.arrival = r.arrivals
	r.arrivals++
	return r.add(epoch, w)
}

// AddInPlaceOf is Add at the place of a waiter that has just been removed.
func (r *Room) AddInPlaceOf(epoch tree.Epoch, w Waiter, removed *Waiter) (added bool) {
	w.arrival = removed.arrival
	return r.add(epoch, w)
}

func (r *Room) add(epoch tree.Epoch, w Waiter) (added bool) {
	if r.Find(w.ID) != nil {
		return false
	}
	w.ID.Origin, w.Tag, w.TimeoutReply = strings.Clone(w.ID.Origin), strings.Clone(w.Tag), strings.Clone(w.TimeoutReply)
	w.Args, w.Names = cloneAll(w.Args), cloneAll(w.Names)
	slices.Sort(w.Names)
	w.Names = slices.Compact(w.Names)

	r.all.Put(epoch, w.arrival, place{&w})
	r.byOrigin.add(epoch, 0, w.ID.Origin, w.ID.Serial, &w)
	if w.DeadlineUs != Forever {
		r.byDeadline.add(epoch, uint64(w.DeadlineUs), "", w.arrival, &w)
	}
	for line := range w.Lines() {
		r.lines.add(epoch, line.prefix(), line.Name, w.arrival, &w)
		if w.Tag != "" {
			own := line.tagged(w.Tag)
			r.byTag.add(epoch, own.prefix(), own.Name, w.arrival, &w)
		}
	}
	r.bytes += w.bytes()
	return true
}

// Remove takes a waiter of this room out of all its lines.
func (r *Room) Remove(epoch tree.Epoch, w *Waiter) {
	r.all.Remove(epoch, w.arrival, "")
	r.byOrigin.remove(epoch, 0, w.ID.Origin, w.ID.Serial)
	if w.DeadlineUs != Forever {
		r.byDeadline.remove(epoch, uint64(w.DeadlineUs), "", w.arrival)
	}
	for line := range w.Lines() {
		r.lines.remove(epoch, line.prefix(), line.Name, w.arrival)
		if w.Tag != "" {
			own := line.tagged(w.Tag)
			r.byTag.remove(epoch, own.prefix(), own.Name, w.arrival)
		}
	}
	r.bytes -= w.bytes()
}

// Find returns the waiter with that id, or nil.
func (r *Room) Find(id ID) *Waiter {
	origin := r.byOrigin.get(0, id.Origin)
	p, _, _ := origin.Find(id.Serial, "")
	return p.waiter
}

// Head returns the first in a line, or nil.
func (r *Room) Head(line Line) *Waiter {
	if r.all.Len() == 0 {
		return nil // spares every write the hashing
	}
	return r.lines.head(line)
}

// All yields every waiter, in order of arrival.
func (r *Room) All() iter.Seq[*Waiter] {
	return func(yield func(*Waiter) bool) {
		for p := range r.all.All() {
			if !yield(p.waiter) {
				return
			}
		}
	}
}

// InLine returns all who stand in a line, in order.
func (r *Room) InLine(line Line) []*Waiter {
	q := r.lines.get(line.prefix(), line.Name)
	all := make([]*Waiter, 0, q.Len())
	for p := range q.All() {
		all = append(all, p.waiter)
	}
	return all
}

// Len returns the length of a line.
func (r *Room) Len(line Line) int {
	q := r.lines.get(line.prefix(), line.Name)
	return q.Len()
}

// Tagged returns the waiter that has w's tag in one of w's lines, or nil.
func (r *Room) Tagged(w *Waiter) *Waiter {
	if w.Tag == "" {
		return nil
	}
	for line := range w.Lines() {
		if other := r.byTag.head(line.tagged(w.Tag)); other != nil {
			return other
		}
	}
	return nil
}

// DueBy returns the waiter with the earliest deadline if that is not after elapsedUs, or nil.
func (r *Room) DueBy(elapsedUs int64) *Waiter {
	if w := r.NextToTimeOut(); w != nil && w.DeadlineUs <= elapsedUs {
		return w
	}
	return nil
}

// NextToTimeOut returns the waiter with the earliest deadline, or nil.
func (r *Room) NextToTimeOut() *Waiter {
	if r.byDeadline.Len() == 0 {
		return nil
	}
	earliest := r.byDeadline.At(0)
	return earliest.queue.At(0).waiter
}

// HasOrigin reports whether any waiter has that origin.
func (r *Room) HasOrigin(origin string) bool {
	q := r.byOrigin.get(0, origin)
	return q.Len() > 0
}

// OfOrigin returns the ids of that origin's waiters, by serial.
func (r *Room) OfOrigin(origin string) []ID {
	var ids []ID
	q := r.byOrigin.get(0, origin)
	for p := range q.All() {
		ids = append(ids, p.waiter.ID)
	}
	return ids
}

func cloneAll(borrowed []string) []string {
	kept := make([]string, len(borrowed))
	for i, s := range borrowed {
		kept[i] = strings.Clone(s)
	}
	return kept
}
