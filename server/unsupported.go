package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Clients look for this text to tell a plain server from Redis Cluster.
var errNoCluster = errors.New("ERR This instance has cluster support disabled")

// unsupported has the commands of Redis that Holdfast knows that it lacks. They
// are not in the command table, so that COMMAND does not offer them.
var unsupported = []struct {
	err   error
	names []string
}{
	{errNoCluster, strings.Fields("cluster asking readonly readwrite")},
	{notYet("geospatial indexes"), strings.Fields(
		"geoadd geodist geohash geopos georadius georadius_ro georadiusbymember georadiusbymember_ro geosearch geosearchstore")},
	{notYet("HyperLogLog"), strings.Fields("pfadd pfcount pfdebug pfmerge pfselftest")},
	{notYet("functions"), strings.Fields("function fcall fcall_ro")},
	{notYet("DUMP, RESTORE and MIGRATE"), strings.Fields("dump restore restore-asking migrate")},
	{notYet("Redis's replication"), strings.Fields("replicaof slaveof psync sync replconf failover")},
}

func notYet(what string) error { return fmt.Errorf("ERR Holdfast does not support %s yet", what) }

// whyUnsupported returns the error for one of those commands, or nil for any other name.
func whyUnsupported(name []byte) error {
	for _, family := range unsupported {
		if slices.ContainsFunc(family.names, func(known string) bool { return is(name, known) }) {
			return family.err
		}
	}
	return nil
}
