// Package audit decides which runs an audit makes. Each is an ordinary scenario, which an [Auditor] runs.
//
// One fault must hide no other. So once a fault has been found, the later scenarios have its cure as far as a scenario
// can: a signal that a script does not pass on goes to the script's child, and programs stop in the order that they use
// each other.
package audit

import (
	"context"
	"errors"
	"time"

	"github.com/racewindow/racewindow/harness/internal/draft"
	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// Auditor runs scenarios of one set of programs.
type Auditor interface {
	// Make returns nil if the step could not be made. An error ends the audit.
	Make(context.Context, Step) (*reports.Summary, error)
	// Turn gets the session ready for a scenario, as Make does first.
	Turn(context.Context, *scenarios.Scenario) error
	Session() *session.Session
	Draft(ctx context.Context, given *scenarios.Scenario) (draft.Draft, error)
	FirstTrial(run *reports.Summary) *probes.Trial
	Left() time.Duration
}

// Step is a run to be made.
type Step struct {
	store.Step
	Scenario *scenarios.Scenario
	// It makes at most Trials, and begins none after its Time, but for the first Least.
	Trials, Least int
	Time          time.Duration

	Sweep     bool
	CallsOnly bool
	Only      []string
}

// Effort returns as how many plain trials it takes at least.
func (s Step) Effort() int {
	const ofASweep, ofARestart = 8, 2
	switch {
	case s.Sweep:
		return ofASweep
	case s.Scenario.Restart != nil:
		return ofARestart
	default:
		return max(1, s.Least)
	}
}

// ErrNeverUp ends an audit whose programs do not run well enough for a stop to be judged.
var ErrNeverUp = errors.New("it must first run well with no stop")

// planner is one audit under way.
type planner struct {
	Auditor
	record *store.Audit
	share  time.Duration // of the budget, for one timed run
	// given is what the user said, with the cures so far.
	given   scenarios.Scenario
	written *scenarios.Scenario // and without them
	// deployed is what the user said, with its reload or rollout, which those two lack.
	deployed *scenarios.Scenario
	guessed  guessed

	stopped *reports.Summary // the last run of the check stop
	drained *reports.Summary // the first of drain under load
	runs    []*reports.Summary
	hung    map[string]bool // the programs that never end by themselves
	wrapped map[string]bool // those whose signal goes past their first process
	ordered [][2]string     // the pairs that a cure has put in order
}

// Run makes the checks, the cheapest and the most telling first. It notes in the record what it has found out.
func Run(ctx context.Context, a Auditor, record *store.Audit, given *scenarios.Scenario) error {
	const shares = 20
	p := &planner{
		Auditor: a, record: record, share: record.Budget / shares, given: *WithoutDeploy(given), written: WithoutDeploy(given), deployed: given,
		hung: map[string]bool{}, wrapped: map[string]bool{},
	}
	if record.Deploy = p.deployCheck(); record.Deploy == store.CheckJob { // which nobody stops
		return p.run(ctx, Step{Step: store.Step{Check: store.CheckJob}, Scenario: given, Trials: fewTrials})
	}
	sooner, later := p.drain, p.deploy
	if given.Reload != nil || given.Rollout != nil { // it was asked for
		sooner, later = later, sooner
	}
	for _, check := range []func(context.Context) error{
		p.stop, p.guess, p.order, sooner, later, p.idleClients, p.restart, p.startUp, p.secondSignal, p.dependency, p.files, p.disk, p.races,
	} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// make gives a step its share of the time if it has none, and takes up the cures of what it finds.
func (p *planner) make(ctx context.Context, step Step) (run *reports.Summary, isCured bool, err error) {
	if step.Time == 0 {
		step.Time = p.share
	}
	if run, err = p.Make(ctx, step); run == nil {
		return nil, false, err
	}
	p.runs = append(p.runs, run)
	return run, !step.IsAdvice && p.cure(step.Check, run.Faults), err
}

func (p *planner) run(ctx context.Context, step Step) error {
	_, _, err := p.make(ctx, step)
	return err
}

// needless notes that a check does not apply.
func (p *planner) needless(check store.Check, why string) error {
	p.record.Steps = append(p.record.Steps, store.Step{Check: check, Irrelevance: why})
	return nil
}

// hindered notes that a step cannot be made.
func (p *planner) hindered(step store.Step, why string) error {
	step.Hindrance = why
	p.record.Steps = append(p.record.Steps, step)
	return nil
}

// AsItIsStopped returns a scenario in which a lone image is stopped as Docker does, unless it says otherwise.
func AsItIsStopped(given *scenarios.Scenario) *scenarios.Scenario {
	s := *given
	if s.DiskFault() != "" { // which has a check of its own
		s.Stop.As = nil
	}
	if s.Target.Image+s.Target.Dockerfile != "" && len(s.Stop.As) == 0 {
		s.Stop.As = scenarios.Stoppers{"docker"}
	}
	return &s
}
