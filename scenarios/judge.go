package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Verdict is the result of a trial or a run.
type Verdict string

// The verdicts, from best to worst.
const (
	Held         Verdict = "held"         // every rule was tested and held
	Inconclusive Verdict = "inconclusive" // a rule could not be tested
	Violated     Verdict = "violated"     // a rule was broken
)

// Worst returns the worse of two verdicts.
func Worst(a, b Verdict) Verdict {
	order := []Verdict{Held, Inconclusive, Violated}
	return order[max(0, slices.Index(order, a), slices.Index(order, b))]
}

// Rule is a key under expect.
type Rule string

// Outcome is what one trial showed of one rule.
type Outcome string

// The outcomes of a rule.
const (
	Kept          Outcome = "kept"
	Broken        Outcome = "broken"
	Unknown       Outcome = "unknown"        // the evidence cannot tell
	Idle          Outcome = "idle"           // nothing happened that could have broken it
	NotApplicable Outcome = "not applicable" // it cannot be broken under this scenario
)

// Ruling is one rule's outcome in one trial.
type Ruling struct {
	Rule    Rule
	Outcome Outcome
	Reason  string // for all but Kept
	Subject string // what tells one way to break the rule from another, such as the orphan's name
}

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
func (j Judgement) Violations() []Ruling {
	return slices.DeleteFunc(slices.Clone(j.Rulings), func(r Ruling) bool { return r.Outcome != Broken })
}

// Rules lists the rules that the scenario's trials are judged by.
func (s *Scenario) Rules() []Rule {
	s = s.WithDefaults(Defaults{})
	var names []Rule
	for _, r := range rules {
		if r.applies(s) {
			names = append(names, r.name)
		}
	}
	return names
}

// Judge judges one trial on its own. [Survey.Judge] also knows what only the
// whole run can show.
func (s *Scenario) Judge(t *probes.Trial) Judgement {
	return judge(s.WithDefaults(Defaults{}), t, nil)
}

func judge(s *Scenario, t *probes.Trial, buffered []probes.Name) Judgement {
	h := readHistory(s, t, buffered)
	j := Judgement{Verdict: Held, Cause: h.unfit}
	if h.unfit != "" {
		j.Verdict = Inconclusive
	}
	for _, r := range rules {
		if !r.applies(s) || h.unfit != "" && (!r.atLaunch || t.Ending != probes.NeverReady) {
			continue
		}
		ruling := r.judge(h)
		ruling.Rule = r.name
		j.Rulings = append(j.Rulings, ruling)
		switch ruling.Outcome {
		case Broken:
			j.Verdict = Violated
		case Unknown:
			j.Verdict, j.Cause = Worst(j.Verdict, Inconclusive), cmp.Or(j.Cause, ruling.Reason)
		}
	}
	if h.unfit != "" {
		return j
	}
	j.Window, j.Missing, j.Polled, j.Sentinel, j.Starts = h.window, h.missing, h.polled, h.sentinel, h.starts
	if s.Workers.Start != nil {
		// Even with no rule on them, the counts are reported, and so must be right.
		if doubt := h.doubt(probes.Start); doubt != "" {
			j.Verdict, j.Cause = Worst(j.Verdict, Inconclusive), cmp.Or(j.Cause, doubt)
		} else {
			j.Counted, j.LateStarts, j.AfterSentinel, j.Ties = true, len(h.late), len(h.afterSentinel), h.ties
		}
	}
	j.NoHandler = t.Exit.Signal == s.Stop.Signal && s.Stop.Signal != "" && t.Target != nil && !t.Target.Handled.Has(s.Stop.Signal)
	return j
}

// unfitness says why a trial can test nothing, if so.
func unfitness(s *Scenario, t *probes.Trial) string {
	_, wasReady := t.First(probes.Ready)
	_, signalled := t.First(probes.Stopped)
	_, exited := t.First(probes.Exited)
	switch {
	case t.Stale[probes.Stopped] != "":
		return "the stop file was there before the target started"
	case t.Ending == probes.ExitedEarly && wasReady:
		return fmt.Sprintf("the target ended before the signal, with %v", t.Exit)
	case t.Ending == probes.ExitedEarly:
		return fmt.Sprintf("the target ended before it was ready, with %v", t.Exit)
	case t.Ending == probes.NeverReady && t.Blind[probes.Ready] != "":
		return missed(t, probes.Ready)
	case t.Ending == probes.NeverReady && s.Ready == nil:
		return "the target never got ready: it never went idle; say under ready how it shows that it is up"
	case t.Ending == probes.NeverReady:
		return fmt.Sprintf("the target never got ready: %v was not seen", s.Ready)
	case t.Ending == probes.Unreached, t.Ending == probes.Complete && t.Aim != nil && t.Hit == nil:
		return "the point was not reached"
	case t.Ending != probes.Complete || !signalled || !exited || t.Exit == nil:
		return cmp.Or(t.Problem, "the trial's record is incomplete")
	}
	return ""
}
