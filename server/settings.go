package server

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync/atomic"

	"holdfast/core"
	"holdfast/core/command"
	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

const evictionPolicy = "noeviction"

// A setting is of one of three kinds. A replicated one is the cluster's. One with
// a figure is this node's until it stops. Any other is fixed, at the value under
// which Redis would behave as Holdfast does.
type setting struct {
	name string

	read  func() wire.Command
	write func(value []byte) wire.Command
	check func(value []byte) error

	figure      func(*Server) *atomic.Int64
	least, most int64

	fixed string
}

var settings = []setting{
	{name: "appendfsync", fixed: "always"},
	{name: "appendonly", fixed: "yes"},
	{name: "databases", fixed: strconv.Itoa(wire.Databases)},
	{name: "maxclients", figure: func(s *Server) *atomic.Int64 { return &s.maxClients }, least: 1, most: math.MaxUint32},
	{name: "maxmemory", read: core.GetMaxMemory, write: core.SetMaxMemory, check: core.CheckMaxMemory},
	{name: "maxmemory-policy", fixed: evictionPolicy},
	{name: "notify-keyspace-events", read: core.GetNotifications, write: core.SetNotifications},
	{name: "save", fixed: ""},
	{name: "slowlog-log-slower-than", figure: func(s *Server) *atomic.Int64 { return &s.slowLog.thresholdUs }, least: -1, most: math.MaxInt64},
	{name: "slowlog-max-len", figure: func(s *Server) *atomic.Int64 { return &s.slowLog.maxEntries }, most: math.MaxInt64},
	{name: "timeout", fixed: "0"},
}

func findSetting(name []byte) *setting {
	if i := slices.IndexFunc(settings, func(s setting) bool { return is(name, s.name) }); i >= 0 {
		return &settings[i]
	}
	return nil
}

func (s *setting) value(of *Server) (string, error) {
	switch {
	case s.read != nil:
		return of.askText(s.read(), false)
	case s.figure != nil:
		return strconv.FormatInt(s.figure(of).Load(), 10), nil
	}
	return s.fixed, nil
}

// configGet leaves out what it cannot read for want of a leader, unless that was asked for by name.
func (c *conn) configGet(args [][]byte) error {
	header, found := c.local.Open(reply.Map), 0
	for _, s := range settings {
		if !slices.ContainsFunc(args[2:], func(pattern []byte) bool { return matchesName(pattern, s.name) }) {
			continue
		}
		value, err := s.value(c.server)
		if err == nil {
			c.field(s.name, value)
			found++
		} else if slices.ContainsFunc(args[2:], func(name []byte) bool { return is(name, s.name) }) {
			return err
		}
	}
	c.local.SetLen(header, found)
	return nil
}

// configSet changes all of the settings or none. Only the replicated one that
// has no check can be refused after the checks, so it goes first.
func (c *conn) configSet(args [][]byte) error {
	values, err := namedSettings(args[2:])
	if err != nil {
		return err
	}
	figures := map[*atomic.Int64]int64{}
	for _, v := range values {
		if v.check != nil {
			if err := v.check(v.text); err != nil {
				return err
			}
		}
		if v.figure == nil {
			continue
		}
		n, ok := number.ParseInt(v.text)
		if !ok {
			return command.RefusedSetting(v.name, "argument couldn't be parsed into an integer")
		}
		if n < v.least || n > v.most {
			return command.RefusedSetting(v.name, fmt.Sprintf("argument must be between %d and %d inclusive", v.least, v.most))
		}
		figures[v.figure(c.server)] = n
	}
	slices.SortStableFunc(values, func(a, b newValue) int { return int(bit(a.check != nil) - bit(b.check != nil)) })
	for _, v := range values {
		if v.write == nil {
			continue
		}
		if _, err := c.server.askText(v.write(v.text), true); err != nil {
			return err
		}
	}
	for figure, n := range figures {
		figure.Store(n)
	}
	c.local.OK()
	return nil
}

type newValue struct {
	*setting
	text []byte
}

func namedSettings(args [][]byte) (values []newValue, _ error) {
	if len(args)%2 != 0 {
		return nil, errSyntax
	}
	for pair := range slices.Chunk(args, 2) {
		s := findSetting(pair[0])
		switch {
		case s == nil:
			return nil, fmt.Errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", pair[0])
		case s.write == nil && s.figure == nil:
			return nil, command.RefusedSetting(string(pair[0]), "can't set immutable config")
		case slices.ContainsFunc(values, func(v newValue) bool { return v.setting == s }):
			return nil, command.RefusedSetting(string(pair[0]), "duplicate parameter")
		}
		values = append(values, newValue{s, pair[1]})
	}
	return values, nil
}

func (c *conn) configResetStat([][]byte) error {
	c.server.stats.reset()
	c.server.stats.expiredBefore.Store(c.server.backend.Status().ExpiredKeys)
	c.local.OK()
	return nil
}
