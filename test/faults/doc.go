// Package faults is the suite that puts real nodes through faults while clients
// work on them, and checks what the clients saw. docs/testing.md has the method.
//
//	workload  what clients do, and what their histories must satisfy
//	history   clients that record, and the files that a failure leaves
//	report    the verdict on a round, its evidence, and the totals
//	fault     what goes wrong
//	stage     a cluster to which it can, and its recovery
//	proxy     the network between the nodes
//	agent     the part that runs inside a node
package faults
