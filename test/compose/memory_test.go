//go:build docker

package compose

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// A limitedCluster is three containers of the project's image, each with a memory limit and no swap.
type limitedCluster struct {
	*project
	containers, addrs []string
}

func startLimited(p *project, limit string) *limitedCluster {
	c, network, firstPort := &limitedCluster{project: p}, p.name+"-limited", harness.Ports(p.t)
	p.docker("network", "create", network)
	p.t.Cleanup(func() { p.docker("network", "rm", network) })
	for i := range 3 {
		id, addr := fmt.Sprint("n", i+1), harness.Loopback(firstPort+i)
		container := p.docker("run", "--detach", "--memory", limit, "--memory-swap", limit, "--network", network, "--network-alias", id,
			"--publish", addr+":6379", p.name, "serve", "--id", id, "--initial-cluster", "n1=n1:16379,n2=n2:16379,n3=n3:16379",
			"--cluster-secret", harness.Secret, "--allow-no-password", "--election-timeout", "1s")
		p.t.Cleanup(func() {
			if p.t.Failed() {
				p.t.Logf("%s is %s", id, p.inspect(container, "{{json .State}}"))
			}
			p.docker("rm", "--force", container)
		})
		c.containers, c.addrs = append(c.containers, container), append(c.addrs, addr)
	}
	c.awaitKeys(0)
	return c
}

func (c *limitedCluster) try(addr string, command ...string) (client.Value, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), harness.Patience)
	defer cancel()
	conn, err := client.Dial(ctx, addr, client.Options{})
	if err != nil {
		return client.Value{}, err
	}
	defer conn.Close()
	return conn.Do(ctx, command...)
}

func (c *limitedCluster) do(command ...string) client.Value {
	c.t.Helper()
	value, err := c.try(c.addrs[0], command...)
	if err != nil {
		c.t.Fatalf("%.60q: %v", command, err)
	}
	return value
}

// awaitKeys waits until every node has all the data in its own memory.
func (c *limitedCluster) awaitKeys(keys int64) {
	c.t.Helper()
	for _, addr := range c.addrs {
		harness.Eventually(c.t, fmt.Sprint(keys, " keys on ", addr), func() error {
			if got, err := c.try(addr, "DBSIZE"); err != nil || got.Int != keys {
				return fmt.Errorf("got %d, %w", got.Int, err)
			}
			return nil
		})
	}
	harness.Eventually(c.t, "three digests", func() error {
		if got, err := c.try(c.addrs[0], "RAFT", "DIGEST"); err != nil || len(got.Map()) != len(c.addrs) {
			return fmt.Errorf("got %s, %w", got, err)
		}
		return nil
	})
}

// crash fails if a node has been killed before: there is no restart policy, and Docker kills only what runs.
func (c *limitedCluster) crash() {
	c.docker(slices.Concat([]string{"kill"}, c.containers)...)
	c.docker(slices.Concat([]string{"wait"}, c.containers)...)
	c.docker(slices.Concat([]string{"start"}, c.containers)...)
}

// neverRead opens connections that send a request and ignore its reply.
func (c *limitedCluster) neverRead(clients int, request string) {
	for i := range clients {
		conn, err := net.Dial("tcp", c.addrs[i%len(c.addrs)])
		if err == nil {
			c.t.Cleanup(func() { _ = conn.Close() })
			_, err = conn.Write([]byte(request))
		}
		if err != nil {
			c.t.Fatal(err)
		}
	}
}

// fillUnderAMemoryLimit needs the project's image. The nodes are told nothing of their memory.
func fillUnderAMemoryLimit(p *project) {
	c := startLimited(p, "256m")
	if got, want := c.do("CONFIG", "GET", "maxmemory").Items[1].Text, fmt.Sprint(256<<20/3); got != want {
		p.t.Fatalf("maxmemory is %s, not %s", got, want)
	}
	if _, err := c.try(c.addrs[1], "SET", "huge", strings.Repeat("v", 40<<20)); err == nil || !strings.Contains(err.Error(), "limit") {
		p.t.Fatalf("a request too large for these nodes: %v", err)
	}
	for _, load := range []struct{ clients, valueBytes int }{{2, 100}, {15, 8 << 20}} {
		c.do("FLUSHALL")
		c.do("SET", "wanted", strings.Repeat("v", 10<<20))
		keys := 1 + harness.Fill(p.t, c.addrs, load.clients, load.valueBytes)
		c.neverRead(90, "GET wanted\r\n")
		c.awaitKeys(keys)
		c.crash()
		c.awaitKeys(keys)
	}
	for _, container := range c.containers {
		if state := p.inspect(container, "{{.State.Running}} {{.State.OOMKilled}}"); state != "true false" {
			p.t.Errorf("running, and killed for memory: %s", state)
		}
	}
}
