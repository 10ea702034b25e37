package store

import (
	"strings"

	"holdfast/core/receipt"
	"holdfast/core/topics"
)

// Version returns the number of the latest change to a key.
func (s *Store) Version() uint64 { return s.version }

// SetAuthor names the tracking client whose command runs, or with the zero value none.
func (s *Store) SetAuthor(who topics.Subscriber) { s.author = who }

// RecordReads adds every key that is looked up from now on to reads, unless that is nil.
func (v *View) RecordReads(reads *receipt.Reads) { v.reads = reads }

// InvalidateAll tells those who track keys that any may have changed. A command
// that flushes or swaps databases calls it once.
func (tx *Tx) InvalidateAll() { tx.store.tellTrackers(topics.AllChanged, "") }

// invalidate is called for every key that changes or goes. As in Redis, a key's
// name stands for that name in every database.
func (s *Store) invalidate(name string) { s.tellTrackers(topics.KeyChanged, name) }

// tellTrackers sends one notice to each node that has tracking clients. It has a
// version of its own, so that a deletion too comes after the reads before it.
func (s *Store) tellTrackers(news topics.News, name string) {
	if s.topics.Count(topics.Changes) == 0 {
		return
	}
	s.version++
	notice := topics.Notice{News: news, Kind: topics.Changes, Key: strings.Clone(name), Version: s.version}
	for node := range s.topics.All(topics.Changes) {
		if notice.To = (topics.Subscriber{Origin: node.Name()}); node.Name() == s.author.Origin {
			notice.To = s.author
		}
		s.tell(notice)
	}
}
