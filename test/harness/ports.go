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

	// All blocks, and their peer and Sentinel ports, lie below every system's ephemeral
	// ports, so no outgoing connection can take the port of a stopped node.
	firstBlock = 10000
	blockCount = 160
)

// Ports reserves BlockSize consecutive ports, and their peer and Sentinel ports,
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
		if !PortIsFree(port) || !PortIsFree(port+PeerPortOffset) || !PortIsFree(port+SentinelPortOffset) {
			return false
		}
	}
	return true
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
