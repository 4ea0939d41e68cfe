package analysis

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// maxCauses bounds the different causes of inconclusive trials that are told apart.
const maxCauses = 20

// Side is what the trials of one version of the target came to. Once [Analyse] has
// returned it, it is only read, and so is safe for concurrent use.
type Side struct {
	store.Side
	Run      *store.Run
	Scenario *scenarios.Scenario // with its defaults
	Model    judge.Model

	Verdict   scenarios.Verdict
	Gaps      []Gap
	Diagnoses []scenarios.Diagnosis

	Rows         []Row // one for each trial, as they are stored
	Violated     int
	Inconclusive int
	open         int            // those of them that only a tie or a pause left so
	Causes       map[string]int // of the inconclusive trials
	Rules        []RuleTally    // in the order of the model
	Worst        *Judged        // the trial that shows the worst verdict best; nil if all held
	Hung         *Judged        // the worst of the violated trials that tell where they hung
	Panicked     *Judged        // the worst of those that have the trace of a panic

	Measures
	Survival Survival
	Stack    *Stack            // nil for a lone target
	Sweep    *Sweep            // nil unless the side was swept
	Replay   *Replay           // nil unless it is a replay of a known case
	Sources  map[string]Source // by the name that a location gives

	survey *judge.Survey
	tested map[ruleSet]int // the rules that a trial tested → trials
}

// ruleSet has a bit for each of a side's rules.
type ruleSet uint64

// Judged is a trial with its judgement.
type Judged struct {
	*probes.Trial
	judge.Judgement
}

// RuleTally is one rule over all trials.
type RuleTally struct {
	Rule     scenarios.Rule
	Broken   int
	Asked    bool // by the scenario as it was written
	Tested   int  // the trials that kept or broke it
	Outcomes map[judge.Outcome]int
	Example  string // the first violation
	Worst    judge.Ruling
	Untested string // why the latest trial that did not test it did not
}

func newSide(run *store.Run, spec store.Side, outline *topology.Outline) *Side {
	scenario := run.Scenario.WithDefaults(scenarios.Defaults{
		Sweep:       run.Manifest.Kind == store.Sweep,
		ImageSignal: spec.StopSignal,
		RunTime:     spec.RunTime,
	})
	model := compile.Model(scenario, outline)
	s := &Side{
		Side:     spec,
		Run:      run,
		Scenario: scenario,
		Model:    model,
		Causes:   map[string]int{},
		Measures: newMeasures(model),
		Survival: Survival{unmatched: map[string]int{}},
		Stack:    newStack(model.Outline),
		Replay:   newReplay(run.Manifest),
		Sources:  map[string]Source{},
		survey:   judge.NewSurvey(model),
		tested:   map[ruleSet]int{},
	}
	for _, rule := range model.Rules {
		s.Rules = append(s.Rules, RuleTally{
			Rule:     rule.Name,
			Asked:    !rule.Supplied || slices.Contains(run.Manifest.Asked, scenarios.Rule(rule.Name)),
			Outcomes: map[judge.Outcome]int{},
			Untested: "no trial got that far",
		})
	}
	if run.Manifest.Kind == store.Sweep {
		s.Sweep = newSweep(run.Manifest.LongHold)
	}
	return s
}

// Judge judges a trial, stored or new, in the light of all that were stored.
func (s *Side) Judge(t *probes.Trial) Judged { return Judged{t, s.survey.Judge(t)} }

// addToSurvey leaves out the trials that only look further into a finding.
func (s *Side) addToSurvey(t *probes.Trial) {
	if !slices.Contains([]probes.Purpose{probes.Replay, probes.Stall, probes.Control}, t.Purpose) {
		s.survey.Add(t)
	}
}

func (s *Side) count(t *probes.Trial) {
	trial := s.Judge(t)
	switch trial.Verdict {
	case scenarios.Violated:
		s.Violated++
	case scenarios.Inconclusive:
		s.Inconclusive++
		if trial.Open {
			s.open++
		}
		if _, known := s.Causes[trial.Cause]; !known && len(s.Causes) >= maxCauses {
			trial.Cause = "other causes"
		}
		s.Causes[trial.Cause]++
	case scenarios.Held:
	}
	s.keepIfWorst(&trial)
	var tested ruleSet
	for _, ruling := range trial.Rulings {
		i := slices.IndexFunc(s.Rules, func(r RuleTally) bool { return r.Rule == ruling.Rule })
		s.Rules[i].add(ruling)
		if ruling.Outcome == judge.Kept || ruling.Outcome == judge.Broken {
			tested |= 1 << i
		}
	}
	s.tested[tested]++
	s.Rows = append(s.Rows, rowOf(trial))
	s.measure(trial)
	s.Survival.add(trial)
	if s.Sweep != nil && t.Aim != nil {
		s.Sweep.add(trial)
	}
	if s.Replay != nil {
		s.Replay.add(trial)
	}
	if s.Stack != nil {
		s.Stack.add(trial)
	}
	if s.Stack != nil && s.Run.Manifest.Kind == store.Timed {
		s.Stack.addFindings(trial)
	}
}

func (s *Side) keepIfWorst(t *Judged) {
	worseThan := func(known *Judged) bool {
		return known == nil || slices.Compare(t.badness(), known.badness()) > 0
	}
	if t.Verdict != scenarios.Held && worseThan(s.Worst) {
		s.Worst = t
	}
	if t.Verdict == scenarios.Violated && Hung(t.Trial) != nil && worseThan(s.Hung) {
		s.Hung = t
	}
	if t.Verdict == scenarios.Violated && Panicked(t.Trial) != nil && worseThan(s.Panicked) {
		s.Panicked = t
	}
}

// TestedBroken counts the trials that tested any of the rules that were broken.
func (s *Side) TestedBroken() (trials int) {
	var broken ruleSet
	for i, r := range s.Rules {
		if r.Broken > 0 {
			broken |= 1 << i
		}
	}
	for tested, n := range s.tested {
		if tested&broken != 0 {
			trials += n
		}
	}
	return trials
}

// badness ranks trials that did not hold: by how many rules they broke, and by how much.
func (t Judged) badness() []float64 {
	switch violations := t.Violations(); {
	case len(violations) > 0:
		return []float64{2, float64(len(violations)), violations[0].Size}
	case t.Open:
		return []float64{0}
	default:
		return []float64{1}
	}
}

func (r *RuleTally) add(ruling judge.Ruling) {
	r.Outcomes[ruling.Outcome]++
	switch ruling.Outcome {
	case judge.Broken:
		r.Broken++
		r.Tested++
		r.Example = cmp.Or(r.Example, ruling.Reason)
		if r.Broken == 1 || ruling.Size > r.Worst.Size {
			r.Worst = ruling
		}
	case judge.Kept:
		r.Tested++
	default:
		if ruling.Outcome == judge.Suspect || r.Outcomes[judge.Suspect] == 0 {
			r.Untested = ruling.Reason
		}
	}
}

// NotApplicable reports whether the rule cannot be broken under the scenario.
func (r RuleTally) NotApplicable() bool { return r.Tested == 0 && r.Outcomes[judge.NotApplicable] > 0 }

// leftOpen counts the trials that were judged by the rule, and did not test it.
func (r RuleTally) leftOpen() (trials int) {
	for _, n := range r.Outcomes {
		trials += n
	}
	return trials - r.Tested
}
