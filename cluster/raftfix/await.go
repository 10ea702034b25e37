package raftfix

import (
	"context"

	"github.com/hashicorp/raft"
)

// Await returns a future's error, or that of ctx if it ends first. Raft never
// answers what is in its queues at Shutdown, so ctx must end by then. The future
// must not be used again once ctx has cut the wait short.
func Await(ctx context.Context, future raft.Future) error {
	result := make(chan error, 1)
	go func() { result <- future.Error() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
