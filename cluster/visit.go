package cluster

import (
	"context"
	"slices"
	"sync"

	"holdfast/cluster/control"
)

// A visit is what came of asking the node at an address to introduce itself.
type visit struct {
	control.Introduction // zero after an error
	addr                 string
	err                  error
}

// visitAll visits each address once, all at the same time, and keeps their order.
func (n *Node) visitAll(addrs []string) (visits []visit) {
	ctx, cancel := context.WithTimeout(n.ctx, n.config.silence())
	defer cancel()
	for i, addr := range addrs {
		if !slices.Contains(addrs[:i], addr) {
			visits = append(visits, visit{addr: addr})
		}
	}
	var calls sync.WaitGroup
	for i := range visits {
		calls.Go(func() {
			v := &visits[i]
			gate, introduction, err := control.Visit(ctx, n.network, v.addr)
			if v.Introduction, v.err = introduction, err; err == nil {
				_ = gate.Close()
			}
		})
	}
	calls.Wait()
	return visits
}
