package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

type leaveCmd struct {
	ID string `arg:"" help:"The member to remove."`
	remoteFlags
}

func (l *leaveCmd) Run(ctx context.Context) error {
	id := strings.TrimSpace(l.ID)
	if id == "" {
		// A script's unset variable must not remove whichever node answers.
		return errors.New(`the id is empty: name a member that "holdfast status" lists`)
	}
	if err := l.change(ctx, "RAFT", "LEAVE", id); err != nil {
		return err
	}
	fmt.Printf("%s has left the cluster.\n", id)
	return nil
}
