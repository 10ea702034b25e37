// Package raftfix is hashicorp/raft v1.7.3, assembled with a remedy for each of
// its traps that can be reached from the transport, the stores or the
// configuration. A remedy has a file of its own, so that it can go when upstream
// mends the trap.
//
// Use [Raft.Compact], [Raft.Campaign] and [Raft.Close] in place of the embedded
// Snapshot, LeadershipTransfer and Shutdown, and never VerifyLeader or Restore.
// The log store's DeleteRange must be atomic, and a store that fails or a
// failed restore must stop the node.
//
// Traps that lose data or let replicas differ:
//
//	heartbeat.go   The heartbeat fast path changes the term on another goroutine (upstream #695).
//	vote.go        A vote takes two writes; a crash between them grants a vote without comparing logs.
//	staletail.go   An uncommitted tail outlives a snapshot install, and is replicated later (#697).
//	commitcap.go   A short append commits the follower's stale tail.
//	install.go     A late snapshot rolls back the state machine and the configuration.
//	compact.go     A node's own snapshot that ends after an install moves the snapshot index back.
//	transport.go   A deposed leader sends entries from its successor's log under its own term.
//
// Traps that stop or slow a node:
//
//	applied.go     An append that reaches back into the snapshot is rejected.
//	bootstrap.go   A crash half-way through bootstrapping leaves a node that can never bootstrap.
//	install.go     A leader that vanishes while it sends a snapshot blocks the follower.
//	newvoter.go    A voter that missed a promotion refuses the promoted node its vote.
//	staleleader.go The loser of an election can keep a dead winner as its leader, and vote for nobody.
//	removal.go     A voter that alone has its own removal neither stands nor votes.
//	learner.go     Nor does a learner that alone has a dead leader's entries.
//	waiting.go     The backoff to a dead follower grows to 10 s.
//	resend.go      An append on a connection that has gone silent blocks commits, while heartbeats go on.
//	tell.go        A follower hears of a commit only with the next append, and its subscribers wait.
//	headstart.go   Followers get an entry only once the leader has synced it.
//	spare.go       Followers that no commit waits for sync as often as those that it does.
//	idle.go        An idle leader wakes each follower far more often than its timeout needs.
//	pieces.go      An append has no limit in bytes.
//	backlog.go     Committed entries wait in memory to be applied, whatever their size.
//	stall.go       A leader whose disk hangs keeps sending heartbeats.
//	stream.go      A stale pooled connection costs an election; calls to a silent peer outlast Shutdown.
//	campaign.go    TimeoutNow makes a candidate of a learner, and deposes a leader.
//	transport.go   Pipelined replication drains a backlog slowly, and can wedge (#612).
//	halt.go        A term that cannot be saved, or an entry that cannot be read, is a panic.
//	await.go       Futures can hang for ever after Shutdown.
//	offline.go     RecoverCluster replays a stale tail.
//	logger.go      Routine events are logged as errors, many times a second.
//
// Traps whose remedy lives elsewhere:
//
//	cluster/leader    VerifyLeader counts replies to earlier requests, and learners: stale reads.
//	cluster/leader    Losing leadership during a transfer rejects all later writes (#696).
//	cluster/leader    AddVoter counts an empty node toward the quorum at once.
//	cluster/leader    Followers learn of a commit late, so outcomes go to them directly.
//	cluster/origin    Most errors of Apply leave open whether the entry will apply.
//	fsm               AppliedIndex means queued, and no-ops never reach the state machine.
//	cluster/peer      NewTCPTransport wants an IP address, and containers change theirs.
//	cluster/logstore  Bolt waits for ever on a lock, rewrites its freelist, and deletes in one transaction.
package raftfix
