// Package sentinel is what a Redis Sentinel knows and says: which node its
// clients should use, and when that has changed. The cluster makes the choice,
// and package server has the connections.
package sentinel

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/sleeplock"
)

const (
	// MasterName is the name under which clients ask for the cluster.
	MasterName = "holdfast"

	switchChannel = "+switch-master"

	// watchInterval is how often the cluster is asked on behalf of subscribers.
	watchInterval = 250 * time.Millisecond
)

// A Cluster says where clients should go.
type Cluster interface {
	// Directory names a node that has served since the call began, or fails.
	Directory(context.Context) (api.Directory, error)
	// ListReplicas makes the other nodes answer ROLE as replicas, which their clients check.
	ListReplicas()
	Status() api.Status
}

// A Sentinel answers the clients of one side. It works only while it is being
// asked, or has subscribers.
type Sentinel struct {
	ctx     context.Context
	cluster Cluster
	side    api.Side

	looking  sleeplock.Mutex // held while the cluster is asked, and before mu
	lookedAt time.Time       // when that last began
	latest   view

	mu          sync.Mutex
	subscribers map[*subscriber]struct{}
	watching    bool
}

// A view is what the cluster last said.
type view struct {
	api.Directory      // zero if it has never answered
	current       bool // it did so at the latest try
}

// New returns a Sentinel that knows of no serving node once ctx has ended.
func New(ctx context.Context, cluster Cluster, side api.Side) *Sentinel {
	return &Sentinel{ctx: ctx, cluster: cluster, side: side, subscribers: map[*subscriber]struct{}{}}
}

// look returns a view that is no older than the call, and tells the subscribers
// what has changed. Callers that wait together share one question.
func (s *Sentinel) look() view {
	called := time.Now()
	s.looking.Lock()
	defer s.looking.Unlock()
	if s.lookedAt.After(called) {
		return s.latest
	}
	s.lookedAt = time.Now()
	before := s.latest
	directory, err := s.cluster.Directory(s.ctx)
	if err != nil {
		if s.latest.current = false; before.current {
			s.loseSubscribers() // or they would take silence for "no change"
		}
		return s.latest
	}
	s.latest = view{directory, true}
	if from, to := s.master(before), s.master(s.latest); from != to && from != (endpoint{}) {
		s.announceSwitch(fmt.Sprintf("%s %s %s %s %s", MasterName, from.host, from.port, to.host, to.port))
	}
	return s.latest
}

// KnowsMaster reports whether the Sentinel can name a node that serves. It waits out an election.
func (s *Sentinel) KnowsMaster() bool { return s.look().current }

// An endpoint is an address as Sentinel gives it: IPv6 has no brackets.
type endpoint struct{ host, port string }

func endpointOf(addr string) endpoint {
	host, port, _ := net.SplitHostPort(addr) // an empty address gives the zero endpoint
	return endpoint{host, port}
}

func (s *Sentinel) master(v view) endpoint { return endpointOf(v.Named.Entrances[s.side].Client) }

// others returns the members, this one apart, that have a Sentinel on this side.
func (s *Sentinel) others(v view) []api.Listing {
	var others []api.Listing
	self := s.cluster.Status().ID
	for _, member := range v.Members {
		if member.ID != self && member.Entrances[s.side].Sentinel != "" {
			others = append(others, member)
		}
	}
	return others
}

// replicas returns the members other than the named one. A Sentinel that is cut
// off lists none, so that its clients ask the next.
func (s *Sentinel) replicas(v view) []api.Listing {
	var replicas []api.Listing
	for _, member := range v.Members {
		if v.current && member.ID != v.Named.ID && member.Entrances[s.side].Client != "" {
			replicas = append(replicas, member)
		}
	}
	return replicas
}
