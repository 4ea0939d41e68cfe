package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Judgement is what one trial shows.
type Judgement struct {
	Verdict scenarios.Verdict
	Cause   string // why it is inconclusive
	Open    bool   // all that left a rule untested was a tie, or a pause of racewindow's
	Rulings []Ruling

	Window  *time.Duration // nil if there is none to measure, or it is missing
	Missing bool           // the sentinel was due and never came
	Polled  bool           // the window is the poll's, for want of an event

	Sentinel      *probes.Event
	Starts        []probes.Event // dated as the scenario says
	DatedStarts   []probes.Event // those, and every other event of a start marker
	Counted       bool           // no start can have been missed; the counts below are set
	LateStarts    int
	AfterSentinel int
	Ties          int // starts that cannot be placed against the signal or the sentinel

	NoHandler bool // a program died of its signal with no handler installed

	Recovered      bool          // there was a restart, and all did
	RecoveredAfter time.Duration // from the launch of that
}

// Violations returns the rulings that are Broken.
func (j Judgement) Violations() (violations []Ruling) {
	for _, ruling := range j.Rulings {
		if ruling.Outcome == Broken {
			violations = append(violations, ruling)
		}
	}
	return violations
}

// Violation returns the ruling by which a rule was broken, if it was.
func (j Judgement) Violation(rule scenarios.Rule) (violation Ruling, broken bool) {
	for _, ruling := range j.Violations() {
		if ruling.Rule == rule {
			return ruling, true
		}
	}
	return Ruling{}, false
}

// doubt keeps the trial from having held. The first cause is the one reported.
func (j *Judgement) doubt(cause string) {
	j.Verdict = scenarios.Worst(j.Verdict, scenarios.Inconclusive)
	if j.Cause == "" || j.Open {
		j.Cause = cause
	}
	j.Open = false
}

func (m Model) judge(t *probes.Trial, others known) Judgement {
	h := m.read(t, others)
	j := Judgement{Verdict: scenarios.Held}
	if cause := cmp.Or(h.Unfit, deadService(t)); cause != "" {
		j.doubt(cause)
	}
	for _, rule := range m.Rules {
		switch {
		case h.Unfit == "", rule.AtLaunch && t.Ending == probes.NeverReady && failedBeforeSignal(t) == nil:
			j.addRuling(rule.Name, h.blameDisk(rule.Judge(h)))
		case h.standing == allStands, h.standing == beginningStands && rule.Cumulative:
			if ruling := rule.Judge(h); ruling.Outcome == Broken {
				j.addRuling(rule.Name, ruling)
			}
		}
	}
	if h.Unfit == "" {
		j.addMeasures(h)
	}
	return j
}

func (j *Judgement) addRuling(rule scenarios.Rule, ruling Ruling) {
	ruling.Rule = rule
	j.Rulings = append(j.Rulings, ruling)
	switch ruling.Outcome {
	case Broken:
		j.Verdict = scenarios.Violated
	case Unknown, Suspect:
		j.doubt(ruling.Reason)
	case Tied, Paused:
		if j.Cause == "" {
			j.doubt(ruling.Reason)
			j.Open = true
		}
	case Kept, Idle, NotApplicable:
	}
}

func (j *Judgement) addMeasures(h *History) {
	j.Window = h.Window
	j.Missing = h.SentinelMissing
	j.Polled = h.WindowPolled
	j.Sentinel = h.Sentinel
	j.Starts = h.Starts.Sure
	j.DatedStarts = h.DatedStarts

	if h.Restarted() && h.Recovery().Outcome == Kept {
		j.Recovered = true
		j.RecoveredAfter = h.recoveryTook()
	}
	j.NoHandler = slices.ContainsFunc(h.FirstLives(), func(l Life) bool {
		return l.diedOfSignal() && l.AtSignal != nil && !l.hadHandler()
	})

	if !h.Model.Watches(probes.Start) {
		return
	}
	// Even with no rule on them, the counts are reported, and so must be right.
	if cause := h.Doubt(probes.Start); cause != "" {
		j.doubt(cause)
		return
	}
	j.Counted = true
	j.LateStarts = len(h.LateStarts.Sure)
	j.AfterSentinel = len(h.AfterSentinel.Sure)
	ties := map[probes.Event]bool{}
	for _, start := range slices.Concat(h.LateStarts.Tied, h.AfterSentinel.Tied) {
		ties[start] = true
	}
	j.Ties = len(ties)
}
