package raftfix

import (
	"encoding/binary"
	"errors"

	"github.com/hashicorp/raft"
)

const (
	voteTermKey      = "LastVoteTerm"
	voteCandidateKey = "LastVoteCand"
	voteKey          = "LastVote" // the term in eight bytes, then the candidate
)

// atomicVote stores a vote as one value.
//
// Raft writes the vote's term and then its candidate. A crash in between pairs
// the new term with the previous candidate, who is then granted a "repeated" vote
// however short its log.
//
// The current term stays a write of its own. Raft acts on a term, and shows it
// to others, as soon as that write returns, and often no vote follows.
type atomicVote struct {
	raft.StableStore
	pendingTerm uint64 // only Raft's main goroutine votes
}

func (s *atomicVote) SetUint64(key []byte, value uint64) error {
	if string(key) != voteTermKey {
		return s.StableStore.SetUint64(key, value)
	}
	s.pendingTerm = value
	return nil
}

func (s *atomicVote) Set(key, value []byte) error {
	if string(key) != voteCandidateKey {
		return s.StableStore.Set(key, value)
	}
	return s.StableStore.Set([]byte(voteKey), append(binary.BigEndian.AppendUint64(nil, s.pendingTerm), value...))
}

func (s *atomicVote) GetUint64(key []byte) (uint64, error) {
	if string(key) != voteTermKey {
		return s.StableStore.GetUint64(key)
	}
	term, _, err := s.vote()
	return term, err
}

func (s *atomicVote) Get(key []byte) ([]byte, error) {
	if string(key) != voteCandidateKey {
		return s.StableStore.Get(key)
	}
	_, candidate, err := s.vote()
	return candidate, err
}

func (s *atomicVote) vote() (term uint64, candidate []byte, err error) {
	value, err := s.StableStore.Get([]byte(voteKey))
	if err != nil {
		return 0, nil, err
	}
	if len(value) < 8 {
		return 0, nil, errors.New("the stored vote is damaged")
	}
	return binary.BigEndian.Uint64(value), value[8:], nil
}

// isNotFound recognizes a missing stable value as Raft does, by the error's text.
func isNotFound(err error) bool { return err.Error() == "not found" }
