package draft

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
)

const (
	watches = 3
	runFor  = 500 * time.Millisecond
	waitFor = 3 * time.Second // for the exit of a target that has been seen to hang
)

// observed is what the draft is made from.
type observed struct {
	trials   []*probes.Trial
	faults   []string // for each rule that they broke, how
	cwd      string
	finishes bool // it ended well by itself, so there are no trials
	ports    []wire.Port
}

func observe(ctx context.Context, s *session.Session) (seen observed, err error) {
	answers, err := s.Inquire(ctx, wire.Inquiry{Ports: true})
	if err != nil {
		return seen, s.Explain(err)
	}
	watch := plan.Diagnosis{Delay: runFor}
	for len(seen.trials) < watches {
		trial, err := s.Run(ctx, s.Template.Diagnostic(watch))
		switch {
		case err != nil:
			return seen, s.Explain(err)
		case trial.Ending == probes.ExitedEarly && *trial.Main().Exit == probes.Status{} && s.Scenario.Ready == nil:
			return observed{finishes: true}, nil
		case trial.Ending != probes.Complete:
			problem := s.Model.Unfitness(trial)
			for _, line := range trial.Main().Output {
				problem += "\n  " + line.Text
			}
			return seen, fmt.Errorf("%w, as %s", ErrUnfit, problem)
		default:
			seen.trials = append(seen.trials, trial)
			if trial.Main().AtKill != nil { // only the whole grace tells a hang from a long drain
				watch.GraceLimit = waitFor
			}
		}
	}
	seen.faults = faultsIn(seen.trials, s.Model)
	seen.cwd = s.Template.Base.Shell.Cwd
	seen.ports = slices.DeleteFunc(answers.Ports, seen.isRandom)
	return seen, nil
}

// faultsIn judges the trials as a run would, and words the first violation of each rule.
func faultsIn(trials []*probes.Trial, model judge.Model) (faults []string) {
	var broken []judge.Ruling
	for _, t := range trials {
		for _, violation := range judge.NewSurvey(model).Judge(t).Violations() {
			if !slices.ContainsFunc(broken, func(r judge.Ruling) bool { return r.Rule == violation.Rule }) {
				broken = append(broken, violation)
				faults = append(faults, fmt.Sprintf("%s: %s", violation.Rule, words.OneLine(violation.Reason)))
			}
		}
	}
	return faults
}

// isRandom reports whether the kernel chose a port, which is then another at each launch.
func (seen observed) isRandom(port wire.Port) bool {
	const firstEphemeral = 32768
	_, askedForIt := seen.boundAfter(port)
	return port.Number >= firstEphemeral && !askedForIt
}

// boundAfter returns how long after it was up the program bound a port. That is mostly negative.
func (seen observed) boundAfter(port wire.Port) (after time.Duration, wasSeen bool) {
	t := seen.trials[0]
	ready, _ := t.First(probes.Ready)
	for _, touch := range t.Trace().Activity.Touches {
		if touch.Action == probes.Bound && touch.Path == strconv.Itoa(port.Number) {
			return touch.First - ready.At, true
		}
	}
	return -ready.At, false
}
