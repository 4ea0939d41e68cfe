package session

import (
	"context"
	"sync/atomic"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// mostInterruptions is how many trials the interceptor may spoil before ptrace takes its place.
// They are those whose signal came within a held call, which must not go untested.
const mostInterruptions = 3

// holding is what the trials so far have shown of how calls must be held. It goes for all
// sides, so that they run alike. It is safe for concurrent use.
type holding struct {
	folders       atomic.Bool
	interruptions atomic.Int32
}

func (h *holding) now() wire.Interception {
	return wire.Interception{Folders: h.folders.Load(), ByPtrace: h.interruptions.Load() >= mostInterruptions}
}

// Run runs one trial, and runs it again if racewindow itself spoilt it. It is safe for
// concurrent use.
func (s *Session) Run(ctx context.Context, planned plan.Trial) (*probes.Trial, error) {
	result, err := s.run(ctx, planned)
	if err != nil {
		return nil, err
	}
	return &result.Trial, nil
}

func (s *Session) run(ctx context.Context, planned plan.Trial) (*wire.Result, error) {
	for disturbances := 0; ; {
		held := s.group.holding.now()
		held.Untagged = disturbances >= mostInterruptions
		s.launches.begin()
		result, err := s.probe.Run(ctx, planned.With(held).Plan)
		if err != nil {
			return nil, err
		}
		s.launches.end(result.CPUShare)
		if err := s.parseFiles(ctx, result); err != nil {
			return nil, err
		}
		result.Bodies = nil
		trial := s.label(&result.Trial, planned)
		switch {
		case result.Disturbed:
			disturbances++
		case result.Interrupted:
			s.group.holding.interruptions.Add(1)
		case trial.WatchedLate && !held.Folders: // the target made a watched folder anew
			s.group.holding.folders.Store(true)
			if trial.Purpose == probes.Measure && judge.NewSurvey(s.Model).Judge(trial).Verdict == scenarios.Violated {
				return result, nil
			}
		default:
			return result, nil
		}
	}
}
