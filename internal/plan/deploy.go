package plan

import (
	"cmp"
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
