// Package conformance holds the tests of what commands answer.
//
// The files in transcripts/ (see package transcript) run against the bare state
// machine, its twin, a follower of a real cluster and, under the build tag
// redis, redis-server 7.0. To write one, give the commands and let Redis fill
// in the replies:
//
//	go test -tags redis ./test/conformance -run TestTranscriptsOnRedis -record
//
// The files in generators/ (see packages grammar and compare) describe random
// commands, which go to the twin and, under the build tag redis, to Holdfast
// and Redis side by side. The tag long adds a run of a million.
//
//	go test -tags redis ./test/conformance -run TestRandomCommandsOnRedis -seed 7 -commands 200000 -v
//
// Every command needs a transcript, and every data command that Redis has too
// needs a generator.
package conformance
