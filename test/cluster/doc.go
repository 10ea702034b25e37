// Package cluster tests those of Holdfast's promises that need real processes:
// signals, files, memory and exit statuses. What depends on timing is in test/sim.
package cluster
