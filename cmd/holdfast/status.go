package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"holdfast/cluster/api"
	"holdfast/server/client"
)

type statusCmd struct {
	remoteFlags
	JSON bool `help:"Print one JSON object, also on failure."`
}

// Run prints the members as the first node that serves sees them. If none
// serves, the view of one that answers still shows who is missing.
func (s *statusCmd) Run(ctx context.Context) error {
	var members []api.Member
	err := s.onAnyNode(ctx, func(ctx context.Context, conn *client.Conn) error {
		// A read succeeds only through a leader that a majority has just confirmed,
		// which no node can tell from its own state. One that refuses it may hang
		// up, so both questions go out together.
		conn.Send("EXISTS", "holdfast:status")
		conn.Send("RAFT", "NODES")
		readErr := conn.Flush(ctx)
		if readErr == nil {
			_, readErr = conn.Receive(ctx)
		}
		switch errorCode(readErr) {
		case "NOAUTH":
			return readErr
		case "NOPERM": // as good as an answer: a node denies nothing before it has read the users through the leader
			readErr = nil
		}
		view, err := receiveMembers(ctx, conn)
		if len(view) > 0 {
			members = view
		}
		if readErr != nil {
			err = readErr
		}
		if err != nil && errorCode(err) != "NOPERM" {
			return unavailableError{fmt.Errorf("cannot serve: %w", err)}
		}
		return err
	})
	if s.JSON {
		return cmp.Or(printStatusJSON(os.Stdout, members, err), err)
	}
	if len(members) > 0 {
		printMembers(os.Stdout, members)
		fmt.Printf("\n%s\n", api.MarginOf(members))
	}
	return err
}

func receiveMembers(ctx context.Context, conn *client.Conn) ([]api.Member, error) {
	nodes, err := conn.Receive(ctx)
	if err != nil {
		return nil, err
	}
	members := make([]api.Member, len(nodes.Items))
	for i, node := range nodes.Items {
		fields := node.Map()
		members[i] = api.Member{
			ID:        fields["id"].Text,
			Role:      api.Role(fields["role"].Text),
			Addr:      fields["addr"].Text,
			PeerAddr:  fields["peer-addr"].Text,
			Reachable: fields["reachable"].Int != 0,
			Lag:       uint64(fields["lag"].Int),
		}
	}
	return members, nil
}

func printMembers(out io.Writer, members []api.Member) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tROLE\tADDR\tPEER-ADDR\tREACHABLE\tLAG")
	for _, m := range members {
		health := "no\t-"
		if m.Reachable {
			health = fmt.Sprintf("yes\t%d", m.Lag)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", m.ID, m.Role, m.Addr, m.PeerAddr, health)
	}
	_ = table.Flush()
}
