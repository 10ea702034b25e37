package main

import (
	"bytes"
	"net"
	"time"
)

// linkDelay is what a relay adds in each direction.
const linkDelay = time.Millisecond

// startRelay passes the connections to one address on to another, with linkDelay.
func startRelay(run *session, from, to string) {
	listener, err := net.Listen("tcp", from)
	run.check(err)
	run.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			go copyLate(near, far)
			go copyLate(far, near)
		}
	}()
}

// copyLate reads on while earlier bytes wait, so that the delay does not limit the rate.
func copyLate(to, from net.Conn) {
	type piece struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan piece, 1024)
	go func() {
		defer close(underWay)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- piece{bytes.Clone(buffer[:n]), time.Now().Add(linkDelay)}
		}
	}()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // if it is broken, the copy the other way closes from
	}
	_ = to.Close()
}
