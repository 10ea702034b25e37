// Package cluster tests Holdfast's promises on real processes: through crashes,
// changes of leader and changes of membership.
package cluster
