package scenarios

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// The methods of this file need a scenario with its defaults.

// quietAfterRestart is how long a second life that has nothing to show must go on without new
// evidence before it is stopped.
const quietAfterRestart = 100 * time.Millisecond

// patienceForIDs is how long it then has for each id that is still missing.
const patienceForIDs = time.Second

func (s *Scenario) restart() *wire.Restart {
	if s.Restart == nil {
		return nil
	}
	restart := &wire.Restart{
		Within:   time.Duration(*s.Restart.Within),
		Finishes: s.finishes(),
		Quiet:    quietAfterRestart,
		Stop:     s.Stop.plain().steps(false),
	}
	if s.Expect.Lost != nil && s.Restart.Until == nil {
		restart.Patience = patienceForIDs
	}
	return restart
}

// plain returns the stop as it is when nothing goes wrong: with no KILL before the grace is over.
func (s Stop) plain() Stop {
	if s.Signal != killSignal {
		return s
	}
	s.Signal = ""
	s.To = ""
	return s.withDefaults(Defaults{})
}

// watches adds, to the evidence that the judge knows, that which only the probe needs.
func (s *Scenario) watches() (all []wire.Watch) {
	all = s.readyWatches()
	for _, e := range s.declared() {
		renewed := s.Restart != nil && e.name == probes.Ready
		all = append(all, wire.Watch{Name: e.name, Program: e.Of, Evidence: e.spec(), Renewed: renewed})
	}
	if s.Restart != nil && s.Restart.Until != nil {
		all = append(all, wire.Watch{Name: probes.Until, Evidence: s.Restart.Until.spec(), Renewed: true})
	}
	add := func(name probes.Name, source *IDs) {
		if e := source.evidence(); e != nil && !e.spec().InOutput() {
			all = append(all, wire.Watch{Name: name, Evidence: e.spec()})
		}
	}
	add(probes.Accepted, s.Work.Accepted)
	add(probes.Kept, s.Work.Kept)
	return all
}

func (s *Scenario) work() *wire.Work {
	if s.Work == (Work{}) && s.Expect.Lost == nil && s.Expect.Doubled == nil {
		return nil
	}
	work := &wire.Work{
		Accepted: s.Work.Accepted.planned(probes.Accepted),
		Kept:     s.Work.Kept.planned(probes.Kept),
	}
	if s.Work.Accepted == nil && s.loadCarriesIDs() {
		work.Accepted = wire.IDs{Key: "load", Served: true}
	}
	if s.Work.Kept == nil && s.knowsKept() {
		work.Kept = wire.IDs{Key: "workers.done", Events: probes.Done, Merges: s.Workers.Done.spec().Traits().Merges}
	}
	if work.Kept.Files != nil { // what was written and then removed is not kept
		work.Kept.Events = ""
	}
	return work
}

// planned takes the name of the events that its evidence would have.
func (s *IDs) planned(name probes.Name) wire.IDs {
	if s == nil {
		return wire.IDs{}
	}
	source := wire.IDs{Key: string(name), Command: s.Command}
	if e := s.evidence(); e != nil {
		spec := e.spec()
		source.Events = name
		source.Merges = spec.Traits().Merges
		if spec.Kind == evidence.File || spec.InLog() {
			source.Files = &spec
		}
	}
	return source
}

func (s *Scenario) files() *wire.Files {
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

func (e Expect) checksReplaced() bool {
	return slices.ContainsFunc(e.Intact, func(i Intact) bool { return i.Replaced })
}

func (s *Scenario) until() *evidence.Spec {
	if s.Restart == nil || s.Restart.Until == nil {
		return nil
	}
	return new(s.Restart.Until.spec())
}

// ownEndings returns the exit codes besides 0 with which a target that finishes has done its job.
// Where 0 is allowed, the others are taken to be those of an interrupted run.
func (s *Scenario) ownEndings() (codes []probes.Status) {
	if !s.finishes() || slices.Contains(s.Expect.Exit, Ending{}) {
		return nil
	}
	for _, ending := range s.Expect.Exit {
		if ending.Signal == "" {
			codes = append(codes, probes.Status(ending))
		}
	}
	return codes
}
