package main

import (
	"context"
	"net"
	"os/exec"
	"strconv"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// A target is a server that takes load.
type target struct {
	run     *session
	addr    string
	pid     int
	isRedis bool
}

func nodeTarget(run *session, node *harness.Node) target {
	return target{run: run, addr: node.Addr, pid: node.Pid()}
}

func startRedis(run *session) target {
	port := harness.Ports(run)
	process := harness.Spawn(run, "redis-server", exec.Command("redis-server", "--bind", "127.0.0.1", "--port", strconv.Itoa(port),
		"--dir", run.TempDir(), "--appendonly", "yes", "--appendfsync", "always", "--save", ""))
	process.AwaitOutput("Ready to accept connections")
	return target{run: run, addr: harness.Loopback(port), pid: process.Pid(), isRedis: true}
}

func (t target) port() string {
	_, port, _ := net.SplitHostPort(t.addr)
	return port
}

func (t target) flush() {
	t.load(1, func(int) []string { return []string{"FLUSHALL"} })
}

// load sends count commands, which must all succeed.
func (t target) load(count int, command func(i int) []string) {
	const pipeline = 1000
	ctx := context.Background()
	conn, err := client.Dial(ctx, t.addr, client.Options{})
	t.run.check(err)
	defer conn.Close()
	for first := 0; first < count; first += pipeline {
		size := min(pipeline, count-first)
		for i := range size {
			conn.Send(command(first + i)...)
		}
		t.run.check(conn.Flush(ctx))
		for range size {
			_, err := conn.Receive(ctx)
			t.run.check(err)
		}
	}
}
