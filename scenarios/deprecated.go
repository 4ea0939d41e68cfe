package scenarios

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/internal/environ"
	"github.com/racewindow/racewindow/internal/evidence"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
)

// This file holds names that were released and that racewindow itself no longer
// uses. They keep working, on the same planner and judge as all else.

// Environment returns target.env as NAME=value, with each ${VAR} replaced from
// lookup, such as [os.LookupEnv]. It also returns the values so taken, by the
// name of their variable, for they must never be stored.
//
// Deprecated: Package harness expands the environment itself.
func (s *Scenario) Environment(
	lookup func(string) (string, bool),
) (env []string, taken map[string]string, err error) {
	expansion, err := environ.Expand(s.Target.Env, lookup, s.ErrorAt)
	return expansion.Env, expansion.Secrets, err
}

// Shots returns the seeded part of each timed trial.
//
// Deprecated: Give the seed to package harness. Each stored trial has its shot.
func (s *Scenario) Shots(seed uint64) []probes.Shot { return compiled.Of(s).Sampling.Shots(seed) }

// Plan returns what all the scenario's trials have in common, less the environment,
// the working folder and an image's command.
//
// Deprecated: Run the scenario with package harness.
func (s *Scenario) Plan() probes.Plan {
	if s.isStack() { // a released plan has one program
		return probes.Plan{}
	}
	template := compiled.Of(s).Template
	base := template.Base
	target := template.Target()
	plan := probes.Plan{
		Command:      target.Command,
		TTY:          target.TTY,
		Network:      base.Network,
		Setup:        base.Setup,
		ReadyTimeout: target.ReadyTimeout,
		Stop:         releasedStop(base.Steps),
		Chaos: probes.Chaos{
			Neighbours: base.Chaos.Neighbours,
			CPUs:       base.Chaos.CPUs,
			PauseMin:   base.Chaos.PauseMin,
			PauseMax:   base.Chaos.PauseMax,
		},
		Leftovers:   base.Leftovers,
		Check:       base.Check,
		FollowForks: target.Trace.Forks,
	}
	plan.Stop.PID1 = target.PID1
	load := s.WithDefaults(Defaults{}).Load
	plan.Load = probes.Load{Command: load.Command, URL: load.HTTP, Concurrency: load.Concurrency}
	for _, service := range base.Services {
		released := probes.Service{Command: service.Command}
		if service.Ready != nil {
			released.Ready = new(releasedWatch("", *service.Ready))
		}
		plan.Services = append(plan.Services, released)
	}
	for _, w := range base.Watches {
		plan.Watches = append(plan.Watches, releasedWatch(w.Name, w.Evidence))
	}
	return plan
}

func releasedWatch(name probes.Name, spec evidence.Spec) probes.Watch {
	return probes.Watch{
		Name:    name,
		Kind:    probes.Kind(spec.Kind),
		Path:    spec.Path,
		Regexp:  spec.Pattern,
		Address: spec.Address,
		Status:  spec.Status,
	}
}

func releasedStop(steps []wire.Step) (stop probes.Stop) {
	for _, step := range steps {
		switch {
		case step.Hook != nil:
			stop.PreStop = step.Hook.Script
		case step.Ask != nil:
			stop.Signal = step.Ask.Signal
			stop.To = step.Ask.To
			stop.File = step.Ask.File
			stop.Command = step.Ask.Command
			stop.Grace = step.Ask.Grace
			stop.Least = step.Ask.Least
		case step.Signal != nil:
			next := probes.FollowUp{After: step.Signal.After, Signal: step.Signal.Signal}
			stop.Then = append(stop.Then, next)
		case step.Kill != nil:
			stop.Settle = step.Kill.Settle
		}
	}
	return stop
}

// Outcome is what one trial showed of one rule.
//
// Deprecated: A reports.Summary counts each rule's outcomes.
type Outcome string

// The outcomes of a rule.
//
// Deprecated: See [Outcome].
const (
	Kept          Outcome = "kept"
	Broken        Outcome = "broken"
	Unknown       Outcome = "unknown"        // the evidence cannot tell
	Idle          Outcome = "idle"           // nothing happened that could have broken it
	NotApplicable Outcome = "not applicable" // it cannot be broken under this scenario
)

// Ruling is one rule's outcome in one trial.
//
// Deprecated: See [Outcome].
type Ruling struct {
	Rule    Rule
	Outcome Outcome
	Reason  string // for all but Kept
	Subject string // what tells one way to break the rule from another
}

// Judgement is what one trial shows.
//
// Deprecated: Read a reports.Summary, or its CSV report for a row a trial.
type Judgement struct {
	Verdict Verdict
	Cause   string // why it is inconclusive
	Rulings []Ruling

	Window  *time.Duration // nil if there is none to measure, or it is missing
	Missing bool           // the sentinel was due and never came
	Polled  bool           // the window is the poll's, for want of an event

	Sentinel      *probes.Event
	Starts        []probes.Event // dated as the scenario says
	Counted       bool           // no start can have been missed; the counts below are set
	LateStarts    int
	AfterSentinel int
	Ties          int // starts that cannot be placed against the signal or the sentinel

	NoHandler bool // the target died of the signal with no handler installed
}

// Violations returns the rulings that are Broken.
func (j Judgement) Violations() []Ruling {
	return slices.DeleteFunc(slices.Clone(j.Rulings), func(r Ruling) bool { return r.Outcome != Broken })
}

// Judge judges one trial on its own, blind to what only the whole run can show.
//
// Deprecated: Use reports.Open, or reports.Rejudge for other rules.
func (s *Scenario) Judge(t *probes.Trial) Judgement { return s.Survey().Judge(t) }

// Survey gathers, over the trials of one side, what no single trial can show.
//
// Deprecated: Use reports.Open. Its summary has the diagnoses.
type Survey struct{ survey judge.Survey }

// Survey begins a survey.
//
// Deprecated: See [Survey].
func (s *Scenario) Survey() *Survey { return &Survey{*judge.NewSurvey(compiled.Of(s).Model)} }

// Add takes in a measured or a diagnostic trial.
func (v *Survey) Add(t *probes.Trial) { v.survey.Add(t) }

// Judge judges a trial in the light of all that were added.
func (v *Survey) Judge(t *probes.Trial) Judgement {
	j := v.survey.Judge(t)
	released := Judgement{
		Verdict:       Verdict(j.Verdict),
		Cause:         j.Cause,
		Window:        j.Window,
		Missing:       j.Missing,
		Polled:        j.Polled,
		Sentinel:      j.Sentinel,
		Starts:        j.Starts,
		Counted:       j.Counted,
		LateStarts:    j.LateStarts,
		AfterSentinel: j.AfterSentinel,
		Ties:          j.Ties,
		NoHandler:     j.NoHandler,
	}
	for _, r := range j.Rulings {
		ruling := Ruling{Rule: Rule(r.Rule), Outcome: Outcome(r.Outcome), Reason: r.Reason, Subject: r.Subject}
		if r.Outcome == judge.Tied || r.Outcome == judge.Paused || r.Outcome == judge.Suspect {
			ruling.Outcome = Unknown
		}
		released.Rulings = append(released.Rulings, ruling)
	}
	return released
}

// Diagnostic turns the plan into that of the one extra trial, traced and counted
// nowhere, that would explain the symptoms so far. It reports false if there are none.
func (v *Survey) Diagnostic(plan probes.Plan) (probes.Plan, bool) {
	d, wanted := v.survey.Diagnosis()
	if !wanted {
		return plan, false
	}
	plan.Shot = probes.Shot{Purpose: probes.Diagnose, Delay: d.Delay}
	plan.ReadyAtExec = d.ReadyAtExec
	plan.FollowForks = d.Forks
	plan.TTY = plan.TTY || d.Terminal
	plan.Check = ""
	plan.Stop.Grace = min(plan.Stop.Grace, d.GraceLimit)
	if d.ReadyLimit > 0 {
		plan.ReadyTimeout = min(plan.ReadyTimeout, d.ReadyLimit)
	}
	return plan, true
}

// Diagnoses returns what the survey can explain.
func (v *Survey) Diagnoses() []Diagnosis {
	found := []Diagnosis{}
	for _, d := range v.survey.Diagnoses() {
		found = append(found, Diagnosis(d))
	}
	return found
}
