package server

import (
	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/command"
	"holdfast/core/wire"
)

// A handler runs a command of the server's own. It writes one reply to c.local,
// or returns an error whose text is the reply. A few leave their answer to the
// run, or to the push queue.
type handler func(c *conn, args [][]byte) error

// handlers returns one for each Local command and subcommand of the table.
func handlers() map[string]handler {
	return map[string]handler{
		"auth":   (*conn).auth,
		"echo":   (*conn).echo,
		"hello":  (*conn).hello,
		"ping":   (*conn).ping,
		"quit":   (*conn).quit,
		"reset":  (*conn).reset,
		"select": (*conn).selectDB,

		"discard": (*conn).discard,
		"exec":    (*conn).exec,
		"multi":   (*conn).multi,
		"unwatch": (*conn).unwatch,
		"watch":   (*conn).watchKeys,

		"psubscribe":   subscribeTo(api.Pattern),
		"punsubscribe": unsubscribeFrom(api.Pattern),
		"ssubscribe":   subscribeTo(api.Shard),
		"subscribe":    subscribeTo(api.Channel),
		"sunsubscribe": unsubscribeFrom(api.Shard),
		"unsubscribe":  unsubscribeFrom(api.Channel),

		"acl|cat":     (*conn).aclCategories,
		"acl|deluser": (*conn).aclDeleteUsers,
		"acl|dryrun":  (*conn).aclDryRun,
		"acl|genpass": (*conn).aclGeneratePassword,
		"acl|getuser": (*conn).aclGetUser,
		"acl|help":    (*conn).help,
		"acl|list":    (*conn).aclList,
		"acl|log":     (*conn).aclLog,
		"acl|setuser": (*conn).aclSetUser,
		"acl|users":   (*conn).aclUsers,
		"acl|whoami":  (*conn).aclWhoAmI,

		"client|getname":  (*conn).clientGetName,
		"client|help":     (*conn).help,
		"client|id":       (*conn).clientID,
		"client|info":     (*conn).clientInfo,
		"client|kill":     (*conn).clientKill,
		"client|list":     (*conn).clientList,
		"client|no-evict": (*conn).clientNoEvict,
		"client|no-touch": (*conn).clientNoTouch,
		"client|reply":    (*conn).clientReply,
		"client|setinfo":  (*conn).clientSetInfo,
		"client|setname":  (*conn).clientSetName,
		"client|unblock":  (*conn).clientUnblock,

		"client|caching":      (*conn).clientCaching,
		"client|getredir":     (*conn).clientGetRedirect,
		"client|tracking":     (*conn).clientTracking,
		"client|trackinginfo": (*conn).clientTrackingInfo,

		"config|get":       (*conn).configGet,
		"config|help":      (*conn).help,
		"config|resetstat": (*conn).configResetStat,
		"config|set":       (*conn).configSet,
		"info":             (*conn).info,
		"monitor":          (*conn).monitor,
		"role":             (*conn).role,
		"slowlog|get":      (*conn).slowlogGet,
		"slowlog|help":     (*conn).help,
		"slowlog|len":      (*conn).slowlogLen,
		"slowlog|reset":    (*conn).slowlogReset,
		"wait":             (*conn).waitForReplicas,
		"waitaof":          (*conn).waitForDisks,

		"command":                 (*conn).commandInfo,
		"command|count":           (*conn).commandCount,
		"command|docs":            (*conn).commandDocs,
		"command|getkeys":         (*conn).commandGetKeys,
		"command|getkeysandflags": (*conn).commandGetKeysAndFlags,
		"command|help":            (*conn).help,
		"command|info":            (*conn).commandInfo,
		"command|list":            (*conn).commandList,

		"raft|backup":   (*conn).raftBackup,
		"raft|digest":   (*conn).raftDigest,
		"raft|help":     (*conn).help,
		"raft|join":     (*conn).raftJoin,
		"raft|leader":   (*conn).raftLeader,
		"raft|leave":    (*conn).raftLeave,
		"raft|nodes":    (*conn).raftNodes,
		"raft|snapshot": (*conn).raftSnapshot,
		"raft|transfer": (*conn).raftTransfer,
	}
}

func (c *conn) runLocal(info *command.Info, args [][]byte) {
	if !c.joinsRun(info) {
		c.finishRun()
	}
	if info.Flags.Has(command.Admin) {
		c.flush() // these can take long
	}
	if c.err == nil {
		c.call(info, args)
	}
}

// joinsRun reports whether a local command can go ahead before the run has been
// executed. Monitors would be shown it too early.
func (c *conn) joinsRun(info *command.Info) bool {
	switch info.Name {
	case "select", "multi", "watch", "client|caching": // each command of a run carries its database and its tracking
		return !c.server.monitors.any()
	case "unwatch", "discard":
		return !c.run.watching && !c.server.monitors.any()
	case "exec":
		return c.execJoinsRun()
	}
	return false
}

// call runs a local command, and accounts for it.
func (c *conn) call(info *command.Info, args [][]byte) {
	s := c.server
	start, began := len(c.local.Buf), s.uptime()
	s.stats.pace.mark(began, &s.stats.commands)
	s.stats.commands.Add(1)
	err := api.ErrLoading
	if info.Flags.Has(command.Loading) || !s.backend.Status().Loading {
		err = s.handlers[info.Name](c, args)
	}
	if err != nil {
		c.local.Buf = c.local.Buf[:start]
		c.local.Error(err.Error())
	}
	took, of := s.uptime()-began, s.stats.tallies[info]
	of.calls.Add(1)
	of.nanos.Add(int64(took))
	if err != nil || !c.run.endsWith(of) { // else its trip is yet to come
		of.latency.Add(int64(took), 1)
	}
	of.countFailure(c.local.Buf[start:])
	if s.slowLog.isSlow(took) {
		c.logSlow(info, args, 0, took)
	}
	c.showMonitors(info, wire.Command{DB: c.db, Args: args})
}

// help lists a command's subcommands in Redis's layout.
func (c *conn) help(args [][]byte) error {
	parent := core.Lookup(args[0])
	command.WriteHelp(&c.local, parent.Name, parent.Subcommands)
	return nil
}
