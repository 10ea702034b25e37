// Package monitoring tests what an operator sees of running nodes: probes,
// metrics, logs and, with the build tag "clients", the status page in Chromium.
package monitoring
