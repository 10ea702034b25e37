package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"holdfast/cluster"
	"holdfast/cluster/datadir"
	"holdfast/server/client"
)

const (
	devFounders   = 3
	devMaxNodes   = 9
	devProbeLimit = 200 * time.Millisecond
	devLeaderWait = 5 * time.Second

	sentinelPortOffset = 20000 // 6379 gives Redis's 26379
	httpPortOffset     = 2000
)

// A devCluster runs nodes as child processes, so that one can be killed while
// the others go on. One goroutine uses it.
type devCluster struct {
	secretFile string
	password   string
	flags      []string   // for every node
	nodes      []*devNode // all that there can be, founders first
	exits      chan *devNode
	leader     *devNode  // as of the last poll; nil if none answered as one
	reported   *exec.Cmd // the process last said to lead
}

type devNode struct {
	id, dir string
	addr    address   // for clients
	process *exec.Cmd // nil unless it runs
	serving bool      // it has served since it was started
}

func newDevCluster(dir string, firstPort int, password string, flags ...string) *devCluster {
	c := &devCluster{secretFile: filepath.Join(dir, "cluster.secret"), password: password, flags: flags, exits: make(chan *devNode)}
	for i := range devMaxNodes {
		id := fmt.Sprintf("node%d", i+1)
		c.nodes = append(c.nodes, &devNode{id: id, dir: filepath.Join(dir, id), addr: address{"127.0.0.1", firstPort + i}})
	}
	return c
}

// startAll starts the founders, and every node that was added in an earlier run.
func (c *devCluster) startAll() error {
	nodes := slices.Clone(c.nodes[:devFounders])
	for _, node := range c.nodes[devFounders:] {
		if _, err := os.Stat(node.dir); err == nil {
			nodes = append(nodes, node)
		}
	}
	for _, node := range nodes {
		if err := node.checkPorts(); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(c.secretFile), 0o700); err != nil {
		return fmt.Errorf("%w: choose another folder with --dir", err)
	}
	if _, err := datadir.InitSecret(c.secretFile); err != nil {
		return err
	}
	for _, node := range nodes {
		if err := c.start(node); err != nil {
			return err
		}
	}
	return nil
}

// at returns the address that lies so far above the one for clients.
func (n *devNode) at(portOffset int) string {
	return address{n.addr.host, n.addr.port + portOffset}.String()
}

// checkPorts gives the advice that fits here, where a node's own would name --listen.
func (n *devNode) checkPorts() error {
	for _, offset := range []int{0, peerPortOffset, sentinelPortOffset, httpPortOffset} {
		listener, err := net.Listen("tcp", n.at(offset))
		if err != nil {
			return fmt.Errorf("%w: stop what listens there, or move the cluster with --port", err)
		}
		_ = listener.Close()
	}
	return nil
}

func (c *devCluster) start(node *devNode) error {
	if node.process != nil {
		return fmt.Errorf("%s is running", node.id)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(node.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	process := exec.Command(self, "serve", "--stop-with-stdin", "--id="+node.id, "--dir="+node.dir,
		"--listen="+node.addr.String(), "--sentinel-listen="+node.at(sentinelPortOffset), "--http-listen="+node.at(httpPortOffset),
		"--cluster-secret-file="+c.secretFile, c.membershipFlag(node))
	process.Args = append(process.Args, c.flags...)
	process.Env = append(foreignVariables(), envPrefix+"_PASSWORD="+c.password)
	process.Stdout, process.Stderr = log, log
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for this process alone
	if _, err := process.StdinPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	node.process, node.serving = process, false
	go func() {
		_ = process.Wait() // noteExit reads the outcome
		c.exits <- node
	}()
	fmt.Printf("%s is starting on %s, pid %d\n", node.id, node.addr, process.Process.Pid)
	return nil
}

func (c *devCluster) membershipFlag(node *devNode) string {
	var list []string
	if founders := c.nodes[:devFounders]; slices.Contains(founders, node) {
		for _, founder := range founders {
			list = append(list, founder.id+"="+founder.at(peerPortOffset))
		}
		return "--initial-cluster=" + strings.Join(list, ",")
	}
	for _, other := range c.nodes {
		if other != node && (other.process != nil || slices.Index(c.nodes, other) < devFounders) {
			list = append(list, other.at(peerPortOffset))
		}
	}
	return "--join=" + strings.Join(list, ",")
}

// awaitLeader asks the nodes anew, and sits out an election.
func (c *devCluster) awaitLeader(ctx context.Context) (found bool) {
	ctx, cancel := context.WithTimeout(ctx, devLeaderWait)
	defer cancel()
	for c.reportChanges(ctx); c.leader == nil; c.reportChanges(ctx) {
		select {
		case <-time.After(devPollInterval):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (c *devCluster) find(ctx context.Context, name string) (*devNode, error) {
	if name == "leader" {
		if !c.awaitLeader(ctx) {
			return nil, errors.New("no node leads just now")
		}
		return c.leader, nil
	}
	for _, node := range c.nodes {
		if node.id == name {
			return node, nil
		}
	}
	return nil, fmt.Errorf("there is no %q: nodes are called node1 to node%d", name, devMaxNodes)
}

func (c *devCluster) kill(node *devNode) error {
	if node.process == nil {
		return fmt.Errorf("%s is not running", node.id)
	}
	return node.process.Process.Kill()
}

func (c *devCluster) stopAll() {
	running := 0
	for _, node := range c.nodes {
		if node.process != nil {
			running++
			_ = node.process.Process.Signal(syscall.SIGTERM)
			_ = node.process.Process.Signal(syscall.SIGCONT) // in case someone has paused it
		}
	}
	for range running {
		<-c.exits
	}
}

// noteExit takes a node from exits, and says what became of it.
func (c *devCluster) noteExit(node *devNode) (news string, failed bool) {
	state := node.process.ProcessState
	node.process = nil
	log, _ := os.ReadFile(node.logFile())
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	if reason, ok := strings.CutPrefix(lines[len(lines)-1], errorPrefix); ok && state.Exited() {
		if reason == cluster.ErrRemoved.Error() {
			reason = fmt.Sprintf("it was removed from the cluster. Delete %s, and it can join again.", node.dir)
		}
		return fmt.Sprintf("%s has stopped: %s", node.id, reason), !state.Success()
	}
	return fmt.Sprintf(`%s has stopped (%s). Type "start %[1]s" to bring it back.`, node.id, state), false
}

func (n *devNode) logFile() string { return n.dir + ".log" }

// reportChanges prints which nodes have begun to serve or to lead, and says
// whether every running node has served.
func (c *devCluster) reportChanges(ctx context.Context) (allServe bool) {
	c.leader = nil
	var running, serving int
	for _, node := range c.nodes {
		if node.process == nil {
			continue
		}
		running++
		// A node that does not answer has no news.
		_ = onNode(ctx, node.addr.String(), client.Options{Password: c.password}, devProbeLimit, func(ctx context.Context, conn *client.Conn) error {
			return c.reportNode(ctx, node, conn)
		})
		if node.serving {
			serving++
		}
	}
	return serving > 0 && serving == running
}

func (c *devCluster) reportNode(ctx context.Context, node *devNode, conn *client.Conn) error {
	info, err := conn.Do(ctx, "INFO", "raft")
	lines := strings.Fields(info.Text)
	if err != nil || !slices.Contains(lines, "raft_serving:1") {
		return err
	}
	if !node.serving {
		node.serving = true
		fmt.Printf("%s serves\n", node.id)
	}
	if slices.Contains(lines, "raft_role:leader") {
		if c.reported != node.process {
			fmt.Printf("%s leads, pid %d\n", node.id, node.process.Process.Pid)
		}
		c.leader, c.reported = node, node.process
	}
	return nil
}
