package main

import (
	"cmp"
	"errors"
	"net"

	"holdfast/cluster/api"
)

type sentinelFlags struct {
	SentinelListen    address     `placeholder:"HOST:PORT" help:"Where clients ask which node to use, in the protocol of Redis Sentinel. Default: off."`
	SentinelAdvertise destination `placeholder:"HOST:PORT" help:"That address as other nodes' Sentinels give it out. Default: --sentinel-listen, with --advertise's host for a wildcard."`

	ExternalSentinelListen    address     `placeholder:"HOST:PORT" help:"A second Sentinel, for clients that reach the nodes at other addresses, as through published ports. Default: off."`
	ExternalAdvertise         destination `placeholder:"HOST:PORT" help:"Where those clients reach this node's --listen."`
	ExternalSentinelAdvertise destination `placeholder:"HOST:PORT" help:"Where they reach its second Sentinel. Default: --external-sentinel-listen, with --external-advertise's host for a wildcard."`
}

func (f sentinelFlags) check() error {
	switch {
	case f.SentinelAdvertise.given() && !f.SentinelListen.given():
		return errors.New("--sentinel-advertise needs --sentinel-listen")
	case f.ExternalSentinelAdvertise.given() && !f.ExternalSentinelListen.given():
		return errors.New("--external-sentinel-advertise needs --external-sentinel-listen")
	case f.ExternalSentinelListen.given() && !f.ExternalAdvertise.given():
		return errors.New("--external-sentinel-listen needs --external-advertise: where its clients reach this node")
	}
	return nil
}

// entrances returns what Sentinel gives out, for a node that advertises clientAddr.
func (f sentinelFlags) entrances(clientAddr address) api.Entrances {
	return api.Entrances{
		api.Inside:  entrance(clientAddr, cmp.Or(f.SentinelAdvertise.address, f.SentinelListen)),
		api.Outside: entrance(cmp.Or(f.ExternalAdvertise.address, clientAddr), cmp.Or(f.ExternalSentinelAdvertise.address, f.ExternalSentinelListen)),
	}
}

func entrance(client, sentinel address) api.Entrance {
	if !sentinel.given() {
		return api.Entrance{Client: client.String()}
	}
	if sentinel.isWildcard() {
		sentinel.host = client.host
	}
	return api.Entrance{Client: client.String(), Sentinel: sentinel.String()}
}

// A sentinelPort is a Sentinel's listener, and the way to open it again.
type sentinelPort struct {
	net.Listener
	listen func() (net.Listener, error)
}

// sentinelPorts has a port for each side that has a Sentinel.
type sentinelPorts map[api.Side]sentinelPort

// listenAsSentinel returns those that it has opened even if it fails.
func (f sentinelFlags) listenAsSentinel(ports portOpener) (sentinelPorts, error) {
	opened := sentinelPorts{}
	for _, port := range []struct {
		side api.Side
		flag string
		at   address
	}{
		{api.Inside, "--sentinel-listen", f.SentinelListen},
		{api.Outside, "--external-sentinel-listen", f.ExternalSentinelListen},
	} {
		if !port.at.given() {
			continue
		}
		listen := func() (net.Listener, error) { return ports.open(port.flag, port.at) }
		listener, err := listen()
		if err != nil {
			return opened, err
		}
		opened[port.side] = sentinelPort{listener, listen}
	}
	return opened, nil
}

func (ports sentinelPorts) close() {
	for _, port := range ports {
		_ = port.Close()
	}
}
