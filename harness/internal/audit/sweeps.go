package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports"
)

// This file has the checks that stop at chosen points.

// quickHandler is a latency so short that a stop seldom finds a request in its handler.
const quickHandler = 20 * time.Millisecond

// holdAnswers puts a request in flight where the handlers are too quick for one to be: it holds the thread that is
// about to write an answer, and sends the signal then.
func (p *planner) holdAnswers(ctx context.Context, timed *reports.Summary) error {
	isQuick := func(c analysis.ClientResult) bool {
		return c.Before != nil && c.Before.Median < float64(quickHandler.Milliseconds())
	}
	if !p.hasRequests() || !slices.ContainsFunc(timed.Requests.Clients, isQuick) {
		return nil
	}
	s := p.loaded()
	s.Stop.Delay = between(0, 100*time.Millisecond)
	step := Step{
		Step:     store.Step{Check: store.CheckDrain, Program: p.loadedProgram(), When: "with an answer held back", IsExtra: true},
		Scenario: s, Time: 2 * p.share, Sweep: true, CallsOnly: true, Only: []string{"write*socket", "send*socket", "write*client", "send*client"},
	}
	s.Stop.Aim = step.Program
	return p.run(ctx, step)
}

// files kills a service that writes documents at each of its calls. How its own stop leaves them, all checks see.
func (p *planner) files(ctx context.Context) error {
	if p.record.Finishes || !slices.ContainsFunc(p.runs, func(run *reports.Summary) bool { return hasTested(run, "intact") }) {
		return nil
	}
	step := store.Step{Check: store.CheckFiles, When: "after KILL", IsAdvice: true}
	return p.run(ctx, Step{Step: step, Scenario: p.killed(p.loaded()), Time: 2 * p.share, Sweep: true, CallsOnly: true})
}

// races shares the time that is left among the user's own programs.
func (p *planner) races(ctx context.Context) error {
	programs := p.Session().Own()
	for i, name := range programs {
		step := Step{Step: store.Step{Check: store.CheckRaces, Program: name, IsExtra: true}, Scenario: p.whole(), Sweep: true}
		if len(p.hung) > 0 || p.alwaysHangsUnderLoad() {
			return p.hindered(step.Step, waitsForCure)
		}
		s := step.Scenario
		s.Stop.Aim = name
		if guess := p.guessed.Scenario; guess != nil && guess.Workers.Start != nil && guess.Workers.Start.Of == name {
			step.Guessed = p.withMarkers(s)
			s.Expect.LateStarts = p.given.Expect.LateStarts // under a hold, any number may start
		}
		// That PID 1 has no handler at first is for start-up to say.
		if step.IsUpOnly = p.wrapped[name]; name == "" && !step.IsUpOnly && len(p.load()) == 0 && p.Session().Model.Outline.Lead().PID1 {
			underInit(s, name)
		}
		step.Time = cmp.Or(p.Left()/time.Duration(len(programs)-i), time.Millisecond)
		if err := p.run(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// alwaysHangsUnderLoad reports whether each point of a sweep would only wait out the grace.
func (p *planner) alwaysHangsUnderLoad() bool {
	return p.drained != nil && slices.ContainsFunc(p.drained.Faults, func(f reports.Fault) bool { return f.Signs.Killed && f.Signs.Always })
}
