//go:build !faults

package main

import "holdfast/cluster"

func host() cluster.Host { return cluster.RealHost() }
