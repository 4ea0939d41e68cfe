package analysis

import (
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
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

	InFlight map[probes.Answer]int // requests fully sent before the signal
	Later    map[probes.Answer]int

	Traced        bool        // some trial was slowed by following its forks or calls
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

func newMeasures() Measures {
	return Measures{
		InFlight: map[probes.Answer]int{},
		Later:    map[probes.Answer]int{},
		PollGaps: map[int]int{},
	}
}

func (m *Measures) measure(t Judged) {
	if m.Target == nil {
		m.Target = t.Target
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
	for _, requests := range t.Requests {
		if requests.InFlight {
			m.InFlight[requests.Answer] += requests.Count
		} else {
			m.Later[requests.Answer] += requests.Count
		}
	}
	m.addInstrument(t)
}

// addInstrument takes in how the trial was observed.
func (m *Measures) addInstrument(t Judged) {
	switch t.Tracing {
	case probes.TraceForks, probes.TraceCalls:
		m.Traced = true
	case probes.TraceFolders:
		m.FoldersTraced++
	case probes.Untraced:
	}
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
	Verdict judge.Verdict
	Broken  []judge.RuleName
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
		Status:        t.Exit,
		Counted:       t.Counted,
		Starts:        len(t.Starts),
		LateStarts:    t.LateStarts,
		AfterSentinel: t.AfterSentinel,
		Ties:          t.Ties,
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
