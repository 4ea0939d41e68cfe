package scenarios

import (
	"maps"

	"github.com/racewindow/racewindow/probes"
)

func (c *checker) deploy() {
	for key, name := range c.hosts() {
		c.refuse(!c.RunsOn() || !c.HasPrograms(), key, "needs several programs and a rollout or a reload, which leaves "+name+" up")
	}
	c.refuse(c.Reload != nil && c.Rollout != nil, "rollout", "give reload or rollout, not both")
	if c.Reload != nil {
		c.reload(*c.Reload)
	}
	if r := c.Rollout; r != nil {
		c.refuse(!c.HasPrograms(), "rollout", "replaces the programs of a Compose file or a manifest, or those under programs; "+
			"for a lone target that hands over to a successor, use reload")
		isZero := r.Replicas == 0 && c.source != nil && c.source.Has("rollout.replicas")
		c.refuse(r.Replicas < 0 || isZero, "rollout.replicas", "must be at least 1")
		c.refuse(c.Stop.Again != nil, "stop.again", "is for a plain stop; no controller sends a second signal")
	}
	for _, name := range c.deployEvents() {
		_, isTaken := c.Events[name]
		c.refuse(isTaken, "events."+string(name), "that name is taken; choose another")
	}
	if !c.RunsOn() {
		return
	}
	for _, k := range []struct {
		key   string
		isSet bool
	}{
		{"sentinel", c.Sentinel != nil}, {"restart", c.Restart != nil},
		{"expect.late_starts", c.Expect.LateStarts != nil}, {"expect.last_start", c.Expect.LastStart != nil},
		{"expect.stopped_in_use", c.Expect.StoppedInUse != nil},
		{"chaos.freeze", c.Chaos.Freeze != nil}, {"chaos.kill", c.Chaos.Kill != nil},
	} {
		c.refuse(k.isSet, k.key, "is about one stop of all programs, and a reload or a rollout leaves some running; leave one of them out")
	}
	c.refuse(c.Expect.KeepsServing != nil, "expect.keeps_serving", "covers the whole of a reload or a rollout already; to allow a gap, set expect.downtime")
}

func (c *checker) reload(r Reload) {
	c.refuse((r.Signal == "") == (r.Command == ""), "reload", "needs one of signal and command")
	c.refuse(r.Signal != "" && r.Signal.Number() == 0, "reload.signal", "is not a signal")
	c.refuse(r.Signal == probes.Kill || r.Signal == "STOP", "reload.signal", "no program can handle that signal")
	c.refuse(c.Finishes(), "reload", "is for a service, and the target finishes")
	c.refuse(c.Stop.Lag != nil, "stop.lag", "is for a stop or a rollout; the traffic of a reload never ends")
	c.refuse(c.Stop.Again != nil && r.InterruptedBy == "", "stop.again", "says when a reload is interrupted; say by what under reload.interrupted_by")
	c.refuse(c.Stop.AgainSignal != "", "stop.again_signal", "is for a plain stop; use reload.interrupted_by")
	if r.Until != nil {
		const key = "reload.until"
		c.check(key, r.Until.validate())
		c.path(key, r.Until.Spec().Path)
		c.refuse(r.Until.Spec().Traits().Polled, key, "a port or URL answers before the reload too; use line, file, changed or exec")
	}
}

// hosts returns, by their keys, the programs within which a command is to run.
func (s *Scenario) hosts() map[string]string {
	hosts := map[string]string{"expect.check_on.in": s.Expect.CheckOn.In}
	for key, ids := range map[string]*IDs{"work.accepted.in": s.Work.Accepted, "work.kept.in": s.Work.Kept} {
		if ids != nil && ids.Command != "" {
			hosts[key] = ids.In
		}
	}
	maps.DeleteFunc(hosts, func(_, name string) bool { return name == "" })
	return hosts
}

// deployEvents lists those that a rule may name.
func (s *Scenario) deployEvents() []probes.Name {
	switch {
	case s.Reload != nil && s.Reload.Until != nil:
		return []probes.Name{probes.Reload.Event(), probes.Reloaded}
	case s.Reload != nil:
		return []probes.Name{probes.Reload.Event()}
	case s.Rollout != nil:
		return []probes.Name{probes.Rollout.Event()}
	}
	return nil
}
