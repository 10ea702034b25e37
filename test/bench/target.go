package main

import (
	"context"
	"fmt"
	"strings"

	"holdfast/server/client"
	"holdfast/test/harness"
)

type product int

const (
	isHoldfast product = iota
	isRedis
	isEtcd
)

// A target is a server that takes load. Its methods speak RESP, which etcd does not.
type target struct {
	run     *session
	product product
	addr    string
	process *harness.Process
	trust   *harness.Authority // nil without TLS
}

func (t target) options() client.Options {
	if t.trust == nil {
		return client.Options{}
	}
	return client.Options{TLS: t.trust.ClientConfig()}
}

// dial returns a connection that is closed when the trial ends.
func (t target) dial() *client.Conn {
	conn, err := client.Dial(context.Background(), t.addr, t.options())
	t.run.check(err)
	t.run.Cleanup(func() { _ = conn.Close() })
	return conn
}

// do sends a command, which must succeed.
func (t target) do(command ...string) client.Value {
	conn := t.dial()
	defer conn.Close()
	reply, err := conn.Do(context.Background(), command...)
	t.run.check(err)
	return reply
}

// load sends count commands, which must all succeed.
func (t target) load(count int, command func(i int) []string) {
	const pipeline = 1000
	conn := t.dial()
	defer conn.Close()
	for first := 0; first < count; first += pipeline {
		size := min(pipeline, count-first)
		for i := range size {
			conn.Send(command(first + i)...)
		}
		t.run.check(awaitReplies(conn, size))
	}
}

// awaitReplies sends what is queued, and reads that many replies, which must not be errors.
func awaitReplies(conn *client.Conn, count int) error {
	err := conn.Flush(context.Background())
	for ; count > 0 && err == nil; count-- {
		_, err = conn.Receive(context.Background())
	}
	return err
}

// awaitInfo waits until INFO has all these lines.
func (t target) awaitInfo(lines ...string) {
	harness.Eventually(t.run, "INFO", func() error {
		info := t.do("INFO").Text
		for _, line := range lines {
			if !strings.Contains(info, line+"\r\n") {
				return fmt.Errorf("it has no %s", line)
			}
		}
		return nil
	})
}
