package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"holdfast/server/sentinel"
)

const (
	devPollInterval = 100 * time.Millisecond

	devHelp = `Type here:
  kill NODE    kill -9 a node: "kill node1", or "kill leader"
  start NODE   bring a node back, or add a new one: "start node4"
Ctrl-C stops all nodes, and keeps their data.`
)

type devCmd struct {
	Port      int    `default:"6379" env:"HOLDFAST_DEV_PORT" help:"The first node's client port. The others take the next ones, and each its own + 2000 for HTTP, + 10000 for peers and + 20000 for Sentinel."`
	Dir       string `default:"holdfast-dev" env:"HOLDFAST_DEV_DIR" help:"The folder for the nodes' data and logs."`
	Memory    string `default:"33%" placeholder:"SIZE" help:"How much memory each node may use. Default: ${default} of the machine's."`
	MaxMemory string `name:"maxmemory" placeholder:"SIZE" help:"How much data each node has room for. Default: a third of --memory."`
	passwordFlags

	ElectionTimeout time.Duration `hidden:"" help:"For each node, in place of its default."`
}

func (d *devCmd) Validate() error {
	if highest := math.MaxUint16 - sentinelPortOffset - devMaxNodes + 1; d.Port < 1 || d.Port > highest {
		return fmt.Errorf("--port must be from 1 to %d", highest)
	}
	if err := new(memorySize).UnmarshalText([]byte(d.Memory)); err != nil {
		return fmt.Errorf("--memory: %w", err)
	}
	if err := new(memorySize).UnmarshalText([]byte(d.MaxMemory)); err != nil {
		return fmt.Errorf("--maxmemory: %w", err)
	}
	return nil
}

func (d *devCmd) Run(ctx context.Context) error {
	password, err := d.password()
	if err != nil {
		return err
	}
	flags := []string{"--memory=" + d.Memory, "--maxmemory=" + d.MaxMemory}
	if d.ElectionTimeout != 0 {
		flags = append(flags, "--election-timeout="+d.ElectionTimeout.String())
	}
	nodes := newDevCluster(d.Dir, d.Port, password, flags...)
	defer nodes.stopAll()
	if err := nodes.startAll(); err != nil {
		return err
	}

	typed, ready := typedLines(), false
	poll := time.NewTicker(devPollInterval)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case node := <-nodes.exits:
			news, failed := nodes.noteExit(node)
			if failed && !ready {
				return errors.New(news)
			}
			fmt.Println(news)
		case <-poll.C:
			if allServe := nodes.reportChanges(ctx); allServe && !ready {
				d.welcome(nodes.nodes[:devFounders])
				ready = true
			}
		case line := <-typed:
			if err := obey(ctx, nodes, line); err != nil {
				fmt.Println(err)
			}
		}
	}
}

func (d *devCmd) welcome(founders []*devNode) {
	list := func(portOffset int) string {
		var addrs []string
		for _, node := range founders {
			addrs = append(addrs, node.at(portOffset))
		}
		return strings.Join(addrs, ",")
	}
	fmt.Printf(`
The cluster is ready. Data and logs are in %s.
  Clients   %s
  Sentinel  %s, master name %q
  Status    http://%s/
In another terminal, try:
  redis-cli -p %d INCR visits
%s

`, d.Dir, list(0), list(sentinelPortOffset), sentinel.MasterName, founders[0].at(httpPortOffset), d.Port, devHelp)
}

// typedLines falls silent when standard input ends: the nodes run on without it.
func typedLines() <-chan string {
	// A background job that reads its terminal is suspended, unless it ignores this.
	signal.Ignore(syscall.SIGTTIN)
	lines := make(chan string)
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	return lines
}

func obey(ctx context.Context, nodes *devCluster, line string) error {
	words := strings.Fields(strings.ToLower(line))
	if len(words) == 0 {
		return nil
	}
	act := map[string]func(*devNode) error{"kill": nodes.kill, "start": nodes.start}[words[0]]
	if act == nil || len(words) != 2 {
		fmt.Println(devHelp)
		return nil
	}
	node, err := nodes.find(ctx, words[1])
	if err != nil {
		return err
	}
	return act(node)
}
