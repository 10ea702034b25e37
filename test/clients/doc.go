// Package clients runs real Redis clients, with their default options, against
// three nodes. It is a module of its own, which keeps the clients out of the
// product's go.mod. Run it with "make test-clients".
package clients
