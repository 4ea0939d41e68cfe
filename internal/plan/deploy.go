package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// wholeDeploy is for how long the clients try new connections in a deploy: until they end.
const wholeDeploy = 24 * time.Hour

// Deploy is what a template has of a reload, a rollout or a Job, besides its actions.
type Deploy struct {
	Kind probes.Deploy
	// RunsOn is set if the programs outlast the clients. They then have the actions of Closing.
	RunsOn  bool
	Closing wire.Closing
	// Stop is the stopper's own actions, for the trials that only find something out.
	Stop wire.Phase
	// Latest is the latest that a reload is interrupted, or 0 if it is not.
	Latest time.Duration
}

// Signal returns the one that a sweep sends at its points, if it sends one.
func (t Template) Signal() probes.Signal {
	if t.Deploy != nil && t.Deploy.Kind == probes.Reload {
		return t.Stop[find(t.Stop, t.lead(), isAsk)].Reload.Signal
	}
	return t.Outline.Lead().Signal
}

func (t Template) withoutDeploy() Template {
	if t.Deploy != nil {
		t.Stop, t.Then, t.Deploy = t.Deploy.Stop, nil, nil
	}
	return t
}

// deploy fits the deploy to one trial. It is called on a clone. A profile lists the steps of a whole reload.
func (t *Template) deploy(params probes.Params) {
	t.Base.Deploy = t.Deploy.Kind
	runsOn := t.Deploy.RunsOn
	if t.Deploy.Kind == probes.Reload && len(t.Then) > 0 {
		follow := t.Stop[len(t.Stop)-1].Follow
		switch {
		case params.Phase != "":
			t.Then, runsOn = nil, true
		case params.Aim != nil && params.Aim.Again: // it comes at the point
			follow.For = new(t.Deploy.Latest + follow.Watch + params.Aim.Wait)
		default:
			follow.For = cmp.Or(params.Again, &t.Deploy.Latest)
		}
	}
	if runsOn {
		t.Base.Closing, t.Base.Drain.Deploy, t.Base.Drain.Span = t.Deploy.Closing, t.Deploy.Kind, wholeDeploy
	}
}

// Reloads is what the trials so far have shown of a program, which spares later ones some waits.
type Reloads struct {
	processes int  // the fewest that it has had at a reload, or 0
	inPlace   bool // nothing comes late in one
}

// After returns them with what one more trial has shown.
func (r Reloads) After(planned Trial, record *probes.Trial) Reloads {
	for _, life := range record.Lives(0) {
		if life.Reloading != nil {
			old := slices.DeleteFunc(slices.Clone(life.Reloading.Processes), func(g probes.Generation) bool { return g.Began != 0 })
			r.processes = min(len(old), cmp.Or(r.processes, len(old)))
		}
	}
	r.inPlace = r.inPlace || planned.waitedInVain(record)
	return r
}

// Knowing returns the trial without those waits.
func (t Trial) Knowing(r Reloads) Trial {
	if r == (Reloads{}) {
		return t
	}
	t.Plan.Start, t.Plan.Loaded = clonePhase(t.Plan.Start), clonePhases(t.Plan.Loaded)
	for _, action := range slices.Concat(t.Plan.Start, slices.Concat(t.Plan.Loaded...)) {
		switch {
		case action.Settle != nil:
			action.Settle.Processes = r.processes
		case action.Follow != nil && r.inPlace:
			action.Follow.Begins = 0
		}
	}
	return t
}

// waitedInVain reports whether a trial has followed a reload for all the time in which that may begin, and
// has seen nothing that it would not have seen without.
func (t Trial) waitedInVain(record *probes.Trial) bool {
	actions := slices.Concat(t.Plan.Loaded...)
	i := slices.IndexFunc(actions, func(a wire.Action) bool { return a.Follow != nil && a.Follow.For == nil })
	if i < 0 || record.Ending != probes.Complete {
		return false
	}
	life := record.Life(actions[i].Program, 0)
	reload, _ := record.First(probes.Reload.Event())
	for _, client := range record.Clients {
		for _, tally := range client.Tallies {
			if tally.Answer != probes.Served && tally.Answer != probes.Unsure && tally.First > reload.At+actions[i].Follow.Watch {
				return false
			}
		}
	}
	return life.Reloading != nil && !life.Reloading.Shows() && life.Reason != probes.QuitInDeploy
}
