package waiters

import "holdfast/core/tree"

// A queue orders waiters by a number that is unique within it.
type queue = tree.Sorted[place]

type place struct{ waiter *Waiter }

func (place) Name() string { return "" }

// queues is a dictionary of queues, none of them empty.
type queues struct{ tree.Sorted[namedQueue] }

type namedQueue struct {
	name  string
	queue queue
}

func (q namedQueue) Name() string { return q.name }

func (qs *queues) get(prefix uint64, name string) queue {
	q, _, _ := qs.Find(prefix, name)
	return q.queue
}

func (qs *queues) head(line Line) *Waiter {
	if q := qs.get(line.prefix(), line.Name); q.Len() > 0 {
		return q.At(0).waiter
	}
	return nil
}

func (qs *queues) add(epoch tree.Epoch, prefix uint64, name string, number uint64, w *Waiter) {
	_, rank, found := qs.Find(prefix, name)
	if !found {
		qs.Insert(epoch, rank, prefix, namedQueue{name: name})
	}
	qs.Edit(epoch, rank).queue.Put(epoch, number, place{w})
}

func (qs *queues) remove(epoch tree.Epoch, prefix uint64, name string, number uint64) {
	q, rank, _ := qs.Find(prefix, name)
	if q.queue.Len() == 1 {
		qs.Delete(epoch, rank, rank+1)
	} else {
		qs.Edit(epoch, rank).queue.Remove(epoch, number, "")
	}
}
