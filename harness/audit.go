package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/harness/internal/audit"
	"github.com/racewindow/racewindow/harness/internal/draft"
	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// Audit finds out how a program starts and serves, and then runs each check that applies to it, within
// Options.Budget. The scenario need only say how to run the program; [scenarios.Find] gives one for a folder.
// The summary has a line for each check. Of the options it takes no Trials, Shard or Jobs, and none of a sweep.
func Audit(ctx context.Context, o Options, given *scenarios.Scenario) (_ *reports.Summary, err error) {
	if o, err = o.withDefaults(); err != nil {
		return nil, err
	}
	if !paths.Exists(o.Out) {
		defer syscall.Rmdir(o.Out) //nolint:errcheck // it goes only if nothing was stored
	}
	jobs, err := jobsFor(Options{Seed: o.Seed, Log: o.Log}, []*scenarios.Scenario{given})
	switch {
	case err != nil:
		return nil, err
	case len(jobs) > 1:
		return nil, errors.New("an audit stops a program in one way; name one stopper")
	}
	a := &auditor{Options: o, secrets: jobs[0].secrets, runs: map[string]*reports.Summary{}}
	a.Log = jobs[0].Log
	a.record = store.Audit{
		Name: jobs[0].manifest.Name, Command: o.Command, Strict: o.Strict,
		Budget: cmp.Or(o.Budget, DefaultRunBudget), Unasked: "the audit was interrupted",
	}
	err = a.secrets.Error(a.audit(ctx, jobs[0].scenario))
	if len(a.runs) == 0 && err != nil {
		return nil, err
	}
	summary := a.sumUp()
	return summary, errors.Join(err, a.record.Save(o.Out, a.secrets), summary.Save(o.Out))
}

// giveUpAfter is how long an audit waits for a program whose signal the kernel has thrown away.
const giveUpAfter = time.Second

// auditor makes the runs of one audit, all in one session. It belongs to the caller's goroutine.
type auditor struct {
	Options
	secrets *mask.Secrets
	group   *session.Group
	budget  budget
	record  store.Audit
	runs    map[string]*reports.Summary // by their folders
	told    int                         // of its findings
	pace    pace                        // of its timed trials
}

func (a *auditor) audit(ctx context.Context, given *scenarios.Scenario) (err error) {
	began := time.Now()
	given = audit.AsItIsStopped(given)
	a.group, err = session.Open(ctx, session.Config{
		Scenario: audit.WithoutDeploy(given), Secrets: a.secrets, Runtime: string(a.Runtime), Sides: []store.Side{{}},
		FindOut: true, GiveUpAfter: giveUpAfter, Log: a.Log,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.group.Close()) }()
	a.budget = newBudget(a.record.Budget, time.Since(began))
	if outline := a.Session().Model.Outline; !outline.IsLone() {
		a.record.Programs = outline.Stopped()
	}
	a.Log("auditing " + a.sumUp().Tested)
	bounded, cancel := a.budget.bound(ctx)
	defer cancel()
	switch err := audit.Run(bounded, a, &a.record, given); {
	case errors.Is(err, errOverBudget):
		a.record.Unasked = a.outOfTime()
	case errors.Is(err, audit.ErrNeverUp):
		a.record.Unasked = err.Error()
	case err != nil:
		return err
	default:
		a.record.Unasked = ""
	}
	return context.Cause(ctx)
}

func (a *auditor) outOfTime() string {
	const trialsForAll = 40 // or so, for each check to have its least
	needed := (a.pace.of(trialsForAll) + time.Minute).Truncate(time.Minute)
	if needed <= max(a.record.Budget, DefaultRunBudget) {
		return "the budget had no room for it; raise --budget"
	}
	return fmt.Sprintf("the budget had no room for it; at %s a trial, try --budget %.0fm", words.Figure(words.Milliseconds(a.pace.of(1))), needed.Minutes())
}

func (a *auditor) sumUp() *reports.Summary {
	return reports.Audit(a.record.Masked(a.secrets), a.Out, a.runs)
}

// Session is that of the last scenario.
func (a *auditor) Session() *session.Session { return a.group.Sessions[0] }

// Turn gets the session ready for a scenario.
func (a *auditor) Turn(ctx context.Context, s *scenarios.Scenario) error {
	return cmp.Or(a.group.Turn(ctx, s, false), context.Cause(ctx))
}

// Left is the time that the budget still has.
func (a *auditor) Left() time.Duration { return a.budget.left() }

// Draft guesses a scenario from what the session's programs do, and stores it.
func (a *auditor) Draft(ctx context.Context, given *scenarios.Scenario) (draft.Draft, error) {
	a.Progress(Progress{Stage: "looking for ports and markers", Total: 1})
	folder, err := filepath.Abs(a.Out)
	if err != nil {
		return draft.Draft{}, err
	}
	d, err := draft.Of(ctx, a.Session(), given, a.secrets, folder)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return d, err
	}
	return d, store.SaveDraft(a.Out, d.Text)
}

// Make makes the run of a step, and tells of what is new in it. It returns nil if it could not be made, which the
// step then says. An error ends the audit.
func (a *auditor) Make(ctx context.Context, step audit.Step) (*reports.Summary, error) {
	if len(a.runs) > 0 && !a.budget.allows(a.pace.of(step.Effort())) {
		step.Hindrance = a.outOfTime()
		a.record.Steps = append(a.record.Steps, step.Step)
		return nil, nil
	}
	j, began := a.jobFor(step), time.Now()
	summary, err := j.do(func(j *job) error {
		if step.Sweep {
			return j.sweep(ctx, []store.Side{{}})
		}
		return j.timed(ctx, []store.Side{{}})
	})
	switch cause := context.Cause(ctx); {
	case summary != nil:
		step.Folder = filepath.Base(j.Out)
		a.runs[step.Folder] = summary
	case errors.Is(cause, errOverBudget):
		step.Hindrance = "the budget ran out before its first trial had ended; raise --budget"
	case cause != nil, len(a.runs) == 0: // what keeps the first from running is bad input
		return nil, cmp.Or(cause, err)
	default:
		step.Hindrance = "it could not be run: " + strings.Join(strings.Fields(err.Error()), " ")
	}
	if summary != nil && summary.Violated == 0 && !step.Sweep && step.Scenario.Restart == nil && summary.Deploy == nil {
		a.pace.add(time.Since(began) / time.Duration(max(1, summary.Trials)))
	}
	a.record.Steps = append(a.record.Steps, step.Step)
	findings := slices.DeleteFunc(a.sumUp().Checks, func(c reports.Check) bool { return !c.IsToldAtOnce() })
	for ; a.told < len(findings); a.told++ {
		a.Found(findings[a.told])
	}
	return summary, cmp.Or(a.record.Save(a.Out, a.secrets), context.Cause(ctx))
}

func (a *auditor) jobFor(step audit.Step) *job {
	const tick = 100 * time.Millisecond
	scenario := *step.Scenario
	scenario.Trials = step.Trials
	name := strings.TrimSpace(fmt.Sprint(step.Check, " ", step.Program))
	o := Options{
		Runtime: Runtime(a.group.Runtime), Seed: a.Seed, Only: step.Only,
		Out:    filepath.Join(a.Out, fmt.Sprintf("%02d-%s", len(a.runs)+1, step.Check)),
		Budget: max(tick, min(step.Time, a.budget.left()-a.budget.whole/marginShare).Round(tick)),
		Log:    func(string) {},
		Progress: func(p Progress) {
			p.Stage, p.Violated, p.Left = name+", "+p.Stage, 0, 0
			a.Progress(p)
		},
	}
	if step.CallsOnly {
		o.Points = []PointKind{Calls}
	}
	if !step.Sweep {
		o.Command = scenarios.Command{"racewindow", "run", store.ScenarioOf(o.Out)}.String()
	}
	j := newJob(o, &scenario, name)
	j.secrets, j.leastTrials = a.secrets, max(1, step.Least)
	if scenario.Rollout == nil { // whose replicas need a session of their own
		j.lent = a.group
	}
	return j
}

// FirstTrial returns that of a run, or nil.
func (a *auditor) FirstTrial(run *reports.Summary) (first *probes.Trial) {
	if stored, err := store.OpenAlone(run.Dirs[0]); err == nil { // it has just been read
		_ = stored.EachTrial(func(t *probes.Trial) { first = cmp.Or(first, t) })
	}
	return first
}
