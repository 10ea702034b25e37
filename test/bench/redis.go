package main

import (
	"net"
	"os/exec"
	"strconv"
	"syscall"

	"holdfast/test/harness"
)

func startRedis(run *session) target { return startRedisIn(run, run.TempDir(), nil) }

func startRedisWithTLS(run *session) target {
	return startRedisIn(run, run.TempDir(), harness.NewAuthority(run))
}

// startRedisIn returns once Redis has loaded what is in dir. With an authority it speaks TLS.
func startRedisIn(run *session, dir string, authority *harness.Authority) target {
	port := harness.Ports(run)
	cmd := exec.Command("redis-server", "--bind", "127.0.0.1", "--dir", dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--repl-diskless-sync-delay", "0")
	if authority == nil {
		cmd.Args = append(cmd.Args, "--port", strconv.Itoa(port))
	} else {
		certificate := authority.Issue()
		cmd.Args = append(cmd.Args, "--port", "0", "--tls-port", strconv.Itoa(port), "--tls-auth-clients", "no",
			"--tls-cert-file", certificate.CertFile, "--tls-key-file", certificate.KeyFile)
	}
	process := harness.Spawn(run, "redis-server", cmd)
	redis := target{run: run, product: isRedis, addr: harness.Loopback(port), process: process, trust: authority}
	run.Cleanup(redis.killGroup)
	process.AwaitOutput("Ready to accept connections")
	return redis
}

// killGroup also ends a child that is rewriting Redis's log, which would run on into the next trial.
func (t target) killGroup() {
	if t.process.Running() {
		_ = syscall.Kill(-t.process.Pid(), syscall.SIGKILL)
	}
}

// awaitRewrite waits until Redis is not rewriting its log.
func (t target) awaitRewrite() { t.awaitInfo("aof_rewrite_in_progress:0", "aof_rewrite_scheduled:0") }

// replicate starts another Redis, and waits until it has all of this one's data.
func (t target) replicate() {
	host, port, _ := net.SplitHostPort(t.addr)
	replica := startRedis(t.run)
	replica.do("REPLICAOF", host, port)
	replica.awaitInfo("master_link_status:up")
}
