package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"
)

// Dial connects the node called name to addr, through the proxy at proxyAddr.
func Dial(ctx context.Context, proxyAddr, name, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", proxyAddr)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if _, err = fmt.Fprintln(conn, name, addr); err == nil {
		_, err = io.ReadFull(conn, make([]byte, 1))
	}
	if !stop() {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: ctx.Err()}
	}
	if err != nil {
		_ = conn.Close()
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	return conn, nil
}

// A link is one connection between two nodes. Proxy.mu guards it.
type link struct {
	routes         [2]Route // from the dialler, and back
	conns          []net.Conn
	silent, broken bool
}

func (l *link) reset() {
	l.broken = true
	for _, conn := range l.conns {
		_ = conn.(*net.TCPConn).SetLinger(0) // so that no port lingers either
		_ = conn.Close()
	}
}

func (p *Proxy) serve(near net.Conn) {
	defer near.Close()
	var from, addr string
	if _, err := fmt.Fscanln(bufio.NewReader(near), &from, &addr); err != nil { // no more comes before the answer
		return
	}
	p.mu.Lock()
	to, known := p.names[addr]
	l := &link{routes: [2]Route{{from, to, from}, {to, from, from}}, conns: []net.Conn{near}}
	p.links[l] = struct{}{}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.links, l)
	}()
	if !known || !p.pass(l, 0, l.routes[:]...) {
		return
	}
	far, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer far.Close()
	p.mu.Lock()
	l.conns = append(l.conns, far)
	p.mu.Unlock()
	if _, err := near.Write([]byte{1}); err != nil {
		return
	}
	back := make(chan struct{})
	go func() {
		defer close(back)
		p.pump(l, l.routes[1], far, near)
	}()
	p.pump(l, l.routes[0], near, far)
	<-back
}

// pump copies one direction, and then passes its end on.
func (p *Proxy) pump(l *link, route Route, source, target net.Conn) {
	defer target.Close()
	buffer := make([]byte, 16<<10)
	for {
		n, err := source.Read(buffer)
		if !p.pass(l, n, route) || err != nil {
			return
		}
		// What a node sent before it closed is still on its way in the other
		// direction, so a failed write must not end the link.
		_, _ = target.Write(buffer[:n])
	}
}

// pass waits until so many bytes may pass, and reports false if they never may.
func (p *Proxy) pass(l *link, bytes int, routes ...Route) bool {
	p.mu.Lock()
	rule := p.sum(routes...)
	for ; (rule.Hold || l.silent) && !l.broken; rule = p.sum(routes...) {
		p.changed.Wait()
	}
	passes := !l.broken && !rule.Refuse
	p.mu.Unlock()
	if rule.BytesPerSecond > 0 {
		rule.Delay += time.Duration(bytes) * time.Second / time.Duration(rule.BytesPerSecond)
	}
	time.Sleep(rule.Delay)
	return passes
}
