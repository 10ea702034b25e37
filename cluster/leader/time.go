package leader

import (
	"cmp"
	"time"

	"holdfast/cluster/clock"
	"holdfast/cluster/control"
	"holdfast/cluster/peer"
	"holdfast/core"
	"holdfast/fsm"
)

// settleClock makes this node's clock the cluster's. A clock that has followed
// the last leader just runs on.
func (r *Reign) settleClock() error {
	logged, err := r.loggedTime()
	if err != nil {
		return err
	}
	if r.Clock.Now() != 0 {
		r.Clock.AdvanceTo(logged.ElapsedUs)
		return nil
	}
	for {
		roster := r.roster()
		answers := r.Peers.Poll(r.ctx, roster.All(), r.ElectionTimeout)
		var runningUs int64
		var aheadUs []int64
		for id, health := range answers {
			runningUs = max(runningUs, health.ElapsedUs)
			if roster.IsVoter(id) {
				aheadUs = append(aheadUs, health.WallUs-(logged.ElapsedUs+logged.WallOffsetUs))
			}
		}
		switch {
		case runningUs != 0:
			r.Clock.AdvanceTo(max(runningUs, logged.ElapsedUs))
			return nil
		case len(aheadUs) >= roster.Majority():
			// All nodes have been down. Wall time may have been behind by its
			// doubt and its tolerance, and no lease may lose that. A new cluster takes
			// the same path: its elapsed time starts at Unix time.
			downtimeUs := clock.Agreed(aheadUs, roster.Majority()) - logged.doubtUs - clock.Tolerance.Microseconds()
			r.Clock.AdvanceTo(logged.ElapsedUs + max(downtimeUs, 1))
			return cmp.Or(r.correctWallTime(0), r.evict(func(peer.Member) bool { return true }))
		}
		if err := r.sleep(r.ElectionTimeout / 10); err != nil {
			return err
		}
	}
}

type loggedTime struct {
	core.Moment
	doubtUs int64
}

func (r *Reign) loggedTime() (now loggedTime, err error) {
	err = r.Replica.View(func(m *fsm.Machine) error {
		now = loggedTime{m.Now(), m.WallDoubtUs()}
		return nil
	})
	return now, err
}

// correctWallTime logs a new offset if a majority of the voters' clocks find
// wall time off by more than tolerance, or if the doubt about it has changed that much.
func (r *Reign) correctWallTime(tolerance time.Duration) error {
	logged, err := r.loggedTime()
	if err != nil {
		return err
	}
	roster := r.roster()
	var aheadUs []int64
	for _, voter := range roster.Voters {
		health := r.Peers.Health(voter.ID)
		if voter.ID == r.self.ID {
			health = control.Health{Report: control.Report{WallUs: r.WallTime().UnixMicro()}, HeardAt: time.Now()}
		}
		if health.WallUs == 0 || time.Since(health.HeardAt) > r.Silence {
			continue
		}
		// What a slow answer could account for is no evidence.
		ahead, slack := health.WallNowUs()-(r.Clock.Now()+logged.WallOffsetUs), health.RoundTrip.Microseconds()/2
		aheadUs = append(aheadUs, ahead-max(min(ahead, slack), -slack))
	}
	if len(aheadUs) < roster.Majority() {
		return nil
	}
	offUs := clock.Agreed(aheadUs, roster.Majority())
	for i := range aheadUs {
		aheadUs[i] -= offUs
	}
	doubtUs := clock.Doubt(aheadUs, len(roster.Voters))
	if max(offUs, -offUs, doubtUs-logged.doubtUs, logged.doubtUs-doubtUs) < tolerance.Microseconds() {
		return nil
	}
	return r.commit(fsm.Entry{Op: fsm.OpWallOffset, WallOffsetUs: logged.WallOffsetUs + offUs, WallDoubtUs: doubtUs})
}

// logDeadlines logs a tick whenever a key, a lease or a wait runs out.
func (r *Reign) logDeadlines() {
	const longestSleep = time.Hour
	for {
		dueUs, earlier := r.Replica.NextDeadline()
		waitUs := min(dueUs-r.Clock.Now(), longestSleep.Microseconds())
		if waitUs <= 0 {
			if r.tick() != nil {
				return
			}
			continue
		}
		select {
		case <-time.After(time.Duration(waitUs) * time.Microsecond):
		case <-earlier:
		case <-r.ctx.Done():
			return
		}
	}
}
