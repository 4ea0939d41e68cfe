package judge

import (
	"net/http"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says what a reload or a rollout has cost a client.

// deploy is what that depends on in one trial.
type deploy struct {
	kind           probes.Deploy
	outline        *topology.Outline
	allowsGap      bool
	changesVersion bool
	// waiting is how many requests the replicas behind a proxy had not read at their signals.
	waiting int
}

func (m Model) deployOf(t *probes.Trial) *deploy {
	d := &deploy{kind: t.Deploy, outline: m.Outline, allowsGap: m.AllowsGap(t), changesVersion: m.ChangesVersion}
	for _, life := range t.Lives(firstLife) {
		d.waiting += life.Serving.Waiting
	}
	return d
}

// AllowsGap reports whether a time with no service is part of a trial's deploy: the scenario says so,
// or a program that listens was stopped before its successor started, as Compose does.
func (m Model) AllowsGap(t *probes.Trial) bool {
	for name, life := range t.Lives(firstLife) {
		w := topology.WorkloadOf(m.Outline.Workloads, m.Outline.Declared(name))
		if w != nil && w.Strategy == topology.StopFirst && life.Serving.Closed != 0 {
			return true
		}
	}
	return m.Downtime != nil
}

// idempotent are the methods that a client sends again, if a kept connection closes under them.
var idempotent = []string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete}

// Failed reports whether an operation in a deploy failed in a way that its sender would notice.
func (c Control) Failed(fate probes.Fate) bool {
	switch {
	case fate.Timing == probes.Earlier, fate.Answer == probes.Unsure:
		return false
	case fate.Answer == probes.Served:
		return c.IsHollow(fate)
	case fate.Answer == probes.Refused && (fate.Cause == probes.ByGoAway || fate.Cause == probes.ByRSTStream):
		return false // the protocol has it sent again
	case fate.Answer == probes.Raced && fate.Reused && c.Protocol != probes.ProtocolGRPC && slices.Contains(idempotent, c.calls.Method):
		return false
	case c.Streams && fate.Code != "" && (fate.Answer == probes.Errored || fate.Timing == probes.InFlight): // trailers are a goodbye
		return false
	}
	return !c.IsUsual(fate)
}

// WasTakenOn reports whether such a failure is more than a part of a gap in the service.
func (c Control) WasTakenOn(fate probes.Fate) bool {
	isOfOld := c.deploy.kind == probes.Reload || fate.Replica != "" && !c.deploy.outline.Member(fate.Replica).IsNew()
	switch fate.Answer {
	case probes.Cut, probes.Served:
		return true
	case probes.Raced:
		return false
	default:
		return fate.Stage == probes.Read || fate.Answer == probes.Errored && isOfOld || fate.Afterwards
	}
}

// Losses returns the operations that [Control.Lost]. Of those that a proxy had in hand, it leaves out as
// many as had not been read behind it.
func (c Control) Losses() (losses []probes.Tally) {
	var excused int
	if d := c.deploy; d != nil && d.allowsGap {
		excused = d.waiting
	}
	for _, t := range c.Tallies {
		if !c.Lost(t.Fate) {
			continue
		}
		if t.Replica == "" && !t.Afterwards {
			t.Count, excused = max(0, t.Count-excused), max(0, excused-t.Count)
		}
		if t.Count > 0 {
			losses = append(losses, t)
		}
	}
	return losses
}

// InDowntime counts the operations that failed, and are no loss as a gap is allowed.
func (c Control) InDowntime() (n int) {
	if c.deploy == nil {
		return 0
	}
	for _, t := range c.Tallies {
		if c.Failed(t.Fate) {
			n += t.Count
		}
	}
	for _, t := range c.Losses() {
		n -= t.Count
	}
	return n
}

// StoodLag returns for how long an old replica went on serving once its stop had begun: until its first
// failure or, with none, until its listener closed. One that closed with no harm while traffic came is
// not what served that.
func (h *History) StoodLag(life Life) (stood time.Duration, known bool) {
	serving := life.Serving
	if serving.Closed == 0 {
		return 0, false
	}
	until, hasFailed := serving.Closed, false
	for _, client := range h.Clients {
		for _, t := range h.ControlOf(client).Losses() {
			isItsOwn := life.Stop.Replica.IsWith(h.Model.Outline.Member(t.Replica).Replica)
			if hasFailed = hasFailed || isItsOwn || t.Replica == ""; isItsOwn && t.Stage != probes.Read {
				until = min(until, t.First)
			}
		}
	}
	return max(0, until-serving.Withdrawn), hasFailed || serving.Closed >= serving.Traffic.To
}

// DescribeInDeploy is [Describe] with no word of a signal, or of a race with it.
func DescribeInDeploy(fate probes.Fate) string {
	if fate.Stage = ""; fate.Answer == probes.Raced {
		fate.Answer = probes.Reset
	}
	return Describe(fate)
}
