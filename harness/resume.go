package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
)

// Resume goes on with the run, sweep or comparison in a folder, which a budget or a signal cut short, and
// makes only the trials that it lacks. Of the options it takes Budget, Jobs, Log and Progress.
func Resume(ctx context.Context, o Options, dir string) (*reports.Summary, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	found, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	var summary *reports.Summary
	folders := 0
	for _, run := range found.Runs {
		for _, folder := range run.Folders {
			if summary, err = resume(ctx, o.withListeners(), folder); err != nil {
				return summary, err
			}
			folders++
		}
	}
	if folders == 1 && summary.Dirs[0] == dir {
		return summary, nil
	}
	if summary, err = reports.Open(dir); err != nil {
		return nil, err
	}
	return summary, summary.Save(dir)
}

func resume(ctx context.Context, o Options, folder *store.Folder) (*reports.Summary, error) {
	m := folder.Manifest
	switch {
	case m.Kind == store.Replay:
		return nil, fmt.Errorf("%s holds a replay, which cannot be resumed; replay its case again", folder.Dir)
	case folder.Scenario.IsFormat1():
		return nil, fmt.Errorf("%s was made by an earlier racewindow, whose trials were judged otherwise; begin a new run", folder.Dir)
	}
	scenario, err := mask.Supply(mask.Recover(ctx, folder.Scenario, m.Name))
	if err != nil {
		return nil, err
	}
	o = Options{
		Runtime: Runtime(m.Runtime), Out: folder.Dir, Seed: &m.Seed, Shard: m.Shard, Only: m.Only,
		Holds:  append([]time.Duration{m.Hold}, m.Holds...),
		Budget: o.Budget, Jobs: o.Jobs, Log: o.Log, Progress: o.Progress,
	}
	for _, kind := range m.Points {
		o.Points = append(o.Points, PointKind(kind))
	}
	j := newJob(o, scenario, m.Name)
	j.earlier, j.manifest = folder, m
	j.manifest.Cut, j.manifest.Budget, j.progress.isResumed = "", 0, true
	var sides []store.Side
	for _, side := range m.Sides {
		sides = append(sides, store.Side{Name: side.Name, Source: side.Source})
	}
	return j.do(func(j *job) error {
		if m.Kind == store.Sweep {
			return j.sweep(ctx, sides)
		}
		return j.timed(ctx, sides)
	})
}

// reopen is the rest of [job.open] for such a job.
func (j *job) reopen(ctx context.Context, group *session.Group) error {
	// Its scenario has all its defaults by now.
	written := compile.Of(j.scenario).Model
	written.Rules = slices.DeleteFunc(slices.Clone(written.Rules), func(r judge.Rule) bool { return !slices.Contains(j.manifest.Asked, r.Name) })
	var errs []error
	for i, s := range group.Sessions {
		errs = append(errs, j.checkUnchanged(ctx, j.manifest.Sides[i], s))
		j.sides = append(j.sides, newLiveSide(s, written))
	}
	err := errors.Join(errs...)
	if err == nil {
		j.recording, err = resumeRecording(j.earlier, j.manifest, j.secrets)
	}
	if err != nil {
		return errors.Join(err, group.Close())
	}
	for _, saved := range j.earlier.Cases() {
		if saved.File != "" {
			saved.File, _ = filepath.Abs(filepath.Join(filepath.Dir(saved.Path), saved.File)) // as in [store.CaseOf]
		}
		j.cases.all = append(j.cases.all, saved.Case)
	}
	j.group = group
	return nil
}

// checkUnchanged keeps the trials of two versions from being taken for those of one.
func (j *job) checkUnchanged(ctx context.Context, was store.Side, is *session.Session) error {
	const refusal = "the run in %s cannot be resumed, as %s changed since it began%s; %s, or begin a new run"
	began := j.manifest.Started.Add(time.Second) // that is cut to a whole second
	switch outside := is.ChangedOutsideSince(began); {
	case len(outside) > 0:
		return fmt.Errorf("the run in %s cannot be resumed, as %s was written since it began; begin a new run", j.Out, words.Some(outside))
	case was.Digest != is.Digest:
		which := ""
		if changed := is.ChangedSince(ctx, began); len(changed) > 0 {
			which = " (" + words.Some(changed) + ")"
		}
		return fmt.Errorf(refusal, j.Out, "the target's files have", which, "undo that, moving any new file elsewhere")
	case was.ImageID != is.ImageID && j.scenario.Target.Dockerfile == "":
		return fmt.Errorf(refusal, j.Out, "its image has", "", "bring back "+was.ImageID)
	}
	return nil
}

// eachEarlier visits the trials that a side has had, if the job goes on with a run, and takes each into its analysis.
func (j *job) eachEarlier(s *liveSide, visit func(*probes.Trial, []analysis.Way) error) (err error) {
	if j.earlier == nil {
		return nil
	}
	readErr := j.earlier.EachTrial(func(trial *probes.Trial) {
		if trial.Side == s.Name && err == nil {
			_, found := s.analysis.Add(trial)
			err = visit(trial, found)
		}
	})
	return errors.Join(err, readErr)
}

// takeUpEarlier also saves any case that their findings lack.
func (w *sideSweep) takeUpEarlier() error { return w.eachEarlier(w.side, w.noteTry) }
