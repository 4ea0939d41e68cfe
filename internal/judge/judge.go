package judge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Judgement is what one trial shows.
type Judgement struct {
	Verdict Verdict
	Cause   string // why it is inconclusive
	Rulings []Ruling

	Window  *time.Duration // nil if there is none to measure, or it is missing
	Missing bool           // the sentinel was due and never came
	Polled  bool           // the window is the poll's, for want of an event

	Sentinel      *probes.Event
	Starts        []probes.Event // dated as the scenario says
	Counted       bool           // no start can have been missed; the counts below are set
	LateStarts    int
	AfterSentinel int
	Ties          int // starts that cannot be placed against the signal or the sentinel

	NoHandler bool // the target died of the signal with no handler installed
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
func (j Judgement) Violation(rule RuleName) (violation Ruling, broken bool) {
	for _, ruling := range j.Violations() {
		if ruling.Rule == rule {
			return ruling, true
		}
	}
	return Ruling{}, false
}

// doubt keeps the trial from having held. The first cause is the one reported.
func (j *Judgement) doubt(cause string) {
	j.Verdict = Worst(j.Verdict, Inconclusive)
	j.Cause = cmp.Or(j.Cause, cause)
}

// judge takes the lines of the evidence named in buffered to have no true time.
func (m Model) judge(t *probes.Trial, buffered []probes.Name) Judgement {
	h := m.read(t, buffered)
	j := Judgement{Verdict: Held}
	if h.Unfit != "" {
		j.doubt(h.Unfit)
	}
	for _, rule := range m.Rules {
		if h.Unfit == "" || rule.AtLaunch && t.Ending == probes.NeverReady {
			j.addRuling(rule.Name, rule.Judge(h))
		}
	}
	if h.Unfit == "" {
		j.addMeasures(h)
	}
	return j
}

func (j *Judgement) addRuling(rule RuleName, ruling Ruling) {
	ruling.Rule = rule
	j.Rulings = append(j.Rulings, ruling)
	switch ruling.Outcome {
	case Broken:
		j.Verdict = Violated
	case Unknown:
		j.doubt(ruling.Reason)
	case Kept, Idle, NotApplicable:
	}
}

func (j *Judgement) addMeasures(h *History) {
	j.Window = h.Window
	j.Missing = h.SentinelMissing
	j.Polled = h.WindowPolled
	j.Sentinel = h.Sentinel
	j.Starts = h.Starts

	signal := h.model.Signal
	diedOfIt := signal != "" && h.Exit.Signal == signal
	j.NoHandler = diedOfIt && h.Target != nil && !h.Target.Handled.Has(signal)

	if !h.model.Watches(probes.Start) {
		return
	}
	// Even with no rule on them, the counts are reported, and so must be right.
	if cause := h.Doubt(probes.Start); cause != "" {
		j.doubt(cause)
		return
	}
	j.Counted = true
	j.LateStarts = len(h.LateStarts)
	j.AfterSentinel = len(h.AfterSentinel)
	j.Ties = h.ties
}

// Unfitness says why a trial can test nothing, if so.
func (m Model) Unfitness(t *probes.Trial) string {
	_, wasReady := t.First(probes.Ready)
	_, signalled := t.First(probes.Stopped)
	_, exited := t.First(probes.Exited)
	complete := t.Ending == probes.Complete
	switch {
	case t.Stale[probes.Stopped] != "":
		return "the stop file was there before the target started"
	case t.Ending == probes.ExitedEarly && wasReady:
		return fmt.Sprintf("the target ended before the signal, with %v", t.Exit)
	case t.Ending == probes.ExitedEarly:
		return fmt.Sprintf("the target ended before it was ready, with %v", t.Exit)
	case t.Ending == probes.NeverReady:
		return m.whyNeverReady(t)
	case t.Ending == probes.Unreached, complete && t.Aim != nil && t.Hit == nil:
		return "the point was not reached"
	case !complete || !signalled || !exited || t.Exit == nil:
		return cmp.Or(t.Problem, "the trial's record is incomplete")
	}
	return ""
}

func (m Model) whyNeverReady(t *probes.Trial) string {
	const never = "the target never got ready: "
	ready := m.evidence(probes.Ready)
	switch {
	case t.Blind[probes.Ready] != "":
		return whyMissed(t, probes.Ready)
	case ready == nil:
		return never + "it never went idle; say under ready how it shows that it is up"
	default:
		return never + ready.String() + " was not seen"
	}
}
