package tracking

import (
	"iter"
	"slices"
)

// prefixes has the clients that hear of every key with some prefix. Matching a
// key takes one look-up for each length in use, however many prefixes there are.
type prefixes struct {
	clients map[string]map[*Client]struct{}
	lengths []int // of each prefix in clients, sorted
}

func (p *prefixes) add(prefix string, c *Client) {
	if p.clients == nil {
		p.clients = map[string]map[*Client]struct{}{}
	}
	if p.clients[prefix] == nil {
		p.clients[prefix] = map[*Client]struct{}{}
		p.lengths = slices.Insert(p.lengths, p.firstAtLeast(len(prefix)), len(prefix))
	}
	p.clients[prefix][c] = struct{}{}
}

func (p *prefixes) remove(prefix string, c *Client) {
	if delete(p.clients[prefix], c); len(p.clients[prefix]) == 0 {
		delete(p.clients, prefix)
		at := p.firstAtLeast(len(prefix))
		p.lengths = slices.Delete(p.lengths, at, at+1)
	}
}

func (p *prefixes) firstAtLeast(length int) int {
	at, _ := slices.BinarySearch(p.lengths, length)
	return at
}

func (p *prefixes) matching(key string) iter.Seq[*Client] {
	return func(yield func(*Client) bool) {
		for at := 0; at < len(p.lengths) && p.lengths[at] <= len(key); at = p.firstAtLeast(p.lengths[at] + 1) {
			for c := range p.clients[key[:p.lengths[at]]] {
				if !yield(c) {
					return
				}
			}
		}
	}
}
