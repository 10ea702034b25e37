package raftfix

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAwaitEndsWithTheFutureOrTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if err := Await(t.Context(), futureFunc(func() error { return errDisk })); !errors.Is(err, errDisk) {
			t.Errorf("an answered future gave %v", err)
		}
		never := make(chan error)
		defer close(never)
		ctx, cancel := context.WithTimeout(t.Context(), electionTimeout)
		defer cancel()
		if err := Await(ctx, futureFunc(func() error { return <-never })); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a forgotten future gave %v", err)
		}
	})
}
