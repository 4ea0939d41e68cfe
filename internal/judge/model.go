// Package judge says what one trial shows. It is pure: a trial and a model go in,
// and a judgement comes out.
//
// A trial is first read into a [History], which is what all rules have in common:
// where the sentinel came, which starts were late, and which evidence is in doubt.
// Each rule then rules on that. Some things show only over many trials, such as
// output that is always buffered; so trials are judged through a [Survey] of their run.
//
// The rules themselves are in package rules.
package judge

import (
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Model is all that the judge knows of a scenario.
type Model struct {
	// Format1 is [scenarios.Scenario.IsFormat1].
	Format1 bool

	Rules    []Rule
	Evidence []Evidence
	Clients  []wire.Client // as they are written, with no variable filled in

	Outline *topology.Outline
	// ServesFor is how long after the signal the clients must be served.
	ServesFor time.Duration
	// TrafficStops is set if they open no connection once a lag is over.
	TrafficStops bool

	// RunsOn is [scenarios.Scenario.RunsOn].
	RunsOn         bool
	ChangesVersion bool           // a rollout brings in another
	Downtime       *time.Duration // the longest gap in the service that is allowed, if the scenario says

	LongestDelay time.Duration // from ready to the stop
	DatedByFork  bool          // a start counts from the fork of its marker's writer
	OnTerminal   bool
	MayBeKilled  bool // a death by KILL is an ending that the scenario allows

	Disk probes.DiskFault // if the stopper is one
	// StopsHarshly is set if the stop is that, or KILL, or has a second signal.
	StopsHarshly bool

	Finishes   bool            // the target ends by itself
	OwnEndings []probes.Status // with which, besides 0, it has then done its job
	Until      *evidence.Spec  // what a second life must show, if anything
	Work       *wire.Work      // where the ids are read, if any are
	Files      *wire.Files     // that must stay intact
	// ReadsBack is set if Work or a check reads what a stop has left.
	ReadsBack bool
	// LongWatch is how long some second lives are watched; 0 if the scenario says when each has recovered.
	LongWatch time.Duration
	// ChecksReplaced is set if all files that an undisturbed run replaces must stay intact.
	ChecksReplaced bool
	// AsksReplaced is set if the scenario says so itself.
	AsksReplaced bool
	// ChecksDocuments is [scenarios.Scenario.ChecksDocuments].
	ChecksDocuments bool
}

// Evidence is something that the scenario watches for.
type Evidence struct {
	evidence.Spec
	Name probes.Name // of its events
	Key  string      // in the scenario
}

// Watches reports whether there is evidence for the events of this name.
func (m Model) Watches(name probes.Name) bool { return m.evidence(name) != nil }

// evidence returns nil if nothing is watched under that name.
func (m Model) evidence(name probes.Name) *Evidence {
	for i := range m.Evidence {
		if m.Evidence[i].Name == name {
			return &m.Evidence[i]
		}
	}
	return nil
}

// Rule is one key under expect, bound to its value.
type Rule struct {
	Name  scenarios.Rule
	Limit string // its value, if that is a number, a time or a list of endings
	Words string // its value, if that is the user's own text
	Traits
	Judge func(*History) Ruling
}

// Traits are all that the rest of racewindow knows of a rule. Nothing outside a
// rule's own definition tests its name.
type Traits struct {
	// CoversHooks is set if a hook that fails breaks it, under a stopper that then gives up.
	CoversHooks bool
	// AtLaunch is set if it can be judged in a trial that never got ready.
	AtLaunch bool
	// Cumulative is set if nothing that comes later can mend what has broken it. So it can
	// be broken in a trial that ended early.
	Cumulative bool
	// Supplied is set if it is judged whether or not the scenario asks for it.
	Supplied bool
	// Asked is set if the scenario does, as it was written.
	Asked bool
	// HiddenByTerminal is set if giving the target a terminal can keep it from being broken.
	HiddenByTerminal bool
	// RunsCheck is set if the scenario's check command decides it.
	RunsCheck bool
	// JudgesRequests is set if what the clients were answered decides it, and JudgesStreams if
	// that is how their streams ended.
	JudgesRequests bool
	JudgesStreams  bool
	// NeedsListener is set if a refused connection can break it.
	NeedsListener bool
	// JudgesCommands is set if the endings of the load's commands decide it.
	JudgesCommands bool
	// MeasuresRace is set if it bounds the race, and not its harm. Keeping it where it
	// was broken narrows a race, and does not fix one.
	MeasuresRace bool
	// Timed is set if the scenario gives it a time limit, which trials that run side by
	// side could make each other miss.
	Timed bool
	// BrokenByWaiting is set if a trial that breaks it slowly spends that time idle, so
	// that its replays can run side by side.
	BrokenByWaiting bool
	// Aftermath is set if it is judged by what the stop has left, and not by how it went.
	Aftermath bool
	// ChecksFiles is set if it is the one that keeps files intact.
	ChecksFiles bool
	// Overrun is what breaking it says of the stop, for a diagnosis.
	Overrun Overrun
}

// Overrun is a part of a stop that took too long.
type Overrun int

// The parts of a stop that a rule can bound.
const (
	NoOverrun Overrun = iota
	WholeStop         // up to the exit, or any later stretch
	FirstStep         // up to the sentinel, or to the end of dispatch
)

// Rule returns the zero Rule if the model has none of that name.
func (m Model) Rule(name scenarios.Rule) Rule {
	for _, rule := range m.Rules {
		if rule.Name == name {
			return rule
		}
	}
	return Rule{}
}

// HasRule reports whether any rule has the trait.
func (m Model) HasRule(trait func(Traits) bool) bool {
	for _, rule := range m.Rules {
		if trait(rule.Traits) {
			return true
		}
	}
	return false
}
