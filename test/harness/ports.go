package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

const (
	// BlockSize is how many ports Ports reserves.
	BlockSize = 15
	// PeerPortOffset leads from a client port to the default peer port.
	PeerPortOffset = 10000
	// SentinelPortOffset leads from a client port to the Sentinel's, as in "holdfast dev".
	SentinelPortOffset = 20000
	// HTTPPortOffset does likewise for HTTP.
	HTTPPortOffset = 2000

	// All blocks, and their other ports, lie below every system's ephemeral
	// ports, so no outgoing connection can take the port of a stopped node.
	firstBlock = 10000
	blockCount = HTTPPortOffset / (BlockSize + 1) // so that no HTTP port is another block's
)

// Ports reserves BlockSize consecutive ports, and the ports that go with them,
// until the test ends. It returns the first.
//
// A listener on the port just below the block is the reservation: every
// process sees it, and it ends with its owner.
func Ports(t T) int {
	t.Helper()
	for _, block := range rand.Perm(blockCount) {
		guardPort := firstBlock + block*(BlockSize+1)
		guard, err := net.Listen("tcp", Loopback(guardPort))
		if err != nil {
			continue
		}
		if blockIsFree(guardPort + 1) {
			t.Cleanup(func() { _ = guard.Close() })
			return guardPort + 1
		}
		_ = guard.Close()
	}
	t.Fatalf("all %d blocks of ports are taken", blockCount)
	return 0
}

// Loopback returns the address of a port on 127.0.0.1.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func blockIsFree(first int) bool {
	for port := first; port < first+BlockSize; port++ {
		if !NodePortsAreFree(port) {
			return false
		}
	}
	return true
}

// NodePortsAreFree is PortIsFree for a client port, and for those that go with it.
func NodePortsAreFree(port int) bool {
	return PortIsFree(port) && PortIsFree(port+PeerPortOffset) && PortIsFree(port+SentinelPortOffset) && PortIsFree(port+HTTPPortOffset)
}

// PortIsFree says whether a node could listen on a port of 127.0.0.1.
func PortIsFree(port int) bool {
	// A child forked meanwhile would hold the probe open until it executes.
	// Package net takes this lock too on some systems, so it cannot be used.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	probe, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(probe)
	return syscall.SetsockoptInt(probe, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) == nil &&
		syscall.Bind(probe, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) == nil
}
