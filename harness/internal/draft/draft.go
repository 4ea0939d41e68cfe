// Package draft watches a program start and stop, and drafts its scenario.
package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	watches = 3
	runFor  = 500 * time.Millisecond
	waitFor = 3 * time.Second // for the target to go idle, and to exit
)

// ErrUnfit is a target that could not be watched.
var ErrUnfit = errors.New("no scenario was written")

// observed is what the draft is made from.
type observed struct {
	trials    []*probes.Trial
	cwd       string
	neverIdle bool
	finishes  bool // it ended well by itself, so there are no trials
	ports     []wire.Port
}

// Write returns a scenario for a file in folder. What the given one says stands in it, in
// place of any guess.
func Write(ctx context.Context, given *scenarios.Scenario, runtime, folder string, log func(string)) (string, error) {
	// It is watched under the first of its stoppers.
	config := session.Config{Scenario: given.Variants()[0], Runtime: runtime, Sides: []store.Side{{}}, Log: log}
	group, err := session.Open(ctx, config)
	if err != nil {
		return "", err
	}
	defer group.Close()
	log(fmt.Sprintf("looking for its ports, and watching %d starts and stops", watches))
	seen, err := observe(ctx, group.Sessions[0], given.Ready != nil)
	if err != nil {
		return "", err
	}
	file, err := newSheet(given, folder)
	if err != nil {
		return "", err
	}
	from := fmt.Sprintf("%d starts and stops", watches)
	if seen.finishes {
		from = "a run to its end"
		file.guessFinishing()
	} else {
		file.guessServing(seen.ports)
		file.guessWork(seen)
		file.guessEnding(seen.trials)
	}
	text := fmt.Sprintf("# Drafted by racewindow init from %s. Check each guess.\n%s", from, file)
	_, err = scenarios.Parse("the draft", []byte(text))
	return text, err
}

func observe(ctx context.Context, s *session.Session, readyIsGiven bool) (seen observed, err error) {
	answers, err := s.Inquire(ctx, wire.Inquiry{Ports: true})
	if err != nil {
		return seen, s.Explain(err)
	}
	watch := plan.Diagnosis{Delay: runFor, GraceLimit: waitFor}
	if !readyIsGiven { // it may go idle long before it listens
		watch.ReadyLimit = waitFor
		watch.Delay += answers.Listening
	}
	for len(seen.trials) < watches {
		trial, err := s.Run(ctx, s.Template.Diagnostic(watch))
		switch {
		case err != nil:
			return seen, s.Explain(err)
		case trial.Ending == probes.NeverReady && !readyIsGiven: // it is always busy
			watch.ReadyAtExec = true
		case trial.Ending == probes.ExitedEarly && *trial.Main().Exit == probes.Status{} && !readyIsGiven:
			return observed{finishes: true}, nil
		case trial.Ending != probes.Complete:
			problem := s.Model.Unfitness(trial)
			for _, line := range trial.Main().Output {
				problem += "\n  " + line.Text
			}
			return seen, fmt.Errorf("%w, as %s", ErrUnfit, problem)
		default:
			seen.trials = append(seen.trials, trial)
		}
	}
	seen.cwd = s.Template.Base.Shell.Cwd
	seen.neverIdle = watch.ReadyAtExec
	seen.ports = answers.Ports
	return seen, nil
}

func (s *sheet) guessFinishing() {
	s.guess("target.finishes", suggestion{"true", "it ended by itself"})
	if !s.has("stop.signal") {
		s.guess("stop.as", suggestion{"ctrl-c", "as a tool is mostly stopped"})
	}
	s.hint("restart", suggestion{"true", "if it must be possible to run it again"})
	s.guess("expect.intact", suggestion{"[{replaced: true}]", "no file that it replaces may be left half written"})
}

func (s *sheet) guessWork(seen observed) {
	g := guess(seen.trials, seen.cwd)
	s.guess("ready", g.ready)
	if seen.neverIdle && !s.has("ready") {
		s.guess("ready", suggestion{`{exec: "."}`, "it never went idle, so time counts from its launch"})
		s.guess("stop.delay", suggestion{"500ms..520ms", "long enough for it to start"})
	}
	s.hint("ready", suggestion{"{line: listening}", "nothing looked like readiness; it counts as ready when idle"})
	s.guess("sentinel", g.sentinel)
	s.hint("sentinel", suggestion{"{file: stopping}", "nothing showed that it was stopping"})
	if !s.has("workers.start") { // or the guessed end might be that of another start
		s.guess("workers.start", g.start)
		s.guess("workers.done", g.done)
		if g.firstStart > 0 {
			s.guess("stop.delay", suggestion{fmt.Sprintf("0ms..%v", g.firstStart), "long enough for workers to start"})
		}
	}
	if s.has("workers.start") && s.has("sentinel") {
		s.guess("expect.starts_after_sentinel", suggestion{"0", "no worker may start once it is stopping"})
	}
	if s.has("workers.done") {
		s.guess("expect.unfinished", suggestion{"0", "every started worker must finish"})
	}
	if len(g.locks) > 0 {
		s.guess("expect.leftovers", suggestion{quote(g.locks), "these look like lock or pid files"})
	}
}

func (s *sheet) guessEnding(trials []*probes.Trial) {
	s.add(entry{key: "expect.orphans", value: "0"})
	var endings []string
	for _, t := range trials {
		if ending := scenarios.Ending(*t.Main().Exit).String(); t.Main().AtKill == nil && !slices.Contains(endings, ending) {
			endings = append(endings, ending)
		}
	}
	if len(endings) > 0 {
		s.guess("expect.exit", suggestion{list(endings), "how it ended"})
	} else {
		s.guess("expect.exit_within", suggestion{waitFor.String(), "it had not ended by then, and was killed"})
	}
}
