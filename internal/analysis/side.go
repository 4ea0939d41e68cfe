package analysis

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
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

	Verdict   judge.Verdict
	Doubts    []string // what keeps the side as a whole from having held
	Diagnoses []judge.Diagnosis

	Rows         []Row // one for each trial, as they are stored
	Violated     int
	Inconclusive int
	Causes       map[string]int // of the inconclusive trials
	Rules        []RuleTally    // in the order of the model
	Worst        *Judged        // the first trial with the worst verdict; nil if all held

	Measures
	Sweep *Sweep // nil unless the side was swept

	survey *judge.Survey
}

// Judged is a trial with its judgement.
type Judged struct {
	*probes.Trial
	judge.Judgement
}

// RuleTally is one rule over all trials.
type RuleTally struct {
	Rule          judge.RuleName
	Broken        int
	Tested        int // the trials in which something could have broken it
	Of            int // those, and the ones in which nothing happened that could have
	Example       string
	Untested      string // why no trial tested it
	NotApplicable bool
}

func newSide(run *store.Run, spec store.Side) *Side {
	scenario := run.Scenario.WithDefaults(scenarios.Defaults{ImageSignal: spec.StopSignal})
	model := compiled.Of(scenario).Model
	s := &Side{
		Side:     spec,
		Run:      run,
		Scenario: scenario,
		Model:    model,
		Causes:   map[string]int{},
		Measures: newMeasures(),
		survey:   judge.NewSurvey(model),
	}
	for _, rule := range model.Rules {
		s.Rules = append(s.Rules, RuleTally{Rule: rule.Name, Untested: "no trial got that far"})
	}
	if run.Manifest.Kind == store.Sweep {
		s.Sweep = newSweep()
	}
	return s
}

// Judge judges a trial, stored or new, in the light of all that were stored.
func (s *Side) Judge(t *probes.Trial) Judged { return Judged{t, s.survey.Judge(t)} }

// addToSurvey leaves out replays, which only repeat a trial that is in it.
func (s *Side) addToSurvey(t *probes.Trial) {
	if t.Purpose != probes.Replay {
		s.survey.Add(t)
	}
}

func (s *Side) count(t *probes.Trial) {
	trial := s.Judge(t)
	switch trial.Verdict {
	case judge.Violated:
		s.Violated++
	case judge.Inconclusive:
		s.Inconclusive++
		if _, known := s.Causes[trial.Cause]; !known && len(s.Causes) >= maxCauses {
			trial.Cause = "other causes"
		}
		s.Causes[trial.Cause]++
	case judge.Held:
	}
	if worstSoFar := s.worstVerdict(); judge.Worst(worstSoFar, trial.Verdict) != worstSoFar {
		s.Worst = &trial
	}
	for _, ruling := range trial.Rulings {
		i := slices.IndexFunc(s.Rules, func(r RuleTally) bool { return r.Rule == ruling.Rule })
		s.Rules[i].add(ruling)
	}
	s.Rows = append(s.Rows, rowOf(trial))
	s.measure(trial)
	if s.Sweep != nil && t.Aim != nil {
		s.Sweep.add(trial)
	}
}

func (s *Side) worstVerdict() judge.Verdict {
	if s.Worst == nil {
		return judge.Held
	}
	return s.Worst.Verdict
}

func (r *RuleTally) add(ruling judge.Ruling) {
	switch ruling.Outcome {
	case judge.Broken:
		r.Broken++
		r.Tested++
		r.Of++
		r.Example = cmp.Or(r.Example, ruling.Reason)
	case judge.Kept:
		r.Tested++
		r.Of++
	case judge.Idle:
		r.Of++
	case judge.Unknown, judge.NotApplicable:
		r.NotApplicable = ruling.Outcome == judge.NotApplicable
	}
	r.Untested = ruling.Reason
	if r.Tested > 0 {
		r.Untested = ""
	}
}
