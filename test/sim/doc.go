// Package sim runs whole clusters in one process, under testing/synctest.
//
// A node here is the product's server and cluster packages, from a client's bytes
// to the disk's. Its network, disk, wall clock and random source are the
// simulation's, and time passes only while every goroutine waits. So seconds cost
// milliseconds, and no test depends on the speed of the machine.
//
// A test calls [Run], and does what it likes to the [Cluster] that it is given.
// TestRandom does so by chance. docs/testing.md has the method.
package sim
