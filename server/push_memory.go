package server

import (
	"sync"
	"unsafe"
)

// A pushMemory bounds the unread pushes of all clients together. Nobody may wait
// for it, so past the limit the client that is furthest behind is disconnected.
type pushMemory struct {
	limitBytes int

	mu        sync.Mutex
	usedBytes int
	behind    map[*pushQueue]int // the bytes that each has not read, shared or not
	last      *parcel            // a message goes to all its subscribers in a row
}

// A parcel is the text of a push, which counts once however many queues hold it.
type parcel struct {
	payload *byte // nil unless it is a message
	bytes   int
	holders int
}

// A queuedPush is a push that has been charged for.
type queuedPush struct {
	push
	parcel *parcel
}

// charge returns the queue that must go, if there are now too many pushes.
func (m *pushMemory) charge(q *pushQueue, p push) (_ queuedPush, furthestBehind *pushQueue) {
	var payload *byte
	if published, ok := p.(message); ok {
		payload = unsafe.StringData(published.Payload)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if payload == nil || m.last == nil || m.last.payload != payload {
		m.last = &parcel{payload: payload, bytes: p.textBytes()}
		m.usedBytes += m.last.bytes
	}
	m.last.holders++
	m.usedBytes += 2 * pushOverheadBytes
	m.behind[q] += m.last.bytes + pushOverheadBytes
	if m.usedBytes > m.limitBytes {
		for other, bytes := range m.behind {
			if bytes > m.behind[furthestBehind] {
				furthestBehind = other
			}
		}
	}
	return queuedPush{p, m.last}, furthestBehind
}

func (m *pushMemory) refund(q *pushQueue, pushes []queuedPush) {
	if len(pushes) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range pushes {
		m.usedBytes -= 2 * pushOverheadBytes
		m.behind[q] -= p.parcel.bytes + pushOverheadBytes
		if p.parcel.holders--; p.parcel.holders > 0 {
			continue
		}
		if m.usedBytes -= p.parcel.bytes; m.last == p.parcel {
			m.last = nil
		}
	}
	if m.behind[q] == 0 {
		delete(m.behind, q)
	}
	clear(pushes)
}
