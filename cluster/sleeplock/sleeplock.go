// Package sleeplock has the lock for what may wait on time, the network or a disk.
//
// Under testing/synctest, time stands still while a goroutine waits for a
// sync.Mutex. So one whose holder sleeps would hang the simulation.
package sleeplock

import "sync"

// A Mutex is a readers-writer lock that is granted in order of arrival. The zero
// value is unlocked.
type Mutex struct {
	mu      sync.Mutex
	changed sync.Cond
	issued  uint64 // tickets
	served  uint64 // the ticket whose turn it is; a writer keeps the turn until it unlocks
	readers int
}

// Lock waits for all earlier holders.
func (m *Mutex) Lock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.awaitTurn()
	for m.readers > 0 {
		m.changed.Wait()
	}
}

// TryLock takes the lock if that needs no wait.
func (m *Mutex) TryLock() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.issued != m.served || m.readers > 0 {
		return false
	}
	m.issued++
	return true
}

// Unlock undoes Lock.
func (m *Mutex) Unlock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.passTurn()
}

// RLock waits for earlier writers only.
func (m *Mutex) RLock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.awaitTurn()
	m.readers++
	m.passTurn()
}

// RUnlock undoes RLock.
func (m *Mutex) RUnlock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.readers--
	m.changed.Broadcast()
}

func (m *Mutex) awaitTurn() {
	if m.changed.L == nil {
		m.changed.L = &m.mu
	}
	ticket := m.issued
	for m.issued++; m.served != ticket; {
		m.changed.Wait()
	}
}

func (m *Mutex) passTurn() {
	m.served++
	m.changed.Broadcast()
}
