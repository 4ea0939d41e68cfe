package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/harness/internal/version"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// job makes one run: one scenario under one stopper, on one side or two. It belongs to
// the caller's goroutine. Trials that run side by side use only its sides, its recording,
// its cases and its progress, which are safe for that.
type job struct {
	Options
	scenario  *scenarios.Scenario // as the user gave it
	secrets   *mask.Secrets
	variables []string // that the case of a replay was saved with
	manifest  store.Manifest
	progress  *progress
	// storeSuite, in a run of a suite, lists all its runs before this one is stored.
	storeSuite func() error
	// furtherReplays is how many trials a replay makes beyond its number, unless its case shows.
	furtherReplays int
	earlier        *store.Folder // the run that it goes on with, if any
	// In an audit, a job is lent its sides, and makes so many trials whatever its budget.
	lent        *session.Group
	leastTrials int
	budget      *budget // of a timed run, if it has one

	// Set by open.
	group     *session.Group
	sides     []*liveSide
	recording *recording
	cases     savedCases

	settled bool // the count of its trials has been, as further stages followed
}

func newJob(o Options, scenario *scenarios.Scenario, name string) *job {
	if scenario.Target.Network { // trials would share their ports
		o.Jobs = 1
	}
	secrets, log := mask.Of(scenario), o.Log
	o.Log = func(message string) { log(secrets.Text(message)) }
	return &job{
		Options:  o,
		secrets:  secrets,
		scenario: scenario,
		progress: &progress{tell: o.Progress, log: o.Log},
		manifest: store.Manifest{
			Name:    name,
			Command: o.Command,
			Seed:    *o.Seed,
			Version: version.String(),
			Started: time.Now().UTC().Truncate(time.Second),
			Shard:   o.Shard,
			Asked:   rules.Asked(scenario),

			FileKeys: store.FileKeys(scenario),
		},
	}
}

// open gets the sides ready for trials.
func (j *job) open(ctx context.Context, kind store.Kind, sides []store.Side) error {
	group, err := j.sessions(ctx, kind, sides)
	if err != nil {
		return err
	}
	if j.earlier != nil {
		return j.reopen(ctx, group)
	}
	j.group = group
	j.manifest.Kind = kind
	j.manifest.Runtime = group.Runtime
	j.manifest.Kernel = group.Kernel
	j.manifest.Unlike = group.Unlike
	var undisturbed []*probes.Trial
	for _, s := range group.Sessions {
		undisturbed = append(undisturbed, s.Made()...)
		j.manifest.Sides = append(j.manifest.Sides, s.Side)
		if !s.Model.Outline.IsLone() {
			j.manifest.Outlines = append(j.manifest.Outlines, s.Model.Outline)
		}
		j.sides = append(j.sides, newLiveSide(s, compile.Of(j.scenario).Model))
	}
	stored := j.scenarioToStore()
	j.recording = newRecording(j.Out, j.manifest, stored, j.secrets, undisturbed, j.storeSuite)
	return store.CheckStorable(*j.secrets.Scenario(&stored))
}

func (j *job) sessions(ctx context.Context, kind store.Kind, sides []store.Side) (*session.Group, error) {
	if j.lent != nil {
		return j.lent, j.lent.Turn(ctx, j.scenario, kind == store.Sweep)
	}
	return session.Open(ctx, session.Config{
		Scenario:    j.scenario,
		Secrets:     j.secrets,
		Variables:   j.variables,
		Runtime:     string(j.Runtime),
		Sides:       sides,
		Sweep:       kind == store.Sweep,
		Undisturbed: true,
		FindOut:     kind != store.Replay, // a case says so if its target finishes
		Log:         j.Log,
	})
}

// scenarioToStore has its defaults, so that a later version's cannot change its meaning.
func (j *job) scenarioToStore() scenarios.Scenario {
	stored := *j.sides[0].Scenario
	if last := j.sides[len(j.sides)-1]; last.Scenario.Stop.Signal != stored.Stop.Signal {
		stored.Stop.Signal = "" // each image has its own
	}
	if slices.ContainsFunc(j.sides, func(s *liveSide) bool { return s.RunTime > 0 }) { // and its own run time
		stored.Target.Finishes = j.scenario.Target.Finishes
		stored.Stop.Delay = j.scenario.Stop.Delay
	}
	return stored
}

// do does the job's work, and sums up what was stored.
func (j *job) do(work func(*job) error) (*reports.Summary, error) {
	summary, err := j.finish(work(j))
	return summary, j.secrets.Error(err)
}

// finish ends the job after its work ended with err, and sums up what was stored.
func (j *job) finish(err error) (*reports.Summary, error) {
	if j.group == nil {
		return nil, err
	}
	err = explain(err)
	if j.lent == nil {
		if closeErr := j.group.Close(); closeErr != nil && err == nil {
			j.group.Warn(closeErr.Error())
		}
	}
	if err == nil {
		_, err = j.recording.recorder() // a shard may have had no trial
	}
	if err != nil && !j.recording.begun() {
		j.recording.discard(j.manifest)
		return nil, err
	}
	j.manifest.Warnings = j.group.Warnings()
	if err != nil {
		j.manifest.Cut = "the run was interrupted"
		j.manifest.Warnings = append(j.manifest.Warnings, "The run ended early: "+err.Error())
	}
	err = errors.Join(err, j.recording.close(j.manifest))
	summary, openErr := reports.OpenShard(j.Out)
	if openErr != nil {
		return nil, errors.Join(err, openErr)
	}
	if j.manifest.Kind != store.Sweep && !j.settled { // a sweep settles each side's points as it goes
		j.progress.settle(violatedIn(summary))
	}
	return summary, errors.Join(err, summary.Save(j.Out))
}

func violatedIn(summary *reports.Summary) int {
	if summary.Kind == reports.KindCompare {
		return summary.Before.Violated + summary.After.Violated
	}
	return summary.Violated
}

// explain gives the fault of a trial its side, and its place in the scenario. No trial
// may be running.
func explain(err error) error {
	var fault sideError
	if !errors.As(err, &fault) {
		return err
	}
	err = fault.side.Explain(fault.error)
	if fault.side.Name != "" {
		return fmt.Errorf("%s: %w", fault.side.Name, err)
	}
	return err
}

// analyseStored judges the sides' trials from the run's folder, as its report will.
func (j *job) analyseStored() ([]*analysis.Side, error) {
	run, err := store.OpenAlone(j.Out)
	if err != nil {
		return nil, err
	}
	return analysis.Analyse(run)
}
