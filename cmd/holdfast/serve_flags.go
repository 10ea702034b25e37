package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster"
	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/peer"
)

const (
	peerPortOffset = 10000

	minElectionTimeout = 10 * time.Millisecond
)

type serveCmd struct {
	ID  string `placeholder:"NAME" help:"The node's name. Default: the stored one, else n1."`
	Dir string `default:"holdfast-data" help:"The node's data folder."`

	Listen        address     `group:"Addresses" default:"127.0.0.1:6379" placeholder:"HOST:PORT" help:"Where clients connect. Default: ${default}."`
	PeerListen    address     `group:"Addresses" placeholder:"HOST:PORT" help:"Where other nodes connect. Default: --listen's host, and its port + 10000."`
	HTTPListen    address     `group:"Addresses" name:"http-listen" placeholder:"HOST:PORT" help:"Where probes, metrics and the status page are served. Default: nowhere."`
	Advertise     destination `group:"Addresses" placeholder:"HOST:PORT" help:"The client address that others are told. Default: --listen, with this host's name for a wildcard."`
	PeerAdvertise destination `group:"Addresses" placeholder:"HOST:PORT" help:"The peer address that others are told. Default: this node's entry of --initial-cluster, else --peer-listen, with this host's name for a wildcard."`

	InitialCluster  founders      `group:"Cluster" placeholder:"ID=PEERADDR,..." help:"Form a new cluster of these nodes. Harmless on every later start."`
	Join            destinations  `group:"Cluster" placeholder:"PEERADDR,..." help:"Join a cluster through any of these members. Harmless on every later start."`
	Standby         bool          `group:"Cluster" help:"Start empty, and wait for RAFT JOIN."`
	ElectionTimeout time.Duration `group:"Cluster" default:"250ms" help:"How long a leader may be silent. Raise it for slow disks or distant nodes."`

	ClusterSecret     string `group:"Security" xor:"secret" placeholder:"SECRET" help:"Shared by all members, to authenticate and encrypt their traffic. Default: cluster.secret in --dir, made at the first start."`
	ClusterSecretFile string `group:"Security" xor:"secret" placeholder:"FILE" help:"Read --cluster-secret from a file."`
	passwordFlags     `group:"Security"`
	AllowNoPassword   bool `group:"Security" help:"Listen beyond loopback although there is no password."`
	ResetDefaultUser  bool `group:"Security" help:"Give the cluster's default user every right and this node's --password, after a lockout."`

	tlsFlags `group:"Security"`

	sentinelFlags `group:"Sentinel"`

	memoryFlags `group:"Memory"`

	LogLevel  logLevel  `default:"info" placeholder:"LEVEL" help:"One of trace, debug, info, warn, error and off. Default: ${default}."`
	LogFormat logFormat `default:"text" placeholder:"FORMAT" help:"Either text or json. Default: ${default}."`

	// A pipe closes however its writer dies, on every system. That is how the
	// nodes of "holdfast dev" never outlive it.
	StopWithStdin bool `hidden:"" env:"-" help:"Stop when standard input ends."`
}

// Validate runs while the flags are parsed, so its errors count as wrong flags.
func (s *serveCmd) Validate() error {
	s.ID, s.ClusterSecret = strings.TrimSpace(s.ID), strings.TrimSpace(s.ClusterSecret)
	var ways []string // of coming by a cluster
	if len(s.InitialCluster) > 0 {
		ways = append(ways, "--initial-cluster")
	}
	if len(s.Join) > 0 {
		ways = append(ways, "--join")
	}
	if s.Standby {
		ways = append(ways, "--standby")
	}
	switch {
	case len(ways) > 1:
		return fmt.Errorf("%s and %s exclude each other: keep one", ways[0], ways[1])
	case len(ways) == 1 && s.ClusterSecret == "" && s.ClusterSecretFile == "":
		return fmt.Errorf(`%s needs the secret that all members share: pass --cluster-secret-file; "holdfast init-secret FILE" makes one for a new cluster`, ways[0])
	case s.Dir == "":
		return errors.New("--dir is empty: name a folder")
	case s.ElectionTimeout < minElectionTimeout:
		return fmt.Errorf("--election-timeout must be at least %s", minElectionTimeout)
	case !s.PeerListen.given() && s.Listen.port+peerPortOffset > math.MaxUint16:
		return fmt.Errorf("the default peer port, %d + %d, is too high: pass --peer-listen", s.Listen.port, peerPortOffset)
	case s.PeerListen == s.Listen:
		return errors.New("--listen and --peer-listen are the same: give each a port of its own")
	}
	return cmp.Or(s.sentinelFlags.check(), s.tlsFlags.check())
}

// clusterConfig fills in every default that depends on another flag.
func (s *serveCmd) clusterConfig(logger hclog.Logger) (cluster.Config, error) {
	config := cluster.Config{
		Name: s.ID, Dir: s.Dir, Join: s.Join, Standby: s.Standby,
		Host: host(), ElectionTimeout: s.ElectionTimeout, Logger: logger,
	}
	var err error
	secret := s.ClusterSecret
	if s.ClusterSecretFile != "" {
		if secret, err = datadir.ReadSecret(s.ClusterSecretFile); err != nil {
			return config, fmt.Errorf("--cluster-secret-file: %w", err)
		}
	}
	if secret != "" {
		if config.Key, err = peer.NewKey(secret); err != nil {
			return config, err
		}
	}

	var ownEntry destination
	if len(s.InitialCluster) > 0 {
		if ownEntry, err = s.ownEntry(); err != nil {
			return config, err
		}
		config.InitialCluster = make(map[string]string, len(s.InitialCluster))
		for id, addr := range s.InitialCluster {
			config.InitialCluster[id] = addr.String()
		}
	}

	peerListen := cmp.Or(s.PeerListen, address{s.Listen.host, s.Listen.port + peerPortOffset})
	peerAddr, err := cmp.Or(s.PeerAdvertise.address, ownEntry.address, peerListen).dialable()
	if err != nil {
		return config, err
	}
	clientAddr, err := cmp.Or(s.Advertise.address, s.Listen).dialable()
	if err != nil {
		return config, err
	}
	// Only a warning, since a proxy or a port mapping may stand in between.
	if !s.PeerListen.given() && (peerAddr.port != peerListen.port || peerListen.isLoopback() && !peerAddr.isLoopback()) {
		logger.Warn("other nodes may not reach this one: pass --peer-listen", "listening", peerListen, "advertised", peerAddr)
	}
	config.ClientAddr, config.PeerListen, config.PeerAdvertise = clientAddr.String(), peerListen.String(), peerAddr.String()
	config.Entrances = s.entrances(clientAddr)
	return config, nil
}

// ownEntry finds this node in --initial-cluster, without making its folder: that
// would store a name that may turn out to be wrong.
func (s *serveCmd) ownEntry() (destination, error) {
	if files, _ := os.ReadDir(s.Dir); len(files) == 0 {
		id := cmp.Or(s.ID, datadir.DefaultName)
		entry, listed := s.InitialCluster[id]
		if !listed {
			return entry, fmt.Errorf("--initial-cluster does not list this node, %q: pass one of its names as --id, or add the node to a running cluster with --join", id)
		}
		return entry, nil
	}
	// A node that is a member already need not be listed.
	if s.ID != "" {
		return s.InitialCluster[s.ID], nil
	}
	dir, err := datadir.Open(disk.OS{}, s.Dir, "")
	if err != nil {
		return destination{}, err
	}
	return s.InitialCluster[dir.Identity().Name], dir.Close()
}
