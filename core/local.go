package core

import "holdfast/core/command"

// localCommands are run by the server, which binds their handlers by name.
// They are listed here so that one table describes every command.
var localCommands = []command.Info{
	{Name: "ping", Arity: -1, Flags: command.Local | fast, Group: "connection", Syntax: "[message]",
		Summary: "Answers PONG, or repeats the message."},
	{Name: "echo", Arity: 2, Flags: anytime | fast, Group: "connection", Syntax: "message",
		Summary: "Repeats the message."},
	{Name: "auth", Arity: -2, Flags: handshake, Group: "connection", Syntax: "[username] password",
		Summary: "Logs the connection in; the only user is named default."},
	{Name: "hello", Arity: -1, Flags: handshake, Group: "connection", Syntax: "[protover [AUTH username password] [SETNAME clientname]]",
		Summary: "Chooses RESP2 or RESP3 and describes the node."},
	{Name: "select", Arity: 2, Flags: anytime | fast, Group: "connection", Syntax: "index",
		Summary: "Chooses the database, from 0 to 15, for the commands that follow."},
	{Name: "quit", Arity: -1, Flags: handshake, Group: "connection",
		Summary: "Closes the connection once its replies are sent."},
	container(command.Info{Name: "client", Arity: -2, Flags: anytime, Group: "connection", Summary: "Describes this connection."},
		command.Info{Name: "getname", Arity: 2, Summary: "Returns the connection's name, or nil."},
		command.Info{Name: "id", Arity: 2, Summary: "Returns the connection's number, unique since this node started."},
		command.Info{Name: "setinfo", Arity: 4, Syntax: "LIB-NAME|LIB-VER value", Summary: "Records the client library's name or version."},
		command.Info{Name: "setname", Arity: 3, Syntax: "connection-name", Summary: "Names the connection."},
	),

	{Name: "info", Arity: -1, Flags: anytime, Group: "server", Syntax: "[section [section ...]]",
		Summary: "Returns this node's figures; the section raft has its view of the cluster."},
	{Name: "cluster", Arity: -2, Flags: anytime, Group: "server", Syntax: "subcommand [arg [arg ...]]",
		Summary: "Answers that Redis Cluster is disabled, since every node has every key."},
	container(command.Info{Name: "config", Arity: -2, Flags: anytime | command.Admin, Group: "server", Summary: "Reads settings."},
		command.Info{Name: "get", Arity: -3, Syntax: "parameter [parameter ...]", Summary: "Returns the settings whose names match any of the patterns."},
	),
	container(command.Info{Name: "command", Arity: -1, Flags: anytime, Group: "server", Summary: "Returns the arity, flags and key positions of every command."},
		command.Info{Name: "count", Arity: 2, Summary: "Returns the number of commands."},
		command.Info{Name: "docs", Arity: -2, Syntax: "[command-name [command-name ...]]", Summary: "Returns the summary and arguments of the named commands, or of all."},
		command.Info{Name: "getkeys", Arity: -3, Syntax: "command [arg [arg ...]]", Summary: "Returns the keys among a command's arguments."},
		command.Info{Name: "info", Arity: -2, Syntax: "[command-name [command-name ...]]", Summary: "Returns the arity, flags and key positions of the named commands, or of all."},
		command.Info{Name: "list", Arity: -2, Syntax: "[FILTERBY MODULE|ACLCAT|PATTERN value]", Summary: "Returns the names of the commands."},
	),
	container(command.Info{Name: "raft", Arity: -2, Flags: anytime | command.Admin, Group: "server", Summary: "Inspects and changes the cluster."},
		command.Info{Name: "digest", Arity: 2, Summary: "Returns a hash of each reachable member's whole state, all at one log position."},
		command.Info{Name: "join", Arity: 4, Syntax: "id peeraddr", Summary: "Adds a node as a learner, which becomes a voter once it has caught up."},
		command.Info{Name: "leader", Arity: 2, Summary: "Returns the leader's id, or nil."},
		command.Info{Name: "leave", Arity: -2, Syntax: "[id]", Summary: "Removes a member, by default the node addressed, unless no reachable majority would remain."},
		command.Info{Name: "nodes", Arity: 2, Summary: "Returns each member's id, role, addr, peer-addr, reachable and lag."},
		command.Info{Name: "snapshot", Arity: 2, Summary: "Makes this node take a snapshot."},
		command.Info{Name: "transfer", Arity: -2, Syntax: "[id]", Summary: "Hands leadership to the given voter, or to any other."},
	),
}

const (
	anytime   = command.Local | command.Loading
	handshake = anytime | command.NoAuth | fast
)

// container gives parent its subcommands, and HELP. They share its flags and group.
func container(parent command.Info, subcommands ...command.Info) command.Info {
	help := command.Info{Name: "help", Arity: 2, Summary: "Lists the subcommands."}
	for _, sub := range append(subcommands, help) {
		sub.Name, sub.Flags, sub.Group = parent.Name+"|"+sub.Name, parent.Flags, parent.Group
		parent.Subcommands = append(parent.Subcommands, sub)
	}
	return parent
}
