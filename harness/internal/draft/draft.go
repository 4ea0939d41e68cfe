// Package draft watches a program start and stop, and drafts its scenario.
package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios"
)

// ErrUnfit is a target that could not be watched.
var ErrUnfit = errors.New("no scenario was written")

// Write returns a scenario for a file in folder. What the given one says stands in it, in
// place of any guess, but for its secrets: the variables that are to hold those are returned too.
func Write(
	ctx context.Context, given *scenarios.Scenario, runtime, folder string, log func(string),
) (text string, variables []string, err error) {
	if given, err = mask.Supply(given); err != nil {
		return "", nil, err
	}
	known := mask.Of(given)
	seen, err := watch(ctx, session.Config{
		Scenario:    given.Variants()[0], // it is watched under the first of its stoppers
		Secrets:     known,
		Runtime:     runtime,
		Sides:       []store.Side{{}},
		Undisturbed: true,
		Log:         func(message string) { log(known.Text(message)) },
	})
	if err != nil {
		return "", nil, known.Error(err)
	}
	seen.trials, seen.faults = secrets.Mask(known.Redactor(), seen.trials), secrets.Mask(known.Redactor(), seen.faults)
	given = known.Scenario(given)
	text, err = seen.draft(given, folder)
	return text, given.Secrets, err
}

func watch(ctx context.Context, config session.Config) (observed, error) {
	group, err := session.Open(ctx, config)
	if err != nil {
		return observed{}, err
	}
	defer group.Close()
	config.Log(fmt.Sprintf("looking for its ports, and watching %d starts and stops", watches))
	seen, err := observe(ctx, group.Sessions[0])
	for _, fault := range seen.faults {
		config.Log("it went wrong while it was watched: " + fault)
	}
	return seen, err
}

func (seen observed) draft(given *scenarios.Scenario, folder string) (string, error) {
	file, err := newSheet(given, folder)
	if err != nil {
		return "", err
	}
	from := fmt.Sprintf("%d starts and stops", watches)
	if seen.finishes {
		from = "a run to its end"
		file.guessFinishing()
	} else {
		g := guess(seen)
		file.guessReady(seen, g)
		file.guessLoad(seen.ports)
		file.guessWork(g)
	}
	text := fmt.Sprintf("# Drafted by racewindow init from %s. Check each guess.\n", from)
	for _, fault := range seen.faults {
		text += "# It went wrong while it was watched: " + fault + "\n"
	}
	text += file.String()
	_, err = scenarios.Parse("the draft", []byte(text))
	return text, err
}

func (s *sheet) guessFinishing() {
	s.guess("target.finishes", suggestion{"true", "it ended by itself"})
	if !s.has("stop.signal") {
		s.guess("stop.as", suggestion{"ctrl-c", "as a tool is mostly stopped"})
	}
	s.hint("restart", suggestion{"true", "if it must be possible to run it again"})
	s.guess("expect.intact", suggestion{"[{replaced: true}]", "no file that it replaces may be left half written"})
}

// guessReady drafts when the target is up. If a stop went wrong, it has the stops come when that did.
func (s *sheet) guessReady(seen observed, g guesses) {
	ready, after := g.ready, g.readyAfter
	if len(seen.ports) > 0 {
		// Clients wait for their first answer, so under load a port may open before the program is up.
		isLoaded := s.has("load") || slices.ContainsFunc(seen.ports, func(p wire.Port) bool { return p.Load != nil })
		if bound, _ := seen.boundAfter(seen.ports[len(seen.ports)-1]); isLoaded || bound >= -noticing {
			ready, after = readyToServe(seen.ports), bound
		}
	}
	if s.has("ready") {
		after = 0
	}
	s.guess("ready", ready)
	s.hint("ready", suggestion{"{line: listening}", "nothing showed when it was up; racewindow finds that out"})
	if len(seen.faults) > 0 {
		const step, spread = 10 * time.Millisecond, 100 * time.Millisecond
		delay := max(0, runFor-after).Round(step)
		s.guess("stop.delay", suggestion{fmt.Sprintf("%v..%v", delay, delay+spread), "as late as the stops that went wrong"})
	}
}

func (s *sheet) guessWork(g guesses) {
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
