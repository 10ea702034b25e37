package server

import (
	"errors"
	"slices"

	"holdfast/cluster/api"
	"holdfast/core/command"
	"holdfast/core/reply"
)

// errReadBeforeUncertain is the bare code on purpose. go-redis sends a whole
// pipeline again if its first reply starts with "TRYAGAIN " and would so repeat
// the write that follows.
var errReadBeforeUncertain = errors.New("TRYAGAIN")

// mayWrite reports whether a command can change data. XREAD goes through the log only to wait.
func mayWrite(info *command.Info) bool { return info.Flags.Has(command.Write) && info.Name != "xread" }

func anyMayWrite(queued []*tally) bool {
	return slices.ContainsFunc(queued, func(of *tally) bool { return mayWrite(of.info) })
}

// failureOf returns what a command is told when its trip through the cluster has
// failed. Only a write can be uncertain: a read did nothing either way.
func failureOf(writes bool, err error) error {
	if !writes && errors.Is(err, api.ErrUncertain) {
		return api.ErrTryAgain
	}
	return err
}

// failure answers command first and those after it, whose trip has failed.
func (r *run) failure(first int, err error) api.Result {
	writes := func(s step) bool { return mayWrite(s.tally.info) || anyMayWrite(r.queued[s.queuedStart:s.queuedEnd]) }
	steps := r.steps[first:]
	firstWrite := slices.IndexFunc(steps, writes)
	var w reply.Writer
	for i, s := range steps {
		if i < firstWrite && errors.Is(err, api.ErrUncertain) {
			w.Error(errReadBeforeUncertain.Error())
		} else {
			w.Error(failureOf(writes(s), err).Error())
		}
	}
	return api.Result{Ran: len(steps), Replies: w.Buf}
}
