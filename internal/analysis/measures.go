package analysis

import (
	"fmt"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// lateEvent is how long after the poll's hit an event must be read to count as late.
const lateEvent = time.Millisecond

// Measures is how the trials of a side were observed, and what they measured beyond its [Tally].
type Measures struct {
	Windows       []float64 // in ms, sorted; a missing sentinel is [stats.Missing]
	Paused        bool      // in some trial, racewindow paused a program, or a thread of one
	FoldersTraced int       // trials that were traced only to hold the makers of folders
	LateEvents    int       // sentinels that the poll saw well before their event was read

	pollGaps       map[int]int // the time between polls in µs → how often
	late           lateness
	slowedToDeath  int
	loadEndedEarly int
	helperFailures map[string]int
	spared         map[string]probes.OverLimit // by program
}

func (s *Side) measure(t Judged) {
	if s.Target == nil {
		s.Target = t.Main().AtSignal
		s.Watched = t.Watched
	}
	if t.Counted {
		s.Starts.add(len(t.Starts))
		s.LateStarts.add(t.LateStarts)
		s.StartsAfterSentinel.add(t.AfterSentinel)
		s.Ties.add(t.Ties)
	}
	if t.Window != nil {
		s.Windows = append(s.Windows, words.Milliseconds(*t.Window))
	} else if t.Missing {
		s.Windows = append(s.Windows, stats.Missing)
	}
	if t.NoHandler {
		s.NoHandler++
	}
	if judge.SlowedToDeath(t.Trial) {
		s.slowedToDeath++
	}
	if len(t.Programs) == 0 { // it failed before any was launched
		s.Endings[EndingOf(t.Trial, "")]++
	}
	for _, p := range t.Programs {
		s.Endings[EndingOf(t.Trial, p.Name)]++
		for _, life := range p.Lives {
			if over := life.OverLimit; over != nil && over.Spared != "" {
				s.spared[p.Name] = *over
			}
		}
	}
	s.addDelays(t.Trial)
	s.addClients(t.Trial)
	s.addHelpers(t.Trial)
	s.addInstrument(t)
}

// addHelpers counts the load and the hooks that did not end well, other than
// by racewindow's signal. No rule judges that.
func (s *Side) addHelpers(t *probes.Trial) {
	signal, stopped := t.First(probes.Stopped)
	for _, helper := range t.Helpers {
		switch isLoad := wire.IsLoadKey(helper.Key); {
		case !stopped || helper.Died || judge.EndedAsAsked(helper) || helper.Sent == "KILL":
		case isLoad && helper.Ended < signal.At:
			s.loadEndedEarly++
		case isLoad && s.Model.HasRule(func(t judge.Traits) bool { return t.JudgesCommands }):
		case helper.Key == wire.StopCommandKey && !s.Model.Format1: // it has stopped the program, which may have cut it short
		case helper.Status != probes.Status{}:
			s.helperFailures[fmt.Sprintf("%s ended with %v", helper.Key, helper.Status)]++
		}
	}
}

// addInstrument takes in how the trial was observed.
func (s *Side) addInstrument(t Judged) {
	switch t.Trace().Level {
	case probes.TraceForks, probes.TraceCalls:
		s.Window.Traced = true
	case probes.TraceFolders:
		s.FoldersTraced++
	case probes.Untraced:
	}
	s.Paused = s.Paused || len(t.Pauses()) > 0
	if t.Polled {
		s.Window.Polled++
	}
	if t.Poll == nil {
		return
	}
	for between, n := range t.Poll.Gaps {
		s.pollGaps[between] += n
	}
	if t.Sentinel != nil && t.Poll.FirstHit != 0 && t.Sentinel.At-t.Poll.FirstHit > lateEvent {
		s.LateEvents++
	}
}

// Row is what is kept of every trial.
type Row struct {
	Index   int
	Aim     *probes.Aim
	At      string // where its point lies in the program, if it came there and that is known
	Verdict scenarios.Verdict
	Broken  []scenarios.Rule
	Cause   string // why it is inconclusive

	// Each time is nil if the trial has none.
	Delay   *time.Duration // see [DelayOf]; if that is not known, from ready to the signal
	Window  *time.Duration
	Exit    *time.Duration // from the signal
	Missing bool           // the sentinel was due and never came
	Status  *probes.Status

	Counted       bool // the counts below can be relied on
	Starts        int
	LateStarts    int
	AfterSentinel int
	Ties          int
}

func rowOf(t Judged) Row {
	row := Row{
		Index:         t.Index,
		Aim:           t.Aim,
		Verdict:       t.Verdict,
		Cause:         t.Cause,
		Window:        t.Window,
		Missing:       t.Missing,
		Status:        t.Main().Exit,
		Counted:       t.Counted,
		Starts:        len(t.Starts),
		LateStarts:    t.LateStarts,
		AfterSentinel: t.AfterSentinel,
		Ties:          t.Ties,
	}
	if at, known := At(t.Trial); known && t.Trace().Hit != nil {
		row.At = at.String()
	}
	if signal, stopped := t.First(probes.Stopped); stopped {
		ready, _ := t.First(probes.Ready)
		row.Delay = new(signal.At - ready.At)
		row.Exit = new(judge.StopTook(t.Trial))
	}
	if delay, known := DelayOf(t.Trial); known {
		row.Delay = &delay
	}
	for _, violation := range t.Violations() {
		row.Broken = append(row.Broken, violation.Rule)
	}
	return row
}

// Detail names the rules that the trial broke or, with none, why it is inconclusive.
func (r Row) Detail() string {
	if r.Verdict != scenarios.Violated {
		return r.Cause
	}
	return strings.Trim(fmt.Sprint(r.Broken), "[]")
}
