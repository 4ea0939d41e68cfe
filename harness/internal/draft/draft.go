// Package draft watches a program start and stop, and drafts its scenario.
package draft

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	watches  = 3
	runFor   = 500 * time.Millisecond
	waitFor  = 3 * time.Second // for the target to go idle, and to exit
	guessTag = "guess: "
)

// Write returns a scenario for a file in folder.
func Write(ctx context.Context, scenario *scenarios.Scenario, runtime, folder string, log func(string)) (string, error) {
	group, err := session.Open(ctx, session.Config{Scenario: scenario, Runtime: runtime, Sides: []store.Side{{}}, Log: log})
	if err != nil {
		return "", err
	}
	defer group.Close()
	log(fmt.Sprintf("watching %d starts and stops", watches))
	s := group.Sessions[0]
	watch := plan.Diagnosis{Delay: runFor, ReadyLimit: waitFor, GraceLimit: waitFor}
	var trials []*probes.Trial
	for len(trials) < watches {
		trial, err := s.Run(ctx, s.Template.Diagnostic(watch))
		switch {
		case err != nil:
			return "", s.Explain(err)
		case trial.Ending == probes.NeverReady: // it is always busy
			watch.ReadyAtExec = true
		case trial.Ending != probes.Complete:
			problem := s.Model.Unfitness(trial)
			for _, line := range trial.Output {
				problem += "\n  " + line.Text
			}
			return "", fmt.Errorf("no scenario was written, as %s", problem)
		default:
			trials = append(trials, trial)
		}
	}
	dir, err := filepath.Rel(folder, scenario.Target.Dir)
	if err != nil {
		return "", err
	}
	guessed := guess(trials, s.Template.Target().Shell.Cwd)
	text := compose(scenario.Target.Command, dir, guessed, trials, watch.ReadyAtExec)
	_, err = scenarios.Parse("the draft", []byte(text))
	return text, err
}

func quote[T string | []string](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings always encode
	return strings.ReplaceAll(strings.TrimSpace(text.String()), `","`, `", "`)
}

func compose(command []string, dir string, g guesses, trials []*probes.Trial, neverIdle bool) string {
	var b strings.Builder
	line := func(text, comment string) {
		if comment != "" {
			text = fmt.Sprintf("%-44s # %s", text, comment)
		}
		b.WriteString(text + "\n")
	}
	line(fmt.Sprintf("# Drafted by racewindow init from %d starts and stops. Check each guess.\nversion: 1\ntarget:", len(trials)), "")
	line("  command: "+quote(command), "")
	if dir != "." {
		line("  dir: "+quote(dir), "")
	}
	switch {
	case g.ready.evidence != "":
		line("ready: "+g.ready.evidence, guessTag+g.ready.why)
	case neverIdle:
		line(`ready: {exec: "."}`, guessTag+"it never went idle, so time counts from its launch")
		line("stop: {delay: 500ms..520ms}", guessTag+"long enough for it to start")
	default:
		line("# ready: {line: listening}", "nothing looked like readiness; it counts as ready when idle")
	}
	if g.sentinel.evidence != "" {
		line("sentinel: "+g.sentinel.evidence, guessTag+g.sentinel.why)
	} else {
		line("# sentinel: {file: stopping}", "nothing showed that it was stopping")
	}
	if g.start.evidence != "" {
		if g.firstStart > 0 && !neverIdle {
			line(fmt.Sprintf("stop: {delay: 0ms..%v}", g.firstStart), guessTag+"long enough for workers to start")
		}
		line("workers:", "")
		line("  start: "+g.start.evidence, guessTag+g.start.why)
	}
	if g.done.evidence != "" {
		line("  done: "+g.done.evidence, guessTag+g.done.why)
	}
	line("expect:", "")
	line("  orphans: 0", "")
	if g.start.evidence != "" && g.sentinel.evidence != "" {
		line("  starts_after_sentinel: 0", guessTag+"no worker may start once it is stopping")
	}
	if g.done.evidence != "" {
		line("  unfinished: 0", guessTag+"every started worker must finish")
	}
	if len(g.locks) > 0 {
		line("  leftovers: "+quote(g.locks), guessTag+"these look like lock or pid files")
	}
	var endings []string
	for _, t := range trials {
		if ending := scenarios.Ending(*t.Exit).String(); t.AtKill == nil && !slices.Contains(endings, ending) {
			endings = append(endings, ending)
		}
	}
	if len(endings) > 0 {
		line("  exit: ["+strings.Join(endings, ", ")+"]", guessTag+"how it ended")
	} else {
		line("  exit_within: "+waitFor.String(), guessTag+"it had not ended by then, and was killed")
	}
	return b.String()
}
