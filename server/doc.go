// Package server is the side of a node that clients see: connections,
// pipelines, and the commands that concern a connection or the cluster rather
// than the data.
//
// Each connection has one goroutine. It reads, gathers consecutive data commands
// into a run, has the [Backend] execute that, and writes the replies at once.
// Commands take effect, and are answered, in the order in which they were sent.
// A second goroutine reads for it only while it waits, or is stuck in a write,
// and a third writes for it only while it has pushes to send.
//
// # A command's way
//
// Start with conn.go and run.go. In the order of their use:
//
//	server.go            the Server, its settings and its shutdown
//	accept.go, tls.go    taking a client on
//	socket.go, input.go  reading, and reading ahead
//	conn.go              the loop that parses and dispatches
//	permit.go            whether the client's user may run the command
//	hold.go              waiting for a node that is starting
//	run.go               data commands, and their trip through the cluster
//	failure.go           what they are told when that fails
//	wait.go              a command that blocks
//	output.go            rendering and writing replies
//	local.go             the table of the commands that the server runs itself
//
// # The server's own commands
//
// Their handlers read with arguments.go, ask the cluster with ask.go, and answer with replies.go.
//
//	session.go      HELLO, SELECT, PING, ECHO, RESET, QUIT
//	login.go        AUTH, and logins on the other ports
//	acl*.go         ACL
//	transaction.go  MULTI, EXEC, WATCH
//	subscribe*.go   SUBSCRIBE and its relatives
//	client.go       CLIENT, about the caller
//	clients.go      CLIENT, about other connections
//	tracking*.go    CLIENT TRACKING
//	settings.go     CONFIG
//	info.go         INFO, with process.go
//	slowlog.go      SLOWLOG
//	monitor.go      MONITOR
//	command.go      COMMAND
//	replicas.go     ROLE, WAIT, WAITAOF
//	raft.go         RAFT, with backup.go
//	sentinel.go     the commands of a Sentinel's port
//	unsupported.go  Redis's commands that Holdfast lacks
//
// # What they share
//
//	push*.go           what a client is sent without having asked
//	memory.go          the bounds on clients' buffers
//	profile.go         what other connections may know of one
//	stats.go, pace.go  the counters, which observe.go exports
//	redact.go          keeping passwords out of SLOWLOG and MONITOR
//
// The packages beneath have the protocol (resp), a client for it (client), the
// HTTP port (web), and what needs no connection: allowance, certs, describe and
// sentinel.
package server
