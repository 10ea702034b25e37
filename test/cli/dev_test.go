package cli

import (
	"fmt"
	"net/http"
	"strconv"
	"syscall"
	"testing"

	"holdfast/test/harness"
)

// A devRun is "holdfast dev", and the means to talk to its nodes.
type devRun struct {
	*harness.Process
	nodes []*harness.Node // node1 to node4, for their addresses only
	port  int
	args  []string
}

func newDevRun(t *testing.T) *devRun {
	c := harness.New(t)
	for range 4 {
		c.Add(harness.WithSentinel)
	}
	port := c.FirstPort
	return &devRun{nodes: c.Nodes, port: port, args: []string{"dev", "--port", strconv.Itoa(port), "--dir", t.TempDir()}}
}

func (d *devRun) start(t *testing.T) {
	t.Helper()
	d.Process = harness.Spawn(t, "holdfast dev", harness.Command(t, d.args...))
	t.Cleanup(func() { // the nodes must be gone before their folder is removed
		d.Signal(syscall.SIGINT)
		d.Wait()
	})
	d.AwaitOutput("The cluster is ready")
}

func (d *devRun) enter(line, response string) []string {
	fmt.Fprintln(d.Stdin, line)
	return d.AwaitOutput(response)
}

func (d *devRun) checkNodesAreGone() error {
	for i := range d.nodes {
		if !harness.NodePortsAreFree(d.port + i) {
			return fmt.Errorf("node%d still listens", i+1)
		}
	}
	return nil
}

func expectCount(t *testing.T, node *harness.Node, want int64) {
	t.Helper()
	if got := node.Do("INCR", "visits").Int; got != want {
		t.Fatalf("INCR on %s = %d, want %d", node.Addr, got, want)
	}
}

func TestDevTour(t *testing.T) {
	t.Parallel()
	dev := newDevRun(t)
	dev.start(t)
	for i, node := range dev.nodes[:3] {
		expectCount(t, node, int64(i+1))
	}
	expectHTTP(t, nil, "http://"+harness.Loopback(dev.port+2+harness.HTTPPortOffset)+"/metrics", http.StatusOK)
	dev.enter("help", `(?s)Type here.*Type here`)
	dev.enter("start node1", "node1 is running")
	dev.enter("kill n7", `there is no "n7"`)

	dev.nodes[0].Do("RAFT", "TRANSFER", "node1")
	pid, _ := strconv.Atoi(dev.AwaitOutput(`node1 leads, pid (\d+)`)[1])
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	dev.AwaitOutput("node1 has stopped") // an election can be quicker than the news of a death
	dev.AwaitOutput(`(?s)node1 leads.*node\d leads`)
	harness.Eventually(t, "node2 to find the new leader", func() error {
		_, err := dev.nodes[1].Try("EXISTS", "visits")
		return err
	})
	expectCount(t, dev.nodes[1], 4)
	if named, err := dev.nodes[2].AskSentinel(); named != dev.nodes[1].Addr && named != dev.nodes[2].Addr {
		t.Fatalf("without node1, Sentinel names %q, %v", named, err)
	}
	dev.enter("  Start NODE1 ", `(?s)node1 has stopped.*node1 serves`)
	dev.enter("start node4", "node4 serves")
	expectCount(t, dev.nodes[3], 5)

	dev.Signal(syscall.SIGINT)
	if status, err := dev.Wait(), dev.checkNodesAreGone(); status != 0 || err != nil {
		t.Fatalf("after Ctrl-C: status %d, %v", status, err)
	}

	dev.args = append(dev.args, "--maxmemory", "20mb")
	dev.start(t)
	expectCount(t, dev.nodes[3], 6)
	harness.Eventually(t, "the limit to count", func() error {
		if got := dev.nodes[0].InfoInt("memory", "maxmemory"); got != 20<<20 {
			return fmt.Errorf("maxmemory is %d", got)
		}
		return nil
	})
	harness.Eventually(t, "node4 to get its vote, and lead", func() error { // so that "kill leader" follows a succession
		_, err := dev.nodes[0].Try("RAFT", "TRANSFER", "node4")
		return err
	})
	dev.AwaitOutput("node4 leads")
	dev.nodes[0].Do("RAFT", "LEAVE", "node4")
	dev.AwaitOutput("node4 has stopped: .*removed")
	killed := dev.enter("kill leader", `(node[123]) has stopped \(signal: killed\)`)[1]
	dev.AwaitOutput(`(?s)node4 leads.*` + killed + ` leads.*node\d leads`)
}

func TestDevNodesOutliveItsInputButNotIt(t *testing.T) {
	t.Parallel()
	dev := newDevRun(t)
	dev.start(t)
	_ = dev.Stdin.Close()
	expectCount(t, dev.nodes[0], 1)
	dev.Signal(syscall.SIGKILL)
	harness.Eventually(t, "the nodes to stop", dev.checkNodesAreGone)
}

func TestDevRefusals(t *testing.T) {
	t.Parallel()
	dev := newDevRun(t)
	expectOneLine(t, append(dev.args, "--port", "60000"), 2, "--port")
	expectOneLine(t, append(dev.args, "--maxmemory", "plenty"), 2, "--maxmemory", "plenty")

	other := newDevRun(t)
	occupy(t, other.nodes[2].PeerAddr)
	expectOneLine(t, other.args, 1, other.nodes[2].PeerAddr, "--port")

	dev.start(t)
	output, status := harness.Run(t, append(dev.args, "--port", strconv.Itoa(harness.Ports(t)))...)
	if status != 1 {
		t.Errorf("a second run on the same folder exited with %d", status)
	}
	expectMentions(t, output, "--dir")
	expectCount(t, dev.nodes[0], 1)
}
