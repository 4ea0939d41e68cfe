package analysis

import (
	"fmt"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// lateEvent is how long after the poll's hit an event must be read to count as late.
const lateEvent = time.Millisecond

// Measures is what the trials of a side measured, added up and not yet estimated from.
type Measures struct {
	Starts        Count
	LateStarts    Count
	AfterSentinel Count
	Ties          Count
	NoHandler     int // trials in which the target died of the signal, with no handler
	slowedToDeath int

	Endings map[string]int // how the target ended → trials; each of several programs counts

	Clients        []*Client
	loadIsJudged   bool // a rule says how its commands may end
	loadEndedEarly int
	helperFailures map[string]int

	Traced        bool        // some trial was slowed by following its forks or calls
	Paused        bool        // in some, racewindow paused the target or held a thread of it
	FoldersTraced int         // trials that were traced only to hold the makers of folders
	Polled        int         // windows that only the poll saw
	PollGaps      map[int]int // the time between polls in µs → how often
	LateEvents    int         // sentinels that the poll saw well before their event was read

	// Of the first trial that got far enough to have them.
	Target  *probes.Process
	Watched map[probes.Name]string
}

// Count is how many trials had any of a thing, and how many there were in all.
type Count struct {
	Trials int
	Total  int
}

func (c *Count) add(n int) {
	c.Trials += min(n, 1)
	c.Total += n
}

func newMeasures(model judge.Model) Measures {
	return Measures{
		Endings:        map[string]int{},
		Clients:        newClients(model),
		loadIsJudged:   model.HasRule(func(t judge.Traits) bool { return t.JudgesCommands }),
		helperFailures: map[string]int{},
		PollGaps:       map[int]int{},
	}
}

func (m *Measures) measure(t Judged) {
	if m.Target == nil {
		m.Target = t.Main().AtSignal
		m.Watched = t.Watched
	}
	if t.Counted {
		m.Starts.add(len(t.Starts))
		m.LateStarts.add(t.LateStarts)
		m.AfterSentinel.add(t.AfterSentinel)
		m.Ties.add(t.Ties)
	}
	if t.NoHandler {
		m.NoHandler++
	}
	if judge.SlowedToDeath(t.Trial) {
		m.slowedToDeath++
	}
	if len(t.Programs) == 0 { // it failed before any was launched
		m.Endings[EndingOf(t.Trial, "")]++
	}
	for _, p := range t.Programs {
		m.Endings[EndingOf(t.Trial, p.Name)]++
	}
	m.addClients(t.Trial)
	m.addHelpers(t.Trial)
	m.addInstrument(t)
}

// addHelpers counts the load and the hooks that did not end well, other than
// by racewindow's signal. No rule judges that.
func (m *Measures) addHelpers(t *probes.Trial) {
	signal, stopped := t.First(probes.Stopped)
	for _, helper := range t.Helpers {
		switch isLoad := wire.IsLoadKey(helper.Key); {
		case !stopped || helper.Died || judge.EndedAsAsked(helper) || helper.Sent == "KILL":
		case isLoad && helper.Ended < signal.At:
			m.loadEndedEarly++
		case isLoad && m.loadIsJudged:
		case helper.Status != probes.Status{}:
			m.helperFailures[fmt.Sprintf("%s ended with %v", helper.Key, helper.Status)]++
		}
	}
}

// addInstrument takes in how the trial was observed.
func (m *Measures) addInstrument(t Judged) {
	switch t.Trace().Level {
	case probes.TraceForks, probes.TraceCalls:
		m.Traced = true
	case probes.TraceFolders:
		m.FoldersTraced++
	case probes.Untraced:
	}
	m.Paused = m.Paused || len(t.Pauses()) > 0
	if t.Polled {
		m.Polled++
	}
	if t.Poll == nil {
		return
	}
	for gap, n := range t.Poll.Gaps {
		m.PollGaps[gap] += n
	}
	if t.Sentinel != nil && t.Poll.FirstHit != 0 && t.Sentinel.At-t.Poll.FirstHit > lateEvent {
		m.LateEvents++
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
	Delay   *time.Duration // from ready to the signal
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
	for _, violation := range t.Violations() {
		row.Broken = append(row.Broken, violation.Rule)
	}
	return row
}
