//go:build keep

package formats

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"holdfast/cluster/datadir"
	"holdfast/core"
	"holdfast/core/command"
	"holdfast/fsm"
	"holdfast/server/client"
	"holdfast/test/conformance/target"
	"holdfast/test/conformance/transcript"
	"holdfast/test/harness"
)

const (
	stateFile     = "state.txt"
	questionsFile = "questions.txt"

	// smallNode has the transcripts' huge values refused, and a replay refuse them alike.
	smallNode = "--memory=128mb"
)

// A history is a node whose folder is to be kept, and what was done to it.
type history struct {
	t       *testing.T
	cluster *harness.Cluster
	node    *harness.Node

	replies   bytes.Buffer    // a transcript that repeats the requests of logUnderOnce
	succeeded map[string]bool // the commands that have had an effect or a reply to check
}

func newHistory(t *testing.T, dir string) *history {
	h := &history{t: t, cluster: harness.New(t), succeeded: map[string]bool{}}
	h.node = h.cluster.Add(smallNode)
	h.node.Dir = dir
	harness.StartAll(h.node)
	return h
}

func (h *history) lastIndex() uint64 { return uint64(h.node.InfoInt("raft", "raft_last_index")) }

func (h *history) addAndRemoveMember() {
	other := h.cluster.Add(smallNode, "--join", h.node.PeerAddr, "--cluster-secret-file", filepath.Join(h.node.Dir, datadir.SecretFile))
	harness.StartAll(other)
	h.cluster.AwaitVoters(h.node, other)
	h.node.Do("RAFT", "LEAVE", other.ID)
	other.Wait()
}

// forPlace returns a file once for each place, with that for the word PLACE.
func forPlace(t *testing.T, path string, places ...string) (text string) {
	template, err := os.ReadFile(path)
	check(t, err)
	for _, place := range places {
		text += strings.ReplaceAll(string(template), "PLACE", place)
	}
	return text
}

// makeState makes one of everything, under names that begin with place.
func (h *history) makeState(place string) {
	h.node.Do("SET", place+":parts", strings.Repeat("longer than one entry ", fsm.MaxPartBytes/20))
	state := parse(h.t, stateFile, forPlace(h.t, stateFile, place))
	state.Run(h.t, on(h.node))
	for _, step := range state.Steps {
		h.succeeded[lookUp(step.Args).Name] = true
	}

	// These clients stay until the node stops.
	for _, line := range []string{
		"SUBSCRIBE PLACE:news", "PSUBSCRIBE PLACE:n*", "SSUBSCRIBE PLACE:news", "CLIENT TRACKING ON",
		"BLMOVE PLACE:awaited PLACE:served LEFT RIGHT 0",
		"XREADGROUP GROUP idle waiter BLOCK 0 STREAMS PLACE:quiet >",
		"LOCK.ACQUIRE PLACE:contended 86400000 WAIT 0 OWNER waiter",
	} {
		conn, waiting := h.node.Dial(), h.waiters()
		conn.Send(strings.Fields(strings.ReplaceAll(line, "PLACE", place))...)
		check(h.t, conn.Flush(h.t.Context()))
		reply, _, err := target.Target{Waiters: h.waiters}.Await(h.t.Context(), conn, waiting)
		if check(h.t, err); reply.Kind == client.KindError {
			h.t.Fatalf("%s: %s", line, reply)
		}
	}
}

func (h *history) waiters() int { return int(h.node.InfoInt("clients", "blocked_clients")) }

// logTranscripts logs every command that writes.
func (h *history) logTranscripts() {
	paths, err := filepath.Glob("../conformance/transcripts/*.txt")
	check(h.t, err)
	for _, path := range paths {
		h.node.Do("FLUSHALL")
		h.logUnderOnce(filepath.Base(path), read(h.t, path))
	}
	h.node.Do("FLUSHALL")
	for _, parent := range core.Commands() {
		for _, info := range append([]command.Info{*parent}, parent.Subcommands...) {
			if info.Flags.Has(command.Write) && len(info.Subcommands) == 0 && !h.succeeded[info.Name] {
				h.t.Errorf("%s has succeeded in no transcript: add it to %s", info.Name, stateFile)
			}
		}
	}
}

// logUnderOnce sends a transcript's data commands, and notes the replies that every
// replay must come to. The words of an error and the figures of MEMORY may change.
func (h *history) logUnderOnce(name string, tr *transcript.Transcript) {
	var requests [][]string
	conn := h.node.Dial()
	for i, step := range tr.Steps {
		if info := lookUp(step.Args); info != nil && !info.Flags.Has(command.Local) && info.Name != "memory|usage" {
			requests = append(requests, append([]string{"ONCE", fmt.Sprint(name, ":", i)}, step.Args...))
			conn.Send(requests[len(requests)-1]...)
		}
	}
	check(h.t, conn.Flush(h.t.Context()))
	for _, request := range requests {
		reply, err := target.Receive(h.t.Context(), conn)
		if check(h.t, err); reply.Kind == client.KindError {
			continue
		}
		h.succeeded[lookUp(request[2:]).Name] = true
		h.replies.WriteString(">")
		for _, arg := range request {
			h.replies.WriteString(" " + client.Quote(arg))
		}
		fmt.Fprintf(&h.replies, "\n%s\n", reply)
	}
}

// lookUp returns the command or subcommand that args call, or nil.
func lookUp(args []string) *command.Info {
	if len(args) == 0 {
		return nil
	}
	info := core.Lookup([]byte(args[0]))
	if info != nil && len(info.Subcommands) > 0 && len(args) > 1 {
		return info.Subcommand([]byte(args[1]))
	}
	return info
}
