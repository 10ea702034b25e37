package raftfix

import (
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// A halter ends the goroutine of Raft's that meets a failed store.
//
// Raft panics if it cannot save a term or read an entry that it needs. It must not
// go on, but the store has already told the node to stop, with an error that says
// what to do, and the node's clients are still owed their replies. Raft counts its
// goroutines out in deferred calls, so it shuts down as usual afterwards.
type halter struct{ cause atomic.Pointer[error] }

func (h *halter) haltOn(err error) {
	if err != nil {
		h.cause.CompareAndSwap(nil, &err)
		runtime.Goexit()
	}
}

// run calls into Raft on a goroutine that may be ended.
func (h *halter) run(call func() error) error {
	result := make(chan error, 1)
	go func() {
		defer close(result)
		result <- call()
	}()
	if err, returned := <-result; returned {
		return err
	}
	return *h.cause.Load()
}

type haltingLog struct {
	raft.LogStore
	halter *halter
}

func (l haltingLog) GetLog(index uint64, into *raft.Log) error {
	err := l.LogStore.GetLog(index, into)
	if err != nil && !errors.Is(err, raft.ErrLogNotFound) {
		l.halter.haltOn(err)
	}
	return err
}

type haltingStable struct {
	raft.StableStore
	halter *halter
}

func (s haltingStable) SetUint64(key []byte, value uint64) error {
	s.halter.haltOn(s.StableStore.SetUint64(key, value))
	return nil
}
