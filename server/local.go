package server

import (
	"strings"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/command"
)

// A handler runs a command of the server's own. It writes one reply to c.local,
// or returns an error whose text is the reply.
type handler func(c *conn, args [][]byte) error

// handlers has one for each Local command and subcommand of the table.
var handlers = map[string]handler{
	"auth":   (*conn).auth,
	"echo":   (*conn).echo,
	"hello":  (*conn).hello,
	"ping":   (*conn).ping,
	"quit":   (*conn).quit,
	"select": (*conn).selectDB,

	"client|getname": (*conn).clientGetName,
	"client|help":    (*conn).help,
	"client|id":      (*conn).clientID,
	"client|setinfo": (*conn).clientSetInfo,
	"client|setname": (*conn).clientSetName,

	"cluster":     (*conn).cluster,
	"config|get":  (*conn).configGet,
	"config|help": (*conn).help,
	"info":        (*conn).info,

	"command":         (*conn).commandInfo,
	"command|count":   (*conn).commandCount,
	"command|docs":    (*conn).commandDocs,
	"command|getkeys": (*conn).commandGetKeys,
	"command|help":    (*conn).help,
	"command|info":    (*conn).commandInfo,
	"command|list":    (*conn).commandList,

	"raft|digest":   (*conn).raftDigest,
	"raft|help":     (*conn).help,
	"raft|join":     (*conn).raftJoin,
	"raft|leader":   (*conn).raftLeader,
	"raft|leave":    (*conn).raftLeave,
	"raft|nodes":    (*conn).raftNodes,
	"raft|snapshot": (*conn).raftSnapshot,
	"raft|transfer": (*conn).raftTransfer,
}

func (c *conn) runLocal(info *command.Info, args [][]byte) {
	// Each command of a run carries its database, so SELECT need not end one.
	if info.Name != "select" {
		c.finishRun()
	}
	if info.Flags.Has(command.Admin) {
		c.flush() // these can take long
	}
	if c.err != nil {
		return
	}
	c.server.stats.commands.Add(1)
	err := api.ErrLoading
	if info.Flags.Has(command.Loading) || !c.server.backend.Status().Loading {
		err = handlers[info.Name](c, args)
	}
	if err != nil {
		c.local.Buf = c.local.Buf[:0]
		c.local.Error(err.Error())
	}
}

// help lists a command's subcommands in Redis's layout.
func (c *conn) help(args [][]byte) error {
	parent := core.Lookup(args[0])
	c.local.Array(1 + 2*len(parent.Subcommands))
	c.local.Status(strings.ToUpper(parent.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for _, sub := range parent.Subcommands {
		_, name, _ := strings.Cut(sub.Name, "|")
		c.local.Status(strings.TrimSpace(strings.ToUpper(name) + " " + sub.Syntax))
		c.local.Status("    " + sub.Summary)
	}
	return nil
}

// is reports whether arg is the keyword, in any letter case.
func is(arg []byte, keyword string) bool {
	return len(arg) == len(keyword) && strings.EqualFold(string(arg), keyword)
}

// field writes one entry of a map.
func (c *conn) field(name, value string) {
	c.local.BulkString(name)
	c.local.BulkString(value)
}

func (c *conn) intField(name string, value int64) {
	c.local.BulkString(name)
	c.local.Int(value)
}

// textOrNull writes text, or null if it is empty.
func (c *conn) textOrNull(text string) {
	if text == "" {
		c.local.Null()
	} else {
		c.local.BulkString(text)
	}
}
