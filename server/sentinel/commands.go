package sentinel

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"holdfast/core/command"
	"holdfast/core/reply"
)

// Command describes SENTINEL. It is not in the table of the client port, which
// tools would then take for a Sentinel.
var Command = command.Info{Name: "sentinel", Arity: -2, Subcommands: []command.Info{
	{Name: "sentinel|ckquorum", Arity: 3, Syntax: "master-name", Summary: "Checks that a majority of the cluster is in reach."},
	{Name: "sentinel|get-master-addr-by-name", Arity: 3, Syntax: "master-name", Summary: "Returns the host and port of the node to use, or nil if none is known to serve."},
	{Name: "sentinel|master", Arity: 3, Syntax: "master-name", Summary: "Describes the node to use."},
	{Name: "sentinel|masters", Arity: 2, Summary: "Describes the node to use, in a list."},
	{Name: "sentinel|myid", Arity: 2, Summary: "Returns this node's id."},
	{Name: "sentinel|replicas", Arity: 3, Syntax: "master-name", Summary: "Describes the other nodes."},
	{Name: "sentinel|sentinels", Arity: 3, Syntax: "master-name", Summary: "Describes the other nodes' Sentinels."},
	{Name: "sentinel|slaves", Arity: 3, Syntax: "master-name", Summary: "The same as REPLICAS."},
	{Name: "sentinel|help", Arity: 2, Summary: "Lists the subcommands."},
}}

var (
	errNoSuchMaster = errors.New("ERR No such master with that name")
	errNoneKnown    = errors.New("TRYAGAIN this Sentinel has yet to find a node that serves")
	errNoQuorum     = errors.New("NOQUORUM this Sentinel cannot reach a majority of the cluster")
)

// Answer runs a subcommand of Command whose arguments have been counted. An
// error's text is the reply.
func (s *Sentinel) Answer(w *reply.Writer, sub *command.Info, args [][]byte) error {
	misnamed := len(args) == 3 && string(args[2]) != MasterName
	if sub.Name == "sentinel|get-master-addr-by-name" && misnamed {
		w.NullArray()
		return nil
	} else if misnamed {
		return errNoSuchMaster
	}
	switch sub.Name {
	case "sentinel|ckquorum":
		return s.checkQuorum(w, s.look())
	case "sentinel|get-master-addr-by-name":
		s.writeAddress(w, s.look())
	case "sentinel|master":
		v := s.look()
		if v.Named.ID == "" {
			return errNoneKnown
		}
		s.writeMaster(w, v)
	case "sentinel|masters":
		s.writeMasters(w, s.look())
	case "sentinel|myid":
		w.BulkString(s.cluster.Status().ID)
	case "sentinel|replicas", "sentinel|slaves":
		v := s.look()
		if v.current {
			s.cluster.ListReplicas()
		}
		s.writeReplicas(w, v)
	case "sentinel|sentinels":
		s.writeSentinels(w, s.look())
	default:
		command.WriteHelp(w, Command.Name, Command.Subcommands)
	}
	return nil
}

func (s *Sentinel) checkQuorum(w *reply.Writer, v view) error {
	if !v.current {
		return errNoQuorum
	}
	usable := 1
	for _, other := range s.others(v) {
		if other.Reachable {
			usable++
		}
	}
	w.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", usable))
	return nil
}

// writeAddress answers nil rather than an error: on that, clients ask the next
// Sentinel at once.
func (s *Sentinel) writeAddress(w *reply.Writer, v view) {
	if !v.current {
		w.NullArray()
		return
	}
	w.Array(2)
	w.BulkString(s.master(v).host)
	w.BulkString(s.master(v).port)
}

// writeMasters never fails, since redis-py would not ask the next Sentinel then.
func (s *Sentinel) writeMasters(w *reply.Writer, v view) {
	if v.Named.ID == "" {
		w.Array(0)
		return
	}
	w.Array(1)
	s.writeMaster(w, v)
}

func (s *Sentinel) writeMaster(w *reply.Writer, v view) {
	master := s.master(v)
	writeFields(w, []field{
		{"name", MasterName}, {"ip", master.host}, {"port", master.port}, {"runid", v.Named.ID},
		{"flags", flags("master", v.current)}, {"role-reported", "master"},
		{"config-epoch", strconv.FormatUint(v.Epoch, 10)},
		{"num-slaves", strconv.Itoa(len(s.replicas(v)))}, {"num-other-sentinels", strconv.Itoa(len(s.others(v)))},
		{"quorum", strconv.Itoa(s.cluster.Status().Voters/2 + 1)},
	})
}

func (s *Sentinel) writeReplicas(w *reply.Writer, v view) {
	replicas, master := s.replicas(v), s.master(v)
	w.Array(len(replicas))
	for _, replica := range replicas {
		addr := replica.Entrances[s.side].Client
		at, link := endpointOf(addr), "ok"
		if !replica.Serving {
			link = "err"
		}
		writeFields(w, []field{
			{"name", addr}, {"ip", at.host}, {"port", at.port}, {"runid", replica.ID},
			{"flags", flags("slave", replica.Serving)}, {"role-reported", "slave"},
			{"master-link-status", link}, {"master-host", master.host}, {"master-port", master.port},
		})
	}
}

func (s *Sentinel) writeSentinels(w *reply.Writer, v view) {
	others := s.others(v)
	w.Array(len(others))
	for _, other := range others {
		at := endpointOf(other.Entrances[s.side].Sentinel)
		writeFields(w, []field{
			{"name", other.ID}, {"ip", at.host}, {"port", at.port}, {"runid", other.ID},
			// A Sentinel that is cut off must not talk its clients out of trying the others.
			{"flags", flags("sentinel", other.Reachable || !v.current)},
		})
	}
}

// Summary returns the cluster's line in INFO.
func (s *Sentinel) Summary() string {
	v := s.look()
	status, master := "ok", s.master(v)
	if !v.current {
		status = "sdown"
	}
	return fmt.Sprintf("name=%s,status=%s,address=%s,slaves=%d,sentinels=%d",
		MasterName, status, net.JoinHostPort(master.host, master.port), len(s.replicas(v)), len(s.others(v))+1)
}

func flags(role string, up bool) string {
	if up {
		return role
	}
	return "s_down," + role + ",disconnected"
}

// A field's value is text even if it is a number, as in Redis.
type field struct{ name, value string }

func writeFields(w *reply.Writer, fields []field) {
	w.Map(len(fields))
	for _, f := range fields {
		w.BulkString(f.name)
		w.BulkString(f.value)
	}
}
