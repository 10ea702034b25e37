package server

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"holdfast/core/glob"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

const evictionPolicy = "noeviction"

// Clients look for this text to tell a plain server from Redis Cluster.
var errNoCluster = errors.New("ERR This instance has cluster support disabled")

func (c *conn) cluster([][]byte) error { return errNoCluster }

// configGet answers with the settings under which Redis would behave as Holdfast does.
func (c *conn) configGet(args [][]byte) error {
	settings := []struct{ name, value string }{
		{"appendfsync", "always"},
		{"appendonly", "yes"},
		{"databases", strconv.Itoa(wire.Databases)},
		{"maxclients", strconv.Itoa(c.server.config.MaxClients)},
		{"maxmemory-policy", evictionPolicy},
		{"save", ""},
		{"timeout", "0"},
	}
	header, found := c.local.Open(reply.Map), 0
	for _, setting := range settings {
		if slices.ContainsFunc(args[2:], func(pattern []byte) bool { return matchesName(pattern, setting.name) }) {
			c.field(setting.name, setting.value)
			found++
		}
	}
	c.local.SetLen(header, found)
	return nil
}

// matchesName matches a pattern in any letter case against a lower-case name.
func matchesName(pattern []byte, name string) bool {
	return glob.Match(strings.ToLower(string(pattern)), name)
}
