package harness

import (
	"context"
	"errors"
	"net"
	"slices"

	"holdfast/server/client"
)

// WithSentinel is a flag for Start and Add, which give it each node's own address.
const WithSentinel = "--sentinel-listen="

func (n *Node) placeSentinel(clientPort int) {
	if at := slices.Index(n.Flags, WithSentinel); at >= 0 {
		n.SentinelAddr = Loopback(clientPort + SentinelPortOffset)
		n.Flags[at] += n.SentinelAddr
	}
}

// SentinelAddrs returns what a client is given: the Sentinel of every node.
func (c *Cluster) SentinelAddrs() []string {
	var addrs []string
	for _, node := range c.Nodes {
		addrs = append(addrs, node.SentinelAddr)
	}
	return addrs
}

// AskSentinel returns the address that the node's Sentinel names, or "" if it
// knows of no node that serves.
func (n *Node) AskSentinel() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	conn, err := client.Dial(ctx, n.SentinelAddr, n.Options())
	if err != nil {
		return "", err
	}
	defer conn.Close()
	named, err := conn.Do(ctx, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "holdfast")
	if err != nil || len(named.Items) == 0 {
		return "", err
	}
	return net.JoinHostPort(named.Items[0].Text, named.Items[1].Text), nil
}

// Named waits until a Sentinel names a node, and returns the first that is named.
func (c *Cluster) Named() *Node {
	c.t.Helper()
	var named string
	Eventually(c.t, "a Sentinel to name a node", func() (err error) {
		for _, node := range c.Awake() {
			if named, err = node.AskSentinel(); named != "" {
				return nil
			}
		}
		return errors.Join(errors.New("none does"), err)
	})
	at := slices.IndexFunc(c.Nodes, func(n *Node) bool { return n.Addr == named })
	if at < 0 {
		c.t.Fatalf("Sentinel names %s, which is no node's address", named)
	}
	return c.Nodes[at]
}
