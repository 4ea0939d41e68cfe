package compile

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/scenarios"
)

// quietAfterRestart is how long a second life that has nothing to show must go on without new
// evidence before it is stopped.
const quietAfterRestart = 100 * time.Millisecond

// watchForFailure is how long a second life that is watched for long has in which to fail.
const watchForFailure = 5 * time.Second

// longWatch returns how long some second lives are watched, or 0 if the scenario says when each
// has recovered. A job can come back for as long as a missing one is waited for.
func (s source) longWatch() time.Duration {
	if s.Restart == nil || s.Restart.Until != nil || s.Restart.Watch != nil || s.Finishes() {
		return 0
	}
	within := time.Duration(*s.Restart.Within)
	if s.mostDoubled() != nil || s.Expect.Duplicates != nil {
		return within
	}
	return min(within, watchForFailure)
}

// mostDoubled returns nil if no double could break a rule.
func (s source) mostDoubled() *int {
	if s.KeptOnlyOnce() {
		return nil
	}
	return s.Expect.Doubled
}

// watches adds, to the evidence that the judge knows, that which only the probe needs.
func (s source) watches() (all []wire.Watch) {
	all = s.readyWatches()
	for _, e := range s.Declared() {
		renewed := s.Restart != nil && e.Name == probes.Ready
		all = append(all, wire.Watch{Name: e.Name, Program: e.Of, Evidence: e.Spec(), Renewed: renewed})
	}
	if s.Restart != nil && s.Restart.Until != nil {
		all = append(all, wire.Watch{Name: probes.Until, Program: s.Restart.Until.Of, Evidence: s.Restart.Until.Spec(), Renewed: true})
	}
	add := func(name probes.Name, source *scenarios.IDs) {
		if e := source.Evidence(); e != nil && !e.Spec().InOutput() {
			all = append(all, wire.Watch{Name: name, Evidence: e.Spec()})
		}
	}
	add(probes.Accepted, s.Work.Accepted)
	add(probes.Kept, s.Work.Kept)
	return all
}

func (s source) work() *wire.Work {
	if s.Work == (scenarios.Work{}) && s.Expect.Lost == nil && s.Expect.Doubled == nil {
		return nil
	}
	work := &wire.Work{
		Accepted: plannedIDs(s.Work.Accepted, probes.Accepted),
		Kept:     plannedIDs(s.Work.Kept, probes.Kept),
		// With no restart, a job that waits is lost unless it counts as kept.
		KeptMayWait: s.Restart == nil && !s.KeptOnlyOnce(),
	}
	if s.Work.Accepted == nil && s.Load.CarriesIDs() {
		work.Accepted = wire.IDs{Key: "load", Served: true}
	}
	if s.Work.Kept == nil && s.KnowsKept() {
		work.Kept = wire.IDs{Key: "workers.done", Events: probes.Done, Merges: s.Workers.Done.Spec().Traits().Merges}
		if spec := s.Workers.Done.Spec(); s.DiskFault() == probes.PowerCut && (spec.Kind == evidence.File || spec.InLog()) {
			work.Kept.Files = &spec
		}
	}
	if work.Kept.Files != nil { // what was written and then removed is not kept
		work.Kept.Events = ""
	}
	return work
}

// plannedIDs takes the name of the events that its evidence would have.
func plannedIDs(s *scenarios.IDs, name probes.Name) wire.IDs {
	if s == nil {
		return wire.IDs{}
	}
	source := wire.IDs{Key: string(name), Command: s.Command}
	if s.Command != "" {
		source.In = s.In
	}
	if e := s.Evidence(); e != nil {
		spec := e.Spec()
		source.Events = name
		source.Merges = spec.Traits().Merges
		if spec.Kind == evidence.File || spec.InLog() {
			source.Files = &spec
		}
	}
	return source
}

func (s source) files() *wire.Files {
	var files wire.Files
	for _, intact := range s.Expect.Intact {
		if !intact.Replaced {
			files.Patterns = append(files.Patterns, wire.FilePattern{Glob: intact.File, Format: intact.As})
		}
	}
	if len(files.Patterns) == 0 {
		return nil
	}
	return &files
}

func (s source) until() *evidence.Spec {
	if s.Restart == nil || s.Restart.Until == nil {
		return nil
	}
	return new(s.Restart.Until.Spec())
}

// ownEndings returns the exit codes besides 0 with which a target that finishes has done its job.
// Where 0 is allowed, the others are taken to be those of an interrupted run.
func (s source) ownEndings() (codes []probes.Status) {
	if !s.Finishes() || slices.Contains(s.Expect.Exit, scenarios.Ending{}) {
		return nil
	}
	for _, ending := range s.Expect.Exit {
		if ending.Signal == "" {
			codes = append(codes, probes.Status(ending))
		}
	}
	return codes
}

// readyWatches are those of the programs that say how they show it.
func (s source) readyWatches() (all []wire.Watch) {
	for _, p := range s.Programs {
		if p.Ready != nil {
			all = append(all, wire.Watch{Name: probes.Ready, Program: p.Name, Evidence: p.Ready.Spec(), Renewed: s.Restart != nil})
		}
	}
	return all
}
