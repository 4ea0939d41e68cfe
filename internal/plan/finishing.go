package plan

import (
	"math"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file plans for a target that ends by itself, and the trials that leave a target alone.

// Finishing returns the template of a target that takes so long, from ready to its own exit.
func (t Template) Finishing(runTime time.Duration) Template {
	const slowdown = 2 // its second life may have all the work to do, beside other trials
	t.RunTime = runTime
	t.Base.Aftermath = clonePhases(t.Base.Aftermath)
	for _, action := range slices.Concat(t.Base.Aftermath...) {
		switch {
		case action.Launch != nil:
			action.Launch.ReadyTimeout += slowdown * runTime
		case action.Recover != nil:
			action.Recover.Within += slowdown * runTime
		}
	}
	return t
}

func clonePhases(phases []wire.Phase) []wire.Phase {
	phases = slices.Clone(phases)
	for i, phase := range phases {
		phases[i] = clonePhase(phase)
	}
	return phases
}

// RestartWait returns how long a second life has to recover; with none, that is no bound.
func (t Template) RestartWait() time.Duration {
	for _, action := range slices.Concat(t.Base.Aftermath...) {
		if action.Recover != nil {
			return action.Recover.Within
		}
	}
	return math.MaxInt64
}

// Restarts reports whether the trial has a second life.
func (t Trial) Restarts() bool { return len(t.Plan.Aftermath) > 0 }

// WatchedFor returns the trial with second lives that run for at least so long, once they are ready.
func (t Trial) WatchedFor(watch time.Duration) Trial {
	t.Plan.Aftermath = clonePhases(t.Plan.Aftermath)
	for _, phase := range t.Plan.Aftermath {
		if len(phase) == 1 && phase[0].Recover != nil {
			phase[0].Recover.Watch = watch
		}
	}
	return t
}

// Seeded returns the template of a side on which some ids are kept before the launch, or none is.
func (t Template) Seeded(seeded bool) Template {
	if t.Base.Work != nil {
		t.Base.Work = new(*t.Base.Work)
		t.Base.Work.Unseeded = !seeded
	}
	return t
}

// SpansRun reports whether the stop may come anywhere up to the target's own exit.
func (t Template) SpansRun() bool {
	return t.RunTime > 0 && t.Delay.Min == 0 && t.Delay.Max >= t.RunTime
}

// ReadyWithin returns the template with a target that is waited for no longer than that.
func (t Template) ReadyWithin(limit time.Duration) Template {
	t = t.clone()
	t.leadLaunch().ReadyTimeout = min(t.leadLaunch().ReadyTimeout, limit)
	return t
}

// WithFound returns the template with the files to keep intact that an undisturbed trial has changed.
// Those that a target which finishes has removed are followed too, if it wrote any in their place.
func (t Template) WithFound(changes wire.Changes) Template {
	files := t.files()
	files.Found = changes.Replaced
	written := slices.Concat(changes.Replaced, changes.Scratch, changes.Folders)
	if t.Finishes && len(changes.Removed) > 0 && len(written) > 0 {
		files.Found = slices.Concat(changes.Replaced, changes.Scratch, changes.Removed)
		files.Folders = changes.Folders
	}
	if t.Finishes && t.Disk == probes.FullDisk { // one that ends well must have made them
		files.Found = slices.Concat(files.Found, changes.Made)
	}
	if len(files.Found) > 0 {
		t.Base.Files = &files
	}
	return t
}

func (t Template) files() wire.Files {
	if t.Base.Files == nil {
		return wire.Files{}
	}
	return *t.Base.Files
}

// Watching is what an undisturbed trial records of the files.
type Watching struct {
	Contents bool // of those that must stay intact
	Changes  bool // and the calls that change them, for which it is traced
	Search   bool // which files of the whole trial it replaces
}

// Alone returns a trial in which the target is left to end by itself.
func (t Template) Alone(wait wire.Finish, watching Watching) Trial {
	t, _ = t.inPhase(probes.Running)
	wait.Settle = t.Settle()
	t.Base.MovableFolders = true
	t.Base.Loaded = []wire.Phase{{{Program: t.lead(), Finish: &wait}}}
	return Trial{Params: probes.Params{Purpose: probes.Undisturbed}, Plan: t.undisturbed(watching).Base}
}

// AloneTwice returns a trial in which the target is left to end by itself, and then has its second life.
func (t Template) AloneTwice(wait wire.Finish) Trial {
	trial := t.Alone(wait, Watching{})
	trial.Plan.Aftermath = t.Base.Aftermath
	return trial
}

// StoppedPlainly returns an undisturbed trial of programs that do not end by themselves.
func (t Template) StoppedPlainly(delay time.Duration, watching Watching) Trial {
	t = t.clone()
	t.Stop = t.PlainStop
	t.stopAfter(wire.Wait{Delay: delay})
	return Trial{Params: probes.Params{Purpose: probes.Undisturbed, Delay: delay}, Plan: t.undisturbed(watching).Base}
}

// undisturbed is called on a clone.
func (t Template) undisturbed(watching Watching) Template {
	files := t.files()
	files.All = true
	files.Search = watching.Search
	t.skipAftermath()
	if watching.Contents || watching.Search {
		t.Base.Files = &files
	}
	t.Base.Chaos.PauseMax = 0
	t.leadLaunch().Trace = wire.Trace{Changes: watching.Changes}
	return t
}

// skipAftermath is for a trial that no rule judges.
func (t *Template) skipAftermath() {
	t.Base.Check = ""
	if t.Deploy != nil {
		t.Deploy = new(*t.Deploy)
		t.Deploy.Closing = wire.Closing{}
	}
	t.Base.Aftermath = nil
	t.Base.Work = nil
	t.Base.Files, t.Base.Documents = nil, nil
}

// Sooner returns a timed params whose stop comes within the time that its last trial really took.
// The attempt, counted from 1, moves it on by a step that never repeats.
func Sooner(params probes.Params, took time.Duration, attempt int) probes.Params {
	const goldenStep = 0x9E3779B9
	share := float64(params.Seed+uint32(attempt)*goldenStep) / (1 << 32)
	params.Delay, params.FullAt = time.Duration(share*float64(took)), 0
	return params
}
