package cluster

import (
	"fmt"
	"strings"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness"
)

func dialSentinel(t *testing.T, node *harness.Node) *client.Conn {
	t.Helper()
	conn, err := client.Dial(t.Context(), node.SentinelAddr, node.Options())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func watchSwitches(t *testing.T, node *harness.Node) *client.Conn {
	t.Helper()
	conn := dialSentinel(t, node)
	if _, err := conn.Do(t.Context(), "SUBSCRIBE", "+switch-master"); err != nil {
		t.Fatal(err)
	}
	return conn
}

// expectNamed requires that every Sentinel that is awake names this node. One
// may know of none for a moment, if the machine is busy, but never of another.
func expectNamed(t *testing.T, c *harness.Cluster, want *harness.Node) {
	t.Helper()
	for _, node := range c.Awake() {
		harness.Eventually(t, node.ID+" to name a node", func() error {
			named, err := node.AskSentinel()
			if named == "" {
				return fmt.Errorf("it names none (%w)", err)
			}
			if named != want.Addr {
				t.Fatalf("%s names %s, want %s at %s", node.ID, named, want.ID, want.Addr)
			}
			return nil
		})
	}
}

// expectSwitch does something to the named node, and returns the next one.
func expectSwitch(t *testing.T, c *harness.Cluster, from *harness.Node, event func()) *harness.Node {
	t.Helper()
	switches := watchSwitches(t, c.Except(from)[0])
	event()
	message, err := receive(t, switches) // comes although nobody asks
	if err != nil {
		t.Fatalf("no +switch-master: %v", err)
	}
	to := c.Named()
	if to == from {
		t.Fatalf("%s is still named", from.ID)
	}
	if want := strings.ReplaceAll("holdfast "+from.Addr+" "+to.Addr, ":", " "); message.Items[2].Text != want {
		t.Fatalf("the subscriber got %s, want %q", message, want)
	}
	return to
}

func TestSentinelNamesOneNodeForAsLongAsItServes(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing, harness.WithSentinel)
	first := c.Named()
	expectNamed(t, c, first)

	// Others lead, die and return.
	for _, other := range c.Except(first) {
		first.Do("RAFT", "TRANSFER", other.ID)
		expectNamed(t, c, first)
		other.Kill()
		expectNamed(t, c, first)
		harness.StartAll(other)
		expectNamed(t, c, first)
	}

	// The first answer after a death is right already.
	first.Kill()
	second := c.Named()
	if second == first {
		t.Fatal("the dead node is named")
	}
	harness.StartAll(first)
	expectNamed(t, c, second)

	third := expectSwitch(t, c, second, second.Pause)
	second.Resume()
	expectNamed(t, c, third)

	fourth := expectSwitch(t, c, third, third.Stop)
	harness.StartAll(third)
	expectNamed(t, c, fourth)

	third.Do("RAFT", "TRANSFER", third.ID)
	fifth := expectSwitch(t, c, fourth, func() {
		third.Do("RAFT", "LEAVE", fourth.ID)
		fourth.Wait()
	})
	expectNamed(t, c, fifth)
	if others, err := dialSentinel(t, fifth).Do(t.Context(), "SENTINEL", "SENTINELS", "holdfast"); err != nil || len(others.Items) != 1 {
		t.Errorf("of two members, one lists the Sentinels %s, %v", others, err)
	}
}

func TestANamedNodeWithoutMajoritySendsItsClientsAway(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing, harness.WithSentinel)
	named := c.Named()
	data, switches, others := named.Dial(), watchSwitches(t, named), c.Except(named)
	for _, other := range others {
		other.Pause()
	}

	if got, err := named.AskSentinel(); got != "" || err != nil {
		t.Errorf("it names %q, %v", got, err)
	}
	expectDisconnected(t, switches)
	masters, err := dialSentinel(t, named).Do(t.Context(), "SENTINEL", "MASTERS")
	if err != nil || !strings.Contains(masters.Items[0].Map()["flags"].Text, "s_down") {
		t.Errorf("SENTINEL MASTERS = %s, %v", masters, err)
	}

	data.Send("GET", "a")
	data.Send("GET", "b")
	if err := data.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if reply, err := receive(t, data); errorCode(err) != "TRYAGAIN" {
			t.Fatalf("GET = %s, %v", reply, err)
		}
	}
	expectDisconnected(t, data)
	if output, status := harness.Run(t, "status", "--addr", named.Addr); status != 1 || !strings.Contains(output, "1 of 3") {
		t.Errorf("status exited with %d:\n%s", status, output)
	}

	for _, other := range others {
		other.Resume()
	}
	expectNamed(t, c, c.Named())
}
