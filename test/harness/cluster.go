package harness

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"holdfast/server/client"
)

// Secret is the cluster secret of the nodes that Start and Join make.
const Secret = "a-cluster-secret-for-tests-on-loopback"

// A Cluster is a set of nodes with ports of their own.
type Cluster struct {
	Nodes     []*Node // every node that was added, running or not
	FirstPort int     // the first node has it, and each further node the next

	t     T
	dir   string
	flags []string // for every node that Start and Join make
}

// New returns a cluster without nodes.
func New(t T) *Cluster {
	t.Helper()
	return &Cluster{t: t, dir: t.TempDir(), FirstPort: Ports(t), flags: []string{"--cluster-secret", Secret}}
}

// Start forms a cluster of nodes n1, n2, ..., each with these further flags,
// and waits until all of them serve.
func Start(t T, size int, flags ...string) *Cluster {
	t.Helper()
	c := New(t)
	c.flags = append(c.flags, flags...)
	for range size {
		c.Add(c.flags...)
	}
	c.Found()
	return c
}

// Found forms a cluster of the nodes that were added, and waits until all of them serve.
func (c *Cluster) Found() {
	c.t.Helper()
	var founders []string
	for _, node := range c.Nodes {
		founders = append(founders, node.ID+"="+node.PeerAddr)
	}
	for _, node := range c.Nodes {
		node.Flags = append(node.Flags, "--initial-cluster", strings.Join(founders, ","))
	}
	StartAll(c.Nodes...)
}

// StartAll runs the nodes, and waits until all of them serve.
func StartAll(nodes ...*Node) {
	for _, node := range nodes {
		node.t.Helper()
		node.Launch()
	}
	for _, node := range nodes {
		node.AwaitServing()
	}
}

// KillAll is kill -9 for all of the nodes at once, so that none outlives another by much.
func KillAll(nodes ...*Node) {
	for _, node := range nodes {
		node.Signal(syscall.SIGKILL)
	}
	for _, node := range nodes {
		node.t.Helper()
		node.Wait()
	}
}

// Add gives the next name, ports and folder to a node with just these flags.
// It does not start the node.
func (c *Cluster) Add(flags ...string) *Node {
	c.t.Helper()
	if len(c.Nodes) == BlockSize {
		c.t.Fatalf("a cluster has ports for %d nodes", BlockSize)
	}
	id, port := fmt.Sprintf("n%d", len(c.Nodes)+1), c.FirstPort+len(c.Nodes)
	node := &Node{
		ID: id, Addr: Loopback(port), PeerAddr: Loopback(port + PeerPortOffset), Dir: filepath.Join(c.dir, id),
		Flags: slices.Clone(flags), t: c.t, cluster: c,
	}
	node.placeSentinel(port)
	c.Nodes = append(c.Nodes, node)
	return node
}

// Join starts a new node with --join through a member, and waits until it
// serves. It may still be a learner: see AwaitVoters.
func (c *Cluster) Join(through *Node) *Node {
	c.t.Helper()
	node := c.Add(slices.Concat(c.flags, []string{"--join", through.PeerAddr})...)
	StartAll(node)
	return node
}

// Awake returns the nodes that run and are not paused.
func (c *Cluster) Awake() []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return !n.awake() })
}

// Leader waits until a node leads and serves, and returns it.
func (c *Cluster) Leader() (leader *Node) {
	c.t.Helper()
	Eventually(c.t, "a leader", func() error {
		for _, leader = range c.Awake() {
			if !leader.leads() {
				continue
			}
			// A deposed leader finds out at the latest when it reads.
			if _, err := leader.Try("EXISTS", "harness"); err == nil && leader.leads() {
				return nil
			}
		}
		return errors.New("no node leads")
	})
	return leader
}

func (n *Node) leads() bool {
	role, err := n.tryInfo("raft", "raft_role")
	return err == nil && role == "leader"
}

// Followers returns the nodes that are awake, without the leader.
func (c *Cluster) Followers() []*Node {
	c.t.Helper()
	return c.Except(c.Leader())
}

// Except returns the nodes that are awake, without the given one.
func (c *Cluster) Except(node *Node) []*Node {
	return slices.DeleteFunc(c.Awake(), func(n *Node) bool { return n == node })
}

// AwaitVoters waits until each of these nodes ListsVoters.
func (c *Cluster) AwaitVoters(nodes ...*Node) {
	c.t.Helper()
	for _, node := range nodes {
		node.await(fmt.Sprintf("to list the voters %v", ids(nodes)), func() error { return node.ListsVoters(nodes...) })
	}
}

// ListsVoters returns nil if RAFT NODES lists just these nodes, all reachable
// and with a vote.
func (n *Node) ListsVoters(nodes ...*Node) error {
	members, err := n.Try("RAFT", "NODES")
	if err != nil {
		return err
	}
	var voters []string
	for _, member := range members.Items {
		if fields := member.Map(); fields["role"].Text != "learner" && fields["reachable"].Int != 0 {
			voters = append(voters, fields["id"].Text)
		}
	}
	if slices.Sort(voters); !slices.Equal(voters, ids(nodes)) || len(members.Items) != len(nodes) {
		return fmt.Errorf("it lists\n%s", members)
	}
	return nil
}

// CheckDigests waits until CompareDigests covers the nodes that are awake.
func (c *Cluster) CheckDigests() {
	c.t.Helper()
	nodes := c.Awake()
	Eventually(c.t, "a digest of every node", func() error { return c.CompareDigests(nodes...) })
}

// CompareDigests returns nil if RAFT DIGEST covers just these nodes. See EqualDigests.
func (c *Cluster) CompareDigests(nodes ...*Node) error {
	c.t.Helper()
	reply, err := nodes[0].Try("RAFT", "DIGEST")
	if err != nil {
		return err
	}
	if got := EqualDigests(c.t, reply); !slices.Equal(got, ids(nodes)) {
		return fmt.Errorf("got those of %v", got)
	}
	return nil
}

// EqualDigests returns the nodes that a reply of RAFT DIGEST covers. Digests that
// differ fail the test at once, since they are of one log position.
func EqualDigests(t T, reply client.Value) (ids []string) {
	t.Helper()
	digests := reply.Map()
	for _, digest := range digests {
		if digest.Text == "" || digest.Text != reply.Items[1].Text {
			t.Fatalf("the replicas differ:\n%s", reply)
		}
	}
	return slices.Sorted(maps.Keys(digests))
}

func ids(nodes []*Node) []string {
	var ids []string
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	slices.Sort(ids)
	return ids
}
