package harness

import (
	"context"
	"errors"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file runs the trials that find something out about the target. They are stored, and
// no statistic counts them.

// investigate runs those that the side's trials call for. Each can change what the next is to be.
func (j *job) investigate(ctx context.Context, s *liveSide) error {
	if err := j.confirm(ctx, s); err != nil {
		return err
	}
	if late, wanted := s.analysis.SettledTrial(); wanted {
		if _, err := j.extra(ctx, s, s.Template.Settled(late)); err != nil {
			return err
		}
	}
	if hung, wanted := s.analysis.OpaqueHang(); wanted {
		if _, err := j.extra(ctx, s, s.Template.Inspected(hung)); err != nil {
			return err
		}
	}
	diagnosis, wanted := s.analysis.Diagnosis()
	if !wanted {
		return nil
	}
	refusal, err := j.extra(ctx, s, s.Template.Diagnostic(diagnosis))
	if refusal != nil {
		j.group.Warn("There was no diagnostic trial: " + refusal.Message)
	}
	return err
}

// confirm runs those that can show a violation to be none.
func (j *job) confirm(ctx context.Context, s *liveSide) error {
	keep := func(trial *probes.Trial, err error) error {
		switch {
		case err != nil:
			return sideError{err, s}
		case trial == nil:
			return nil
		}
		s.analysis.AddExtra(trial)
		return j.recording.trial(trial)
	}
	if s.analysis.DoubtsReference() {
		if err := keep(s.Reference(ctx)); err != nil {
			return err
		}
	}
	if within, wanted := s.analysis.DoubtsQuit(); wanted {
		if err := keep(s.EndsAlone(ctx, within)); err != nil {
			return err
		}
	}
	if polls, wanted := s.analysis.PollTrial(); wanted {
		if _, err := j.extra(ctx, s, s.Template.Settled(polls)); err != nil {
			return err
		}
	}
	return j.tryOnTerminal(ctx, s)
}

// tryOnTerminal finds out whether the target buffers its lines. If it cannot, the report says so.
func (j *job) tryOnTerminal(ctx context.Context, s *liveSide) error {
	for {
		pair, wanted := s.analysis.NextPair()
		if !wanted {
			return nil
		}
		for _, planned := range s.Template.Pair(pair) {
			if refusal, err := j.extra(ctx, s, planned); refusal != nil || err != nil {
				return err
			}
		}
	}
}

// extra runs and stores one. That the probe refuses it is no error of the run.
func (j *job) extra(ctx context.Context, s *liveSide, planned plan.Trial) (refusal *wire.Refusal, err error) {
	if j.manifest.Kind == store.Sweep && !s.investigated {
		s.investigated = true
		j.progress.say("running diagnostic trials")
	}
	trial, err := s.Run(ctx, planned)
	switch {
	case errors.As(err, &refusal):
		return refusal, nil
	case err != nil:
		return nil, sideError{err, s}
	}
	s.analysis.AddExtra(trial)
	return nil, errors.Join(j.recording.trial(trial), j.keepSources(ctx, s, filesOf(trial)))
}
