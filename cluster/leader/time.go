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

// settleClock makes this node's clock the cluster's. It carries on from a clock that is in
// step with the last leader to log the time: its own, or else another member's. An older
// clock could be ahead of that leader's, and would end its leases early.
func (r *Reign) settleClock() error {
	logged, err := r.loggedTime()
	if err != nil {
		return err
	}
	inStep := func(c clock.Reading) bool { return c.ElapsedUs != 0 && c.Term >= r.Replica.ClockTerm() }
	lead := func(elapsedUs int64) {
		r.Clock.Lead(clock.Reading{Term: r.term, ElapsedUs: max(elapsedUs, logged.ElapsedUs+1)})
	}
	if own := r.Clock.Read(); inStep(own) {
		lead(own.ElapsedUs)
		return nil
	}
	for {
		roster := r.roster()
		var inStepUs int64
		var aheadUs []int64
		allWereDown := true
		for id, health := range r.Peers.Poll(r.ctx, roster.All(), r.ElectionTimeout) {
			ageUs := time.Since(health.HeardAt).Microseconds() // the poll may have waited long for others
			if allWereDown = allWereDown && health.Clock.ElapsedUs == 0; inStep(health.Clock) {
				inStepUs = max(inStepUs, health.Clock.ElapsedUs+ageUs)
			}
			if roster.IsVoter(id) {
				aheadUs = append(aheadUs, health.WallUs+ageUs-(logged.ElapsedUs+logged.WallOffsetUs))
			}
		}
		switch {
		case inStepUs != 0:
			lead(inStepUs)
			return nil
		case len(aheadUs) >= roster.Majority():
			// Only wall clocks know how much time has passed. Wall time may have been
			// behind by its doubt and its tolerance, and no lease may lose that. A new
			// cluster takes the same path: its elapsed time starts at Unix time.
			lead(logged.ElapsedUs + clock.Agreed(aheadUs, roster.Majority()) - logged.doubtUs - clock.Tolerance.Microseconds())
			return cmp.Or(r.correctWallTime(0), r.evict(func(peer.Member) bool { return allWereDown }))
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
