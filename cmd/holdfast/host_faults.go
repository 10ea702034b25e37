//go:build faults

package main

import (
	"holdfast/cluster"
	"holdfast/test/faults/agent" //nolint:depguard // no released build has this file
)

func host() cluster.Host { return agent.Host() }
