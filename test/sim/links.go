package sim

import (
	"slices"
	"time"
)

// SetDistance sets the least time that a packet takes between two nodes, either way.
// Heal leaves it.
func (c *Cluster) SetDistance(a, b *Node, oneWay time.Duration) {
	c.net.change(func() { c.net.distances[route{a.ID, b.ID}], c.net.distances[route{b.ID, a.ID}] = oneWay, oneWay })
}

// Impair sets the link from each of some nodes to each of others.
func (c *Cluster) Impair(from, to []*Node, link Link) {
	c.Note("from %v to %v: %+v", from, to, link)
	c.net.change(func() {
		for _, a := range from {
			for _, b := range to {
				c.net.links[route{a.ID, b.ID}] = link
			}
		}
	})
}

// Part impairs the links between a group and all other nodes, both ways.
func (c *Cluster) Part(link Link, group ...*Node) {
	c.Impair(group, c.Except(group...), link)
	c.Impair(c.Except(group...), group, link)
}

// Cut holds all that passes between a group and the other nodes. Clients still reach both.
func (c *Cluster) Cut(group ...*Node) { c.Part(Link{Hold: true}, group...) }

// Reset breaks a node's connections with its peers.
func (c *Cluster) Reset(n *Node) {
	c.Note("reset the connections of %s", n)
	c.eachPeerConn(n, func(end *conn) { end.broken = true })
}

// ResetIncoming breaks the connections that its peers have made to a node.
func (c *Cluster) ResetIncoming(n *Node) {
	c.Note("reset the connections to %s", n)
	c.eachPeerConn(n, func(end *conn) { end.broken = end.broken || end.dialled == (end.route.to == n.ID) })
}

// Silence makes a node's connections with its peers pass nothing more, as when a
// firewall forgets them. New connections work.
func (c *Cluster) Silence(n *Node) {
	c.Note("the connections of %s go silent", n)
	c.eachPeerConn(n, func(end *conn) { end.silent = true })
}

// SilenceBusiest is Silence for one connection: that of a node's which has sent the most.
func (c *Cluster) SilenceBusiest(n *Node) {
	c.Note("the busiest connection of %s goes silent", n)
	var busiest *conn
	c.eachPeerConn(n, func(end *conn) {
		if end.route.from == n.ID && (busiest == nil || end.sentBytes > busiest.sentBytes) {
			busiest = end
		}
	})
	c.eachPeerConn(n, func(end *conn) { end.silent = end.silent || end == busiest || end.peer == busiest })
}

func (c *Cluster) eachPeerConn(n *Node, do func(end *conn)) {
	c.net.change(func() {
		for end := range c.net.conns {
			if machines := []string{end.route.from, end.route.to}; slices.Contains(machines, n.ID) && !slices.Contains(machines, clientMachine) {
				do(end)
			}
		}
	})
}

// Heal mends all links, and resets the connections that were silenced.
func (c *Cluster) Heal() {
	c.Note("heal the network")
	c.net.change(func() {
		clear(c.net.links)
		for end := range c.net.conns {
			end.broken = end.broken || end.silent
		}
	})
}
