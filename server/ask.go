package server

import (
	"errors"

	"holdfast/cluster/api"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

// ask executes one command that does not wait, outside any run, and returns its reply.
func (s *Server) ask(cmd wire.Command, write bool) ([]byte, error) {
	result, err := s.backend.Execute(api.Request{Commands: wire.AppendCommand(nil, cmd), Write: write})
	if err != nil {
		return nil, err
	}
	if r := wire.NewReader(result.Replies); isError(result.Replies) {
		return nil, errors.New(string(reply.Next(&r).Text))
	}
	return result.Replies, nil
}

// askText is ask for a command that replies with a string.
func (s *Server) askText(cmd wire.Command, write bool) (string, error) {
	answer, err := s.ask(cmd, write)
	r := wire.NewReader(answer)
	return string(reply.Next(&r).Text), err
}
