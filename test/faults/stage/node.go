package stage

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"holdfast/test/faults/agent"
	"holdfast/test/harness"
)

// A Node is a name, and whatever folder and process have it at the moment.
type Node struct {
	*harness.Node

	clientAddr atomic.Pointer[string]
	planPath   string
	plan       agent.Plan
	lives      []*harness.Process

	member  bool // it is one, or is to become one
	up      bool // it was started, and no end has been noticed
	paused  bool
	leaving bool // its removal was asked for
	damaged bool // by the suite
	retired bool // its folder is of no more use: it was removed, or refuses its data
}

func (n *Node) String() string { return n.ID }

// ClientAddr returns where clients find the node. Any goroutine may call it.
func (n *Node) ClientAddr() string { return *n.clientAddr.Load() }

// Log returns the output of all its processes so far.
func (n *Node) Log() string {
	var log strings.Builder
	for i, life := range n.lives {
		fmt.Fprintf(&log, "==== start %d, pid %d\n%s", i+1, life.Pid(), life.Output())
	}
	return log.String()
}

// Start runs the nodes that are down and can run, and waits for nothing.
func (s *Stage) Start(nodes ...*Node) {
	s.noticeExits()
	for _, n := range nodes {
		if !n.up && !n.retired {
			s.Note("start %s", n)
			n.Launch()
			n.up, n.paused, n.lives = true, false, append(n.lives, n.Process)
		}
	}
}

// Kill is kill -9 for all of the nodes at once.
func (s *Stage) Kill(nodes ...*Node) {
	s.Note("kill %v", nodes)
	s.signal(syscall.SIGKILL, nodes)
	for _, n := range nodes {
		if n.up {
			s.judgeExit(n, n.Wait() == -1)
		}
	}
}

// Stop sends SIGTERM to a healthy node, which must exit with 0.
func (s *Stage) Stop(n *Node) {
	s.Note("stop %s", n)
	n.Stop()
	n.up = false
}

// Pause sends SIGSTOP.
func (s *Stage) Pause(nodes ...*Node) {
	s.Note("pause %v", nodes)
	s.signal(syscall.SIGSTOP, nodes)
}

// Resume sends SIGCONT.
func (s *Stage) Resume(nodes ...*Node) {
	s.Note("resume %v", nodes)
	s.signal(syscall.SIGCONT, nodes)
}

func (s *Stage) signal(signal syscall.Signal, nodes []*Node) {
	s.noticeExits()
	for _, n := range nodes {
		if n.up {
			n.Signal(signal)
			n.paused = signal == syscall.SIGSTOP
		}
	}
}

// Wipe empties the folder of a node that is down.
func (s *Stage) Wipe(n *Node) {
	s.Note("wipe %s", n)
	n.Wipe()
	n.damaged, n.retired = false, false
}

// MarkDamaged allows a node to refuse its data. Recover replaces its folder
// whether it does or not, so that damage never adds up.
func (s *Stage) MarkDamaged(n *Node) { n.damaged = true }

// SetClock makes a node's wall clock wrong by offset.
func (s *Stage) SetClock(n *Node, offset time.Duration) {
	s.Note("the clock of %s is off by %s", n, offset)
	plan := n.plan
	plan.ClockOffset = offset
	s.setPlan(n, plan)
}

// SetTrap replaces the trap on a node's disk. It is taken away when it has ended
// the node.
func (s *Stage) SetTrap(n *Node, trap agent.Trap) {
	s.noticeExits()
	s.Note("trap on %s: %+v", n, trap)
	plan := n.plan
	plan.Trap = trap
	s.setPlan(n, plan)
}

func (s *Stage) setPlan(n *Node, plan agent.Plan) {
	n.plan = plan
	if err := plan.Write(n.planPath); err != nil {
		s.Fatalf("writing the plan of %s: %v", n, err)
	}
}

// ExpectExit expects the nodes to end.
func (s *Stage) ExpectExit(nodes ...*Node) {
	for _, n := range nodes {
		s.Expect(n.ID+" to end", func() error {
			if n.up {
				return fmt.Errorf("it runs, with the trap %+v", n.plan.Trap)
			}
			return nil
		})
	}
}

// Up reports whether the node ran when that was last looked at.
func (n *Node) Up() bool { return n.up }

func (s *Stage) noticeExits() {
	for _, n := range append(s.Nodes(), s.Stranger) {
		if n.up && !n.Running() {
			s.judgeExit(n, false)
		}
	}
}

var (
	fatalTrap  = regexp.MustCompile(agent.Sprung + "(" + string(agent.Kill) + "|" + string(agent.PowerLoss) + ")")
	diskError  = regexp.MustCompile(`(?i)no space left on device|input/output error`)
	removal    = regexp.MustCompile(`was removed from its cluster`)
	damageWord = regexp.MustCompile(`is damaged`)
)

// judgeExit fails the test unless a node that has ended had a reason to.
func (s *Stage) judgeExit(n *Node, killed bool) {
	status, output := n.Wait(), strings.TrimSpace(n.Output())
	lastWords := output[strings.LastIndexByte(output, '\n')+1:]
	switch {
	case killed:
	case status == -1 && fatalTrap.MatchString(output):
	case status == 1 && diskError.MatchString(lastWords) && strings.Contains(output, agent.Sprung):
	case status == 1 && n.damaged && damageWord.MatchString(lastWords):
		n.retired = true
	case status == 0 && n.leaving && removal.MatchString(output):
		n.retired, n.leaving, n.member = true, false, n != s.Spare
	default:
		s.Fatalf("%s ended unexpectedly with status %d:\n%s", n, status, output[max(0, len(output)-2000):])
	}
	if n.up = false; !killed {
		s.Note("%s has ended with status %d: %.200s", n, status, lastWords)
		plan := n.plan
		plan.Trap = agent.Trap{}
		s.setPlan(n, plan)
	}
}
