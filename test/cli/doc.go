// Package cli tests the holdfast command as an operator meets it: its flags,
// its messages and its exit statuses.
package cli
