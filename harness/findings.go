package harness

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	replays     = 20
	maxFindings = 12
	// So many points of a finding are tried as its case, without a hold and with one.
	plainAuditions, heldAuditions = 9, 3
	// A point stays in until a round has a miss: a single round would let through
	// one in five of the points that replay 17 times in 20.
	auditionRounds, roundTries = 2, 10
	// A trial that takes this long spends it waiting, so its replays can run side by side.
	slowTrial = 250 * time.Millisecond
	slowJobs  = 10
)

// findings groups a sweep's violations: by rule, by how it was broken, and by which signal did it.
type findings struct {
	mu  sync.Mutex
	all []*finding
}

type finding struct {
	scenarios.Ruling
	again bool
	slow  bool
	shots []probes.Shot
}

// add returns the violations that are the first of their kind.
func (f *findings) add(trial *probes.Trial, judgement scenarios.Judgement) (first []scenarios.Ruling) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, v := range judgement.Violations() {
		i := slices.IndexFunc(f.all, func(known *finding) bool {
			return known.Rule == v.Rule && known.Subject == v.Subject && known.again == trial.Aim.Again
		})
		if trial.Hit == nil || i < 0 && len(f.all) >= maxFindings {
			continue
		}
		if i < 0 {
			i, f.all, first = len(f.all), append(f.all, &finding{Ruling: v, again: trial.Aim.Again}), append(first, v)
			signal, _ := trial.First(probes.Stopped)
			end, _ := trial.First(probes.Exited)
			f.all[i].slow = end.At-signal.At > slowTrial
		}
		f.all[i].shots = append(f.all[i].shots, trial.Shot)
	}
	return first
}

// confirm picks each finding's best point, saves it as a case and replays it.
// The rate comes from fresh trials, not from those by which the point was picked.
func (j *job) confirm(ctx context.Context, s *side, found *findings) error {
	text, err := s.Scenario.YAML()
	if err != nil {
		return err
	}
	source := s.Side
	source.Source = s.Resolved
	var replayed []probes.Aim
	for _, f := range found.all {
		shot, err := j.audition(ctx, s, f)
		if err != nil {
			return err
		}
		c := reports.Case{Rule: f.Rule, Subject: f.Subject, Shot: shot, Source: source, Scenario: string(text)}
		if err := j.store(func(r *reports.Recorder) error { return r.Case(c, s.Scenario.Target.Dir) }); err != nil {
			return err
		}
		if slices.Contains(replayed, *shot.Aim) { // one point can break several rules
			continue
		}
		replayed = append(replayed, *shot.Aim)
		j.stage("replays of "+string(f.Rule), s, replays)
		if _, err := j.repeat(ctx, s, f, shot, replays, true); err != nil {
			return err
		}
	}
	return nil
}

// candidates returns the points worth trying as the finding's case, the likeliest
// first: one that broke the rule both with a hold and without does not depend on
// how fast its thread goes on.
func (f *finding) candidates() []probes.Shot {
	slices.SortFunc(f.shots, func(a, b probes.Shot) int { return a.Index - b.Index })
	held := slices.DeleteFunc(slices.Clone(f.shots), func(shot probes.Shot) bool { return shot.Aim.Hold == 0 })
	var steady, others []probes.Shot
	for _, shot := range f.shots {
		switch {
		case shot.Aim.Hold > 0:
		case slices.ContainsFunc(held, func(twin probes.Shot) bool { return twin.Aim.Point == shot.Aim.Point }):
			steady = append(steady, shot)
		default:
			others = append(others, shot)
		}
	}
	plain := slices.Concat(steady, others)
	return slices.Concat(plain[:min(len(plain), plainAuditions)], held[:min(len(held), heldAuditions)])
}

// audition returns the point that replays best, preferring one with no hold.
func (j *job) audition(ctx context.Context, s *side, f *finding) (probes.Shot, error) {
	shots := f.candidates()
	best, bestScore := shots[0], 0
	if len(shots) == 1 {
		return best, nil
	}
	for _, shot := range shots {
		score := 0
		for round := 0; round < auditionRounds && score == round*roundTries; round++ {
			reproduced, err := j.repeat(ctx, s, f, shot, roundTries, false)
			if err != nil {
				return best, err
			}
			score += reproduced
		}
		if score > bestScore {
			best, bestScore = shot, score
		}
		if score == auditionRounds*roundTries {
			break
		}
	}
	return best, nil
}

// repeat runs a shot n times, and returns how often it broke the finding's rule.
func (j *job) repeat(ctx context.Context, s *side, f *finding, shot probes.Shot, n int, keep bool) (int, error) {
	jobs := j.Jobs
	if f.slow && f.Rule == "exit_within" && !j.scenario.Target.Network {
		jobs = max(jobs, slowJobs)
	}
	shot.Purpose = probes.Replay
	var reproduced atomic.Int32
	err := j.inParallel(ctx, jobs, n, nil, func(ctx context.Context, _ int) error {
		trial, err := j.aim(ctx, s, shot)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(s.Scenario.Judge(trial).Violations(), func(v scenarios.Ruling) bool { return v.Rule == f.Rule }) {
			reproduced.Add(1)
		}
		if keep {
			_, err = j.keep(s, trial)
		}
		return err
	})
	return int(reproduced.Load()), err
}
