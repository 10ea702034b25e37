package core

import "holdfast/core/command"

// localCommands are run by the server, which binds their handlers by name.
// They are listed here so that one table describes every command.
var localCommands = []command.Info{
	{Name: "ping", Arity: -1, Flags: command.Local | fast, Group: "connection", Syntax: "[message]",
		Summary: "Answers PONG, or repeats the message. A node that does not serve answers LOADING or MASTERDOWN."},
	{Name: "echo", Arity: 2, Flags: anytime | fast, Group: "connection", Syntax: "message",
		Summary: "Repeats the message."},
	{Name: "auth", Arity: -2, Flags: handshake | command.NoMulti, Group: "connection", Syntax: "[username] password",
		Summary: "Logs the connection in, as the default user if none is named."},
	{Name: "hello", Arity: -1, Flags: handshake | command.NoMulti, Group: "connection", Syntax: "[protover [AUTH username password] [SETNAME clientname]]",
		Summary: "Chooses RESP2 or RESP3 and describes the node."},
	{Name: "select", Arity: 2, Flags: anytime | fast, Group: "connection", Syntax: "index",
		Summary: "Chooses the database, from 0 to 15, for the commands that follow."},
	{Name: "quit", Arity: -1, Flags: handshake, Group: "connection",
		Summary: "Closes the connection once its replies are sent."},
	{Name: "reset", Arity: 1, Flags: handshake, Group: "connection",
		Summary: "Makes the connection as it was when new: no transaction, subscription, name or login."},
	container(command.Info{Name: "client", Arity: -2, Flags: anytime, Group: "connection", Summary: "Inspects and manages this node's connections."},
		command.Info{Name: "caching", Arity: 3, Syntax: "YES|NO", Summary: "Says whether the keys of the next command or transaction are tracked, under OPTIN or OPTOUT."},
		command.Info{Name: "getname", Arity: 2, Summary: "Returns the connection's name, or nil."},
		command.Info{Name: "getredir", Arity: 2, Summary: "Returns the id of the connection that gets this one's invalidations: 0 for itself, -1 without tracking."},
		command.Info{Name: "id", Arity: 2, Summary: "Returns the connection's number, unique since this node started."},
		command.Info{Name: "info", Arity: 2, Summary: "Describes this connection."},
		command.Info{Name: "kill", Arity: -3, Flags: command.Admin, Syntax: "[ip:port] [ID client-id] [TYPE NORMAL|PUBSUB] [USER username] [ADDR ip:port] [LADDR ip:port] [SKIPME YES|NO]",
			Summary: "Closes those of this node's connections that match every filter."},
		command.Info{Name: "list", Arity: -2, Flags: command.Admin, Syntax: "[TYPE NORMAL|PUBSUB] [ID client-id [client-id ...]]", Summary: "Describes this node's connections."},
		command.Info{Name: "no-evict", Arity: 3, Flags: command.Admin, Syntax: "ON|OFF", Summary: "Keeps this connection from being closed when it stalls while it holds large buffers."},
		command.Info{Name: "no-touch", Arity: 3, Syntax: "ON|OFF", Summary: "Only sets a flag, since no read leaves a trace on a key."},
		command.Info{Name: "reply", Arity: 3, Flags: command.NoMulti, Syntax: "ON|OFF|SKIP", Summary: "Turns replies on or off, or leaves out the next."},
		command.Info{Name: "setinfo", Arity: 4, Syntax: "LIB-NAME|LIB-VER value", Summary: "Records the client library's name or version."},
		command.Info{Name: "setname", Arity: 3, Syntax: "connection-name", Summary: "Names the connection."},
		command.Info{Name: "tracking", Arity: -3, Flags: command.NoMulti, Syntax: "ON|OFF [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			Summary: "Sends invalidations for the keys that the client caches, whichever node they are changed through."},
		command.Info{Name: "trackinginfo", Arity: 2, Summary: "Returns the connection's tracking flags, redirection and prefixes."},
		command.Info{Name: "unblock", Arity: -3, Flags: command.Admin, Syntax: "client-id [TIMEOUT|ERROR]", Summary: "Ends the wait of one of this node's connections."},
	),

	{Name: "multi", Arity: 1, Flags: anytime | fast, Group: "transactions",
		Summary: "Starts a transaction: commands are queued until EXEC."},
	{Name: "exec", Arity: 1, Flags: anytime, Group: "transactions",
		Summary: "Runs the queued commands as one atomic write, or answers nil if a watched key has changed."},
	{Name: "discard", Arity: 1, Flags: anytime | fast, Group: "transactions",
		Summary: "Drops the queued commands and the watches."},
	{Name: "watch", Arity: -2, Flags: anytime | fast, Keys: onlyKeys, Group: "transactions", Syntax: "key [key ...]",
		Summary: "Makes the next EXEC depend on these keys staying unchanged, through any node."},
	{Name: "unwatch", Arity: 1, Flags: anytime | fast, Group: "transactions",
		Summary: "Forgets the watched keys."},

	{Name: "subscribe", Arity: -2, Flags: outsideMulti, Group: "pubsub", Syntax: "channel [channel ...]",
		Summary: "Receives what is published to the channels, on any node."},
	{Name: "psubscribe", Arity: -2, Flags: outsideMulti, Group: "pubsub", Syntax: "pattern [pattern ...]",
		Summary: "Receives what is published to the channels that match the patterns."},
	{Name: "ssubscribe", Arity: -2, Flags: outsideMulti, Group: "pubsub", Syntax: "shardchannel [shardchannel ...]",
		Summary: "Receives what SPUBLISH sends to the shard channels."},
	{Name: "unsubscribe", Arity: -1, Flags: outsideMulti, Group: "pubsub", Syntax: "[channel [channel ...]]",
		Summary: "Leaves the given channels, or all."},
	{Name: "punsubscribe", Arity: -1, Flags: outsideMulti, Group: "pubsub", Syntax: "[pattern [pattern ...]]",
		Summary: "Leaves the given patterns, or all."},
	{Name: "sunsubscribe", Arity: -1, Flags: outsideMulti, Group: "pubsub", Syntax: "[shardchannel [shardchannel ...]]",
		Summary: "Leaves the given shard channels, or all."},

	{Name: "wait", Arity: 3, Flags: command.Local, Group: "generic", Syntax: "numreplicas timeout",
		Summary: "Answers at once how many nodes besides the leader are sure to have every acknowledged write."},
	{Name: "waitaof", Arity: 4, Flags: command.Local, Group: "generic", Syntax: "numlocal numreplicas timeout",
		Summary: "Answers at once 1, for the leader's disk, and how many other nodes are sure to have every acknowledged write on theirs."},

	{Name: "info", Arity: -1, Flags: anytime, Group: "server", Syntax: "[section [section ...]]",
		Summary: "Returns this node's figures; the section raft has its view of the cluster."},
	{Name: "role", Arity: 1, Flags: anytime | fast, Group: "server",
		Summary: "Answers master, or slave if Sentinel has given this node out as a replica, with the log position that this one has applied."},
	container(command.Info{Name: "acl", Arity: -2, Flags: anytime, Group: "server", Summary: "Inspects and manages the cluster's users."},
		command.Info{Name: "cat", Arity: -2, Syntax: "[category]", Summary: "Lists the categories, or the commands in one."},
		command.Info{Name: "deluser", Arity: -3, Flags: command.Admin | command.NoMulti, Syntax: "username [username ...]",
			Summary: "Deletes users, closes their connections on every node, and counts the users."},
		command.Info{Name: "dryrun", Arity: -4, Flags: command.Admin, Syntax: "username command [arg [arg ...]]",
			Summary: "Answers OK if the user may run the command, and else says why not."},
		command.Info{Name: "genpass", Arity: -2, Syntax: "[bits]", Summary: "Returns a random password of 256 bits, or so many."},
		command.Info{Name: "getuser", Arity: 3, Flags: command.Admin, Syntax: "username", Summary: "Describes a user, or answers nil."},
		command.Info{Name: "list", Arity: 2, Flags: command.Admin, Summary: "Returns each user's rules."},
		command.Info{Name: "log", Arity: -2, Flags: command.Admin, Syntax: "[count|RESET]",
			Summary: "Returns the newest of this node's denials and failed logins, 10 or so many, or forgets them."},
		command.Info{Name: "setuser", Arity: -3, Flags: command.Admin | command.NoMulti, Syntax: "username [rule [rule ...]]",
			Summary: "Makes or changes a user, for the whole cluster, by all of the rules or none."},
		command.Info{Name: "users", Arity: 2, Flags: command.Admin, Summary: "Returns the users' names."},
		command.Info{Name: "whoami", Arity: 2, Summary: "Returns the name of the connection's user."},
	),
	{Name: "monitor", Arity: 1, Flags: outsideMulti | command.Admin, Group: "server",
		Summary: "Streams the commands of this node's clients."},
	container(command.Info{Name: "slowlog", Arity: -2, Flags: anytime | command.Admin, Group: "server", Summary: "Shows the slow commands of this node's clients."},
		command.Info{Name: "get", Arity: -2, Syntax: "[count]", Summary: "Returns the newest entries: 10, so many, or all for -1."},
		command.Info{Name: "len", Arity: 2, Summary: "Returns the number of entries."},
		command.Info{Name: "reset", Arity: 2, Summary: "Removes the entries."},
	),
	container(command.Info{Name: "config", Arity: -2, Flags: anytime | command.Admin, Group: "server", Summary: "Reads and changes settings."},
		command.Info{Name: "get", Arity: -3, Syntax: "parameter [parameter ...]", Summary: "Returns the settings whose names match any of the patterns."},
		command.Info{Name: "resetstat", Arity: 2, Summary: "Clears this node's counters in INFO."},
		command.Info{Name: "set", Arity: -4, Flags: command.NoMulti, Syntax: "parameter value [parameter value ...]",
			Summary: "Changes maxmemory or notify-keyspace-events for the cluster, or maxclients or a slowlog setting for this node until it stops."},
	),
	container(command.Info{Name: "command", Arity: -1, Flags: anytime, Group: "server", Summary: "Returns the arity, flags and key positions of every command."},
		command.Info{Name: "count", Arity: 2, Summary: "Returns the number of commands."},
		command.Info{Name: "docs", Arity: -2, Syntax: "[command-name [command-name ...]]", Summary: "Returns the summary and arguments of the named commands, or of all."},
		command.Info{Name: "getkeys", Arity: -3, Syntax: "command [arg [arg ...]]", Summary: "Returns the keys among a command's arguments."},
		command.Info{Name: "getkeysandflags", Arity: -3, Syntax: "command [arg [arg ...]]", Summary: "Returns those keys, each with RW if the command writes and else RO."},
		command.Info{Name: "info", Arity: -2, Syntax: "[command-name [command-name ...]]", Summary: "Returns the arity, flags and key positions of the named commands, or of all."},
		command.Info{Name: "list", Arity: -2, Syntax: "[FILTERBY MODULE|ACLCAT|PATTERN value]", Summary: "Returns the names of the commands."},
	),
	container(command.Info{Name: "raft", Arity: -2, Flags: outsideMulti | command.Admin, Group: "server", Summary: "Inspects and changes the cluster."},
		command.Info{Name: "backup", Arity: 3, Syntax: "START|NEXT", Summary: "Begins a backup on this connection, or returns its next piece, and nil after the last."},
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
	anytime      = command.Local | command.Loading
	outsideMulti = anytime | command.NoMulti
	handshake    = anytime | command.NoAuth | fast
)

// container gives parent its subcommands, and HELP. They have its group, and its flags beside their own.
func container(parent command.Info, subcommands ...command.Info) command.Info {
	help := command.Info{Name: "help", Arity: 2, Summary: "Lists the subcommands."}
	for _, sub := range append(subcommands, help) {
		sub.Name, sub.Flags, sub.Group = parent.Name+"|"+sub.Name, parent.Flags|sub.Flags, parent.Group
		parent.Subcommands = append(parent.Subcommands, sub)
	}
	return parent
}
