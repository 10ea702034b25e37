package control

import (
	"errors"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster/peer"
)

// grace is how long a member may be away unremarked: nodes that are started
// together never come up at the same instant.
const grace = time.Second

// A troubleLog reports a member that cannot be reached once for each cause,
// and once more when it is back.
type troubleLog struct {
	since  time.Time
	logged error
}

var errNoAnswer = errors.New("no answer")

// Cause reduces a failure to reach a node to what an operator would act on, so
// that it can be compared with the last.
func Cause(err error) error {
	if refusal, ok := errors.AsType[peer.RefusalError](err); ok && refusal != peer.ErrNotReady {
		return refusal
	}
	if errors.Is(err, peer.ErrWrongSecret) {
		return peer.ErrWrongSecret
	}
	return errNoAnswer
}

func (l *troubleLog) note(logger hclog.Logger, m peer.Member, err error) {
	switch {
	case err == nil:
		if l.logged != nil {
			logger.Info("member is reachable again", "member", m.ID.Name())
		}
		*l = troubleLog{}
	case l.since.IsZero():
		l.since = time.Now()
	case time.Since(l.since) > grace && !errors.Is(Cause(err), l.logged):
		l.logged = Cause(err)
		logger.Warn("member is unreachable", "member", m.ID.Name(), "addr", m.PeerAddr, "cause", err)
	}
}
