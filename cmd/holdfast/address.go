package main

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"unicode"
)

// An address is a flag's HOST:PORT. Its zero value is a flag not given.
type address struct {
	host string // a name stays a name; empty means every interface
	port int
}

func (a *address) UnmarshalText(text []byte) error {
	host, portText, err := net.SplitHostPort(strings.TrimSpace(string(text)))
	if err != nil || strings.ContainsFunc(host, cannotBeInHost) {
		return fmt.Errorf("%q is not an address: write HOST:PORT, such as 127.0.0.1:6379", text)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return fmt.Errorf("%q needs a port from 1 to %d", text, math.MaxUint16)
	}
	*a = address{host, int(port)}
	return nil
}

func cannotBeInHost(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("/=,@", r)
}

func (a address) String() string { return net.JoinHostPort(a.host, strconv.Itoa(a.port)) }

// MarshalText is how an address appears in a JSON log.
func (a address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

func (a address) given() bool { return a.port != 0 }

func (a address) isWildcard() bool { return a.host == "" || net.ParseIP(a.host).IsUnspecified() }

func (a address) isLoopback() bool {
	return strings.EqualFold(a.host, "localhost") || net.ParseIP(a.host).IsLoopback()
}

// dialable returns where others find a listener that is bound to a.
func (a address) dialable() (address, error) {
	if !a.isWildcard() {
		return a, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return a, fmt.Errorf("this host's name is unknown (%w): pass --advertise and --peer-advertise", err)
	}
	return address{host, a.port}, nil
}

// A destination is an address that others connect to, so it names one host.
type destination struct{ address }

func (d *destination) UnmarshalText(text []byte) error {
	if err := d.address.UnmarshalText(text); err != nil {
		return err
	}
	if d.isWildcard() {
		return fmt.Errorf("%q names no host to connect to: write a host name or an IP address before the port", text)
	}
	return nil
}

// destinations is a flag's HOST:PORT,... A repeated flag adds to it.
type destinations []string

func (list *destinations) UnmarshalText(text []byte) error {
	items := splitList(text)
	if len(items) == 0 {
		return errors.New("the list is empty: write HOST:PORT,...")
	}
	for _, item := range items {
		var d destination
		if err := d.UnmarshalText([]byte(item)); err != nil {
			return err
		}
		*list = append(*list, d.String())
	}
	return nil
}

// founders is a flag's ID=HOST:PORT,... A repeated flag adds to it.
type founders map[string]destination

func (f *founders) UnmarshalText(text []byte) error {
	items := splitList(text)
	if len(items) == 0 {
		return errors.New("the list is empty: write ID=HOST:PORT,...")
	}
	if *f == nil {
		*f = founders{}
	}
	for _, item := range items {
		id, addr, ok := strings.Cut(item, "=")
		if id = strings.TrimSpace(id); !ok || id == "" {
			return fmt.Errorf("%q is not a member: write ID=HOST:PORT, such as n1=10.0.0.1:16379", item)
		}
		var d destination
		if err := d.UnmarshalText([]byte(addr)); err != nil {
			return err
		}
		for otherID, other := range *f {
			if otherID == id || other == d {
				return fmt.Errorf("%s=%s clashes with %s=%s: give each member an id and an address of its own", id, d, otherID, other)
			}
		}
		(*f)[id] = d
	}
	return nil
}

// splitList splits at commas, and drops spaces around items and empty items.
func splitList(text []byte) []string {
	var items []string
	for item := range strings.SplitSeq(string(text), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
