// Package failover measures what the loss of a leader costs a client, beside
// etcd, each with its default settings. It holds benchmarks only: make failover.
//
// Every node runs in a network namespace of its own, so that it can really be
// cut off. That takes Linux, root, iproute2, etcd and redis-benchmark.
package failover
