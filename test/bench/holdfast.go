package main

import "holdfast/test/harness"

func nodeTarget(run *session, node *harness.Node) target {
	return target{run: run, product: isHoldfast, addr: node.Addr, process: node.Process}
}

func startLeader(run *session) target { return nodeTarget(run, harness.Start(run, 3).Leader()) }

func startFollower(run *session) target { return nodeTarget(run, harness.Start(run, 3).Followers()[0]) }

func startLeaderOfFive(run *session) target { return nodeTarget(run, harness.Start(run, 5).Leader()) }

func startLeaderWithTLS(run *session) target {
	authority := harness.NewAuthority(run)
	certificate := authority.Issue()
	leader := startAltered(run, func(node *harness.Node) {
		node.Flags = append(node.Flags, "--tls-cert-file", certificate.CertFile, "--tls-key-file", certificate.KeyFile)
		node.TLS = authority.ClientConfig()
	})
	leader.trust = authority
	return leader
}

// startDistantLeader moves each node's peer port, and puts a slow relay where the others look for it.
func startDistantLeader(run *session) target {
	port := harness.Ports(run)
	return startAltered(run, func(node *harness.Node) {
		hidden := harness.Loopback(port)
		port++
		node.Flags = append(node.Flags, "--peer-listen", hidden)
		startRelay(run, node.PeerAddr, hidden)
	})
}

// startAltered forms three nodes, starts them again with other settings, and returns their leader.
func startAltered(run *session, alter func(*harness.Node)) target {
	cluster := harness.Start(run, 3)
	for _, node := range cluster.Nodes {
		node.Kill()
		alter(node)
	}
	harness.StartAll(cluster.Nodes...)
	return nodeTarget(run, cluster.Leader())
}
