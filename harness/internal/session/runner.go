package session

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// mostInterruptions is how many trials the interceptor may spoil before ptrace takes its place.
// They are those whose signal came within an intercepted call, which must not go untested.
const mostInterruptions = 3

// interception is what the trials so far have shown of how calls must be intercepted. It goes for
// all sides, so that they run alike. It is safe for concurrent use.
type interception struct {
	folders       atomic.Bool
	children      atomic.Bool
	interruptions atomic.Int32
}

func (i *interception) now() wire.Interception {
	return wire.Interception{Folders: i.folders.Load(), Children: i.children.Load(), ByPtrace: i.interruptions.Load() >= mostInterruptions}
}

// prober is what a runner needs of a [wire.Conn].
type prober interface {
	Run(context.Context, wire.Plan) (*wire.Result, error)
	AwaitIdle(context.Context, wire.Idle) error
}

// runner runs one side's trials, and completes their records. It is safe for concurrent use.
type runner struct {
	probe        prober
	source       *source
	model        *judge.Model
	interception *interception
	launches     launches
	results      results
	awaited      awaited
	reloads      atomic.Pointer[plan.Reloads] // nil before the first trial
}

// Run runs one trial, and runs it again if racewindow itself spoilt it.
func (r *runner) Run(ctx context.Context, planned plan.Trial) (*probes.Trial, error) {
	result, err := r.result(ctx, planned)
	if err != nil {
		return nil, err
	}
	return &result.Trial, nil
}

func (r *runner) result(ctx context.Context, planned plan.Trial) (*wire.Result, error) {
	reloads := func() plan.Reloads { return *cmp.Or(r.reloads.Load(), &plan.Reloads{}) }
	planned = planned.Knowing(reloads())
	for disturbances := 0; ; {
		asked := r.interception.now()
		asked.Untagged = disturbances >= mostInterruptions
		r.launches.begin()
		result, err := r.probe.Run(ctx, planned.With(asked).NotAwaiting(r.awaited.isHopeless).Plan)
		if err != nil {
			return nil, err
		}
		r.launches.end(result.CPUShare)
		r.awaited.add(result.Trial.Clients)
		r.reloads.Store(new(reloads().After(planned, &result.Trial))) // what another trial adds meanwhile is only learnt again
		if err := r.parseFiles(ctx, result); err != nil {
			return nil, err
		}
		result.Bodies = nil
		trial := r.label(&result.Trial, planned)
		switch isBeforeTrials := trial.Purpose == probes.Watched || trial.Purpose == probes.Undisturbed; {
		case trial.CutShort && isBeforeTrials: // with no stop, so every trial would go the same way
			return nil, &wire.Refusal{Key: "target", Message: trial.Problem}
		case result.Disturbed:
			disturbances++
		case result.Interrupted:
			r.interception.interruptions.Add(1)
		case result.ChildrenUnseen && !asked.Children && !r.model.Watches(probes.Sentinel): // tracing would lengthen a window
			r.interception.children.Store(true)
		case trial.WatchedLate && !asked.Folders: // the target made a watched folder anew
			r.interception.folders.Store(true)
			if trial.Purpose == probes.Measure && judge.NewSurvey(*r.model).Judge(trial).Verdict == scenarios.Violated {
				return result, nil
			}
		default:
			return result, nil
		}
	}
}

// Failed returns the record of a trial that could not be run.
func (r *runner) Failed(planned plan.Trial, problem string) *probes.Trial {
	return r.label(&probes.Trial{Format: probes.Format, Ending: probes.Failed, Problem: problem}, planned)
}

// label adds what the probe was not told: what the trial was for, and of which side.
func (r *runner) label(trial *probes.Trial, planned plan.Trial) *probes.Trial {
	trial.Params = planned.Params
	trial.Side = r.source.Name
	return trial
}
