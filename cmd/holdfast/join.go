package main

import (
	"context"
	"fmt"
	"strings"
)

type joinCmd struct {
	ID       string      `arg:"" help:"The new node's --id."`
	PeerAddr destination `arg:"" name:"peeraddr" help:"Where the members reach it: its peer address."`
	remoteFlags
}

func (j *joinCmd) Run(ctx context.Context) error {
	id := strings.TrimSpace(j.ID)
	if err := j.change(ctx, "RAFT", "JOIN", id, j.PeerAddr.String()); err != nil {
		return err
	}
	fmt.Printf("%s has joined. It gets a vote as soon as it has caught up.\n", id)
	return nil
}
