package server

import "holdfast/cluster/api"

// An unsentPop is a blocking pop that did not wait, and whose reply is not written yet.
type unsentPop struct {
	offset  int // of its reply in conn.out
	putBack func()
}

// holdPop precedes the rendering of a pop's reply. A client that has turned
// replies off has chosen to do without the elements.
func (c *conn) holdPop(pop api.Pop) {
	if c.replies == repliesOn {
		c.unsentPops = append(c.unsentPops, unsentPop{len(c.out), pop.PutBack})
	}
}

// settlePops follows a write that sent so much of conn.out. It puts back the
// elements of each reply of which no more was sent than a probe.
func (c *conn) settlePops(sentBytes int) {
	for _, pop := range c.unsentPops {
		if sentBytes <= pop.offset+probeBytes {
			pop.putBack()
		}
	}
	c.unsentPops = nil
}
