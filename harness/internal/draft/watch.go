package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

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
	// runLongFor is for a program whose jobs are so slow that few start in that time.
	runLongFor = 4 * time.Second
	waitFor    = 3 * time.Second // for the exit of a target that has been seen to hang
	slowLook   = 8 * time.Second
)

// observed is what the draft is made from.
type observed struct {
	trials     []*probes.Trial
	ranFor     time.Duration // before each was stopped
	onTerminal bool
	programs   []string // those whose markers are looked for
	faults     []string // for each rule that they broke, how
	cwd        string
	finishes   bool // it ended well by itself, so there are no trials
	ports      []wire.Port
}

var errFinishes = errors.New("the target ends by itself")

func observe(ctx context.Context, s *session.Session) (seen observed, err error) {
	seen = observed{cwd: s.Template.Base.Shell.Cwd, programs: s.Own()}
	if s.RunTime > 0 {
		return observed{finishes: true}, nil
	}
	if seen.ports, err = s.Ports(ctx); err != nil {
		return seen, err
	}
	watch, err := seen.findHowToWatch(ctx, s)
	// Several programs are slow to start, and only markers need more than one look.
	if err == nil && (s.Model.Outline.IsLone() || seen.guesses().start.value != "") {
		err = seen.watchAgain(ctx, s, watch)
	}
	if errors.Is(err, errFinishes) {
		return observed{finishes: true}, nil
	} else if err != nil {
		return seen, err
	}
	seen.faults = faultsIn(seen.trials, s.Model)
	seen.ports = slices.DeleteFunc(seen.ports, seen.isRandom)
	return seen, nil
}

// findHowToWatch makes the first trial. If that shows no series of jobs with their ends, a terminal or a longer run may.
func (seen *observed) findHowToWatch(ctx context.Context, s *session.Session) (watch plan.Diagnosis, err error) {
	var g guesses // from the trial that is kept
	look := func(next plan.Diagnosis) error {
		trial, err := watchOnce(ctx, s, next)
		if err != nil {
			return err
		}
		if !next.Terminal || watch.Terminal || seen.linesBeforeSignal(trial, "") > seen.linesBeforeSignal(seen.trials[0], "") {
			watch, seen.trials, seen.ranFor, seen.onTerminal = next, []*probes.Trial{trial}, next.Delay, next.Terminal
			g = seen.guesses()
		}
		if trial.Main().AtKill != nil { // only the whole grace tells a hang from a long drain
			watch.GraceLimit = waitFor
		}
		return nil
	}
	began := time.Now()
	if err := look(plan.Diagnosis{Delay: runFor}); err != nil || g.done.value != "" {
		return watch, err
	}
	// A slow stack that serves is tested by its requests, and further looks would take all of an audit's time.
	if !s.Model.Outline.IsLone() && time.Since(began) > slowLook && slices.ContainsFunc(seen.ports, func(p wire.Port) bool { return p.Load != nil }) {
		return watch, nil
	}
	if next := watch; g.start.value == "" && seen.linesBeforeSignal(seen.trials[0], "stdout") == 0 {
		next.Terminal = true
		err = look(next)
	}
	if next := watch; err == nil && g.done.value == "" && g.hintsAtWork {
		short, shortWatch, hadStart := *seen, watch, g.start.value != ""
		next.Delay = runLongFor
		if err = look(next); hadStart && g.done.value == "" { // it has shown no more
			*seen, watch = short, shortWatch
		}
	}
	return watch, err
}

// watchAgain makes the other trials. Long ones mostly wait, and so run side by side.
func (seen *observed) watchAgain(ctx context.Context, s *session.Session, watch plan.Diagnosis) error {
	var all errgroup.Group
	if watch.Delay == runFor || s.Scenario.Target.Network {
		all.SetLimit(1)
	}
	more := make([]*probes.Trial, watches-1)
	for i := range more {
		all.Go(func() (err error) {
			more[i], err = watchOnce(ctx, s, watch)
			return err
		})
	}
	err := all.Wait()
	seen.trials = append(seen.trials, more...)
	return err
}

func watchOnce(ctx context.Context, s *session.Session, watch plan.Diagnosis) (*probes.Trial, error) {
	trial, err := s.Run(ctx, s.Template.Diagnostic(watch))
	switch {
	case err != nil:
		return nil, s.Explain(err)
	case trial.Ending == probes.ExitedEarly && *trial.Main().Exit == probes.Status{} && s.Scenario.Ready == nil:
		return nil, errFinishes
	case trial.Ending != probes.Complete:
		problem := s.Model.Unfitness(trial)
		for _, line := range trial.Main().Output {
			problem += "\n  " + line.Text
		}
		return nil, fmt.Errorf("%w, as %s", ErrUnfit, problem)
	}
	return trial, nil
}

// linesBeforeSignal counts those of a stream, or of any.
func (seen observed) linesBeforeSignal(t *probes.Trial, stream string) (n int) {
	for _, program := range seen.programs {
		signal, _ := t.FirstOf(program, 0, probes.Stopped)
		for _, line := range t.Life(program, 0).Output {
			if line.At < signal.At && strings.HasSuffix(line.Stream, stream) {
				n++
			}
		}
	}
	return n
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
	return port.Number >= firstEphemeral && !askedForIt && !port.Published
}

// boundAfter returns how long after it was up the program bound a port. That is mostly negative.
func (seen observed) boundAfter(port wire.Port) (after time.Duration, wasSeen bool) {
	t := seen.trials[0]
	ready, _ := t.First(probes.Ready)
	for _, touch := range touchesOf(t, port.Program) {
		if touch.Action == probes.Bound && touch.Path == strconv.Itoa(port.Number) {
			return touch.First - ready.At, true
		}
	}
	return -ready.At, false
}
