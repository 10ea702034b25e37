package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"
)

// A portOpener binds the ports that clients connect to.
type portOpener struct {
	secure              *tls.Config // nil for plain TCP
	allowBeyondLoopback bool
}

// plain is for the HTTP port, whose server adds TLS itself.
func (p portOpener) plain() portOpener {
	p.secure = nil
	return p
}

// open binds the address that a flag gave.
func (p portOpener) open(flag string, at address) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", at.String())
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: name an address of this host", flag, at, err)
	}
	if !resolved.IP.IsLoopback() && !p.allowBeyondLoopback {
		return nil, fmt.Errorf("%s %s lets other hosts connect: set --password or --password-file, or pass --allow-no-password", flag, at)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is in use: stop what listens there, or choose another port with %s", at, flag)
	case err != nil:
		return nil, fmt.Errorf("%w: choose another address with %s", err, flag)
	case p.secure != nil:
		return tls.NewListener(listener, p.secure), nil
	}
	return listener, nil
}
