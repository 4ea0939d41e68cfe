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
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// ErrUnfit is a target that could not be watched.
var ErrUnfit = errors.New("no scenario was written")

// Draft is a scenario that has been guessed, with how sure the guesses are.
type Draft struct {
	Text string
	// Scenario is that text, parsed. What was given stands in it without its secrets.
	Scenario *scenarios.Scenario
	Ports    []wire.Port
	RanFor   time.Duration // before each watched stop
	FewJobs  time.Duration // how long after ready a few jobs have started
	Faults   []string      // for each rule that was broken while it was watched, how

	// PairsWork is set if each job that was seen to start was also seen to end, but for those at the stop.
	PairsWork bool
	// IsSentinelFinal is set if its sentinel says that no more work will start, and not only that the stop has begun.
	IsSentinelFinal bool
	// NeedsTerminal is set if its markers sit in a buffer without one.
	NeedsTerminal bool
}

// Write opens a session for [Of]. Its errors have no secret.
func Write(ctx context.Context, given *scenarios.Scenario, runtime, folder string, log func(string)) (Draft, error) {
	given, err := mask.Supply(given)
	if err != nil {
		return Draft{}, err
	}
	known := mask.Of(given)
	config := session.Config{
		Scenario:    given.Variants()[0], // it is watched under the first of its stoppers
		Secrets:     known,
		Runtime:     runtime,
		Sides:       []store.Side{{}},
		Undisturbed: true,
		Log:         func(message string) { log(known.Text(message)) },
	}
	group, err := session.Open(ctx, config)
	if err != nil {
		return Draft{}, known.Error(err)
	}
	defer group.Close()
	config.Log("looking for its ports, and watching it start and stop")
	d, err := Of(ctx, group.Sessions[0], given, known, folder)
	for _, fault := range d.Faults {
		config.Log("it went wrong while it was watched: " + fault)
	}
	return d, known.Error(err)
}

// Of watches the programs of a session, and drafts their scenario for a file in folder. What the given one says
// stands in it, in place of any guess, but for its secrets.
func Of(ctx context.Context, s *session.Session, given *scenarios.Scenario, known *mask.Secrets, folder string) (Draft, error) {
	seen, err := observe(ctx, s)
	if err != nil {
		return Draft{}, err
	}
	redactor := known.Redactor()
	seen.trials, seen.faults = secrets.Mask(redactor, seen.trials), secrets.Mask(redactor, seen.faults)
	return seen.draft(known.Scenario(given), folder)
}

func (seen observed) draft(given *scenarios.Scenario, folder string) (d Draft, err error) {
	file, err := newSheet(given, folder)
	if err != nil {
		return d, err
	}
	d = Draft{Ports: seen.ports, RanFor: seen.ranFor, Faults: seen.faults}
	from := words.Count(len(seen.trials), "trial")
	if seen.finishes {
		from = "a run to its end"
		file.guessFinishing()
	} else {
		g := seen.guesses()
		if !given.HasPrograms() { // each of several is ready by its probes, or is watched
			file.guessReady(seen, g)
		}
		file.guessLoad(seen.ports)
		file.guessWork(g)
		d.PairsWork, d.IsSentinelFinal, d.NeedsTerminal = g.pairsWork, g.isSentinelFinal, seen.onTerminal && g.start.value != ""
		if d.FewJobs = g.firstStart; d.NeedsTerminal {
			file.guessTerminal(g.program)
		}
	}
	d.Text = fmt.Sprintf("# Drafted by racewindow from %s. Check each guess.\n", from)
	for _, fault := range seen.faults {
		d.Text += "# It went wrong while it was watched: " + fault + "\n"
	}
	d.Text += file.String()
	d.Scenario, err = scenarios.Parse("the draft", []byte(d.Text))
	return d, err
}

func (s *sheet) guessTerminal(program string) {
	const why = "without a terminal, it keeps its lines in a buffer"
	if program == "" {
		s.guess("target.tty", suggestion{"true", why})
	} else {
		s.guess("programs."+program, suggestion{"{tty: true}", why})
	}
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
		delay := max(0, seen.ranFor-after).Round(step)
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
	if len(g.leftovers) > 0 {
		s.guess("expect.leftovers", suggestion{quote(g.leftovers), "a whole stop leaves none of these lock, pid or temporary files"})
	}
}
