package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/harness/internal/version"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// job is one run: one scenario under one stopper, on one side or two.
type job struct {
	Options
	scenario *scenarios.Scenario
	manifest reports.Manifest
	group    *session.Group
	sides    []*side

	mu       sync.Mutex
	recorder *reports.Recorder // nil until there is something to store
	progress Progress
}

// side is a session, and what its trials have shown so far.
type side struct {
	*session.Session
	survey *scenarios.Survey

	trials, neverReady, killed int
	worked                     bool // a trial has run, so later faults are not bad input
}

// sideError is a fault of one side's trial, to be explained once all have stopped.
type sideError struct {
	error
	side *side
}

func (e sideError) Unwrap() error { return e.error }

func newJob(o Options, scenario *scenarios.Scenario, name string) *job {
	if scenario.Target.Network { // trials would share their ports
		o.Jobs = 1
	}
	return &job{Options: o, scenario: scenario, manifest: reports.Manifest{
		Name: name, Command: o.Command, Seed: *o.Seed, Version: version.String(), Started: time.Now().UTC().Truncate(time.Second), Shard: o.Shard,
	}}
}

func (j *job) open(ctx context.Context, kind reports.Kind, sides []reports.Side) (err error) {
	j.group, err = session.Open(ctx, session.Config{
		Scenario: j.scenario, Runtime: string(j.Runtime), Sides: sides, Sweep: kind == reports.KindSweep, Digest: j.Shard.Count > 0, Log: j.Log,
	})
	if err != nil {
		j.group = nil
		return err
	}
	j.manifest.Kind, j.manifest.Runtime, j.manifest.Kernel = kind, j.group.Runtime, j.group.Kernel
	for _, s := range j.group.Sessions {
		j.manifest.Sides, j.sides = append(j.manifest.Sides, s.Side), append(j.sides, &side{Session: s, survey: s.Scenario.Survey()})
	}
	return nil
}

// store calls write with the recorder. The folder is made only now, so bad input leaves none.
func (j *job) store(write func(*reports.Recorder) error) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.recorder == nil {
		stored := *j.sides[0].Scenario
		if stored.Stop.Signal != j.sides[len(j.sides)-1].Scenario.Stop.Signal { // each image has its own
			stored.Stop.Signal = ""
		}
		if j.recorder, err = reports.Record(j.Out, j.manifest, &stored); err != nil {
			return err
		}
		if strings.HasPrefix(j.Out, resultsDir+"/") {
			_ = os.WriteFile(filepath.Join(resultsDir, ".gitignore"), []byte("*\n"), 0o666) // a courtesy
		}
	}
	return write(j.recorder)
}

// run runs a trial. Once one has worked, a failing setup or service costs only its own trial.
func (j *job) run(ctx context.Context, s *side, plan probes.Plan) (*probes.Trial, error) {
	trial, err := s.Run(ctx, plan)
	j.mu.Lock()
	defer j.mu.Unlock()
	if bad := (*probes.SetupError)(nil); errors.As(err, &bad) && s.worked {
		plan.Side = s.Name
		return &probes.Trial{Format: probes.Format, Shot: plan.Shot, Ending: probes.Failed, Problem: bad.Message}, nil
	}
	if err != nil {
		return nil, sideError{err, s}
	}
	s.worked = s.worked || trial.Ending == probes.Complete
	return trial, nil
}

// keep stores a trial, and counts it.
func (j *job) keep(s *side, trial *probes.Trial) (scenarios.Judgement, error) {
	judgement := s.Scenario.Judge(trial)
	return judgement, j.store(func(r *reports.Recorder) error {
		if err := r.Trial(trial); err != nil || trial.Purpose == probes.Diagnose {
			return err
		}
		if trial.Purpose == probes.Measure {
			s.survey.Add(trial)
			s.trials++
			if trial.Ending == probes.NeverReady {
				s.neverReady++
			} else if trial.AtKill != nil {
				s.killed++
			}
		}
		if j.progress.Done++; judgement.Verdict == scenarios.Violated {
			j.progress.Violated++
		}
		j.Progress(j.progress)
		return nil
	})
}

func (j *job) stage(name string, s *side, total int) {
	if s != nil && s.Name != "" {
		name += " " + s.Name
	}
	j.progress = Progress{Stage: name, Total: total}
	j.Progress(j.progress)
}

// inParallel calls do for 0 to n-1, so many at a time, until one fails or enough gives a reason to stop.
func (j *job) inParallel(ctx context.Context, jobs, n int, enough func() string, do func(context.Context, int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	next := 0
	take := func() (int, bool) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if next < n && enough != nil {
			if why := enough(); why != "" {
				j.manifest.Cut, next = why, n
			}
		}
		next++
		return next - 1, next <= n
	}
	for range max(jobs, 1) {
		workers.Go(func() error {
			for i, ok := take(); ok; i, ok = take() {
				if err := do(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

// diagnose runs the diagnostic trial of each side that has symptoms.
func (j *job) diagnose(ctx context.Context) error {
	for _, s := range j.sides {
		plan, wanted := s.survey.Diagnostic(s.Plan)
		if !wanted {
			continue
		}
		trial, err := s.Run(ctx, plan)
		if bad := (*probes.SetupError)(nil); errors.As(err, &bad) {
			j.group.Warn("There was no diagnostic trial: " + bad.Message)
			continue
		} else if err != nil {
			return sideError{err, s}
		}
		if _, err := j.keep(s, trial); err != nil {
			return err
		}
	}
	return nil
}

// finish ends the job after its work ended with err, and sums up what was stored.
func (j *job) finish(err error) (*reports.Summary, error) {
	if j.group == nil {
		return nil, err
	}
	if fault := (sideError{}); errors.As(err, &fault) {
		if err = fault.side.Explain(fault.error); fault.side.Name != "" {
			err = fmt.Errorf("%s: %w", fault.side.Name, err)
		}
	}
	if closeErr := j.group.Close(); closeErr != nil && err == nil {
		j.group.Warn(closeErr.Error())
	}
	if err == nil {
		err = j.store(func(*reports.Recorder) error { return nil }) // a shard may have had no trial
	}
	if j.recorder == nil {
		return nil, err
	}
	if j.manifest.Warnings = j.group.Warnings(); err != nil {
		j.manifest.Cut = "the run was interrupted"
		j.manifest.Warnings = append(j.manifest.Warnings, "The run ended early: "+err.Error())
	}
	err = errors.Join(err, j.recorder.Close(j.manifest))
	summary, openErr := reports.OpenShard(j.Out)
	if openErr != nil {
		return nil, errors.Join(err, openErr)
	}
	return summary, errors.Join(err, summary.Save(j.Out))
}
