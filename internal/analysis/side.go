package analysis

import (
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/gap"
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

	Verdict scenarios.Verdict
	Gaps    []gap.Gap
	Tally
	Measures
	Rows        []Row             // one for each trial, as they are stored
	RuleTallies []RuleTally       // behind Rules
	Faults      []*Fault          // the worst first
	Sweep       *Sweep            // nil unless the side was swept
	Orders      []*OrderFinding   // of a timed run of several programs, by their first trials
	Sources     map[string]Source // by the name that a location gives

	// The trials that stand for the others. Each is nil if there is none.
	Worst        *Judged       // shows the worst verdict best, unless all held
	inspected    *probes.Trial // see [probes.Inspect]
	WorstHang    *Judged       // of the violated trials that tell where they hung
	WorstPanic   *Judged       // of those that have the trace of a panic
	Typical      *Judged       // the first that ran to its end
	Reproduction *Judged       // the first that broke the rule of a replay's case in the way that was saved
	Otherwise    *Judged       // the first of a replay that broke only another rule, or that one in another way

	survey   *judge.Survey
	open     int // the inconclusive trials that only a tie or a pause left so
	clients  []*client
	survival survival
	disk     diskTally
	deploys  deploys
	programs map[string]*program
	led      map[string]bool // the programs that have gone first
	blamed   map[string]bool // and those that have broken a rule of their own
}

// Judged is a trial with its judgement.
type Judged struct {
	*probes.Trial
	judge.Judgement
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
		Gaps:     []gap.Gap{},
		Tally: Tally{
			Causes:     map[string]int{},
			Endings:    map[string]int{},
			Violations: map[scenarios.Rule]int{},
			Rules:      make([]RuleResult, len(model.Rules)),
			Details:    map[scenarios.Rule][]string{},
		},
		Measures: Measures{spared: map[string]probes.OverLimit{}, helperFailures: map[string]int{}, pollGaps: map[int]int{}},
		Sources:  map[string]Source{},
		survey:   judge.NewSurvey(model),
		clients:  newClients(model),
		survival: survival{unmatched: map[string]int{}},
		programs: newPrograms(model.Outline),
		led:      map[string]bool{},
		blamed:   map[string]bool{},
	}
	for i, rule := range model.Rules {
		s.Rules[i] = RuleResult{Rule: rule.Name, Asked: !rule.Supplied || slices.Contains(run.Manifest.Asked, rule.Name)}
		s.RuleTallies = append(s.RuleTallies,
			RuleTally{RuleResult: &s.Rules[i], outcomes: map[judge.Outcome]int{}, whyOpen: "no trial got that far"})
	}
	if run.Manifest.Kind == store.Sweep {
		s.Sweep = newSweep(run.Manifest.LongHold)
	}
	if run.Manifest.Case != nil { // the earliest replays did not record theirs
		s.Replay = &Replay{}
	}
	return s
}

// Judge judges a trial, stored or new, in the light of all that were stored.
func (s *Side) Judge(t *probes.Trial) Judged { return Judged{t, s.survey.Judge(t)} }

// addToSurvey leaves out the trials that only look further into a finding.
func (s *Side) addToSurvey(t *probes.Trial) {
	if t.Purpose == probes.Inspect {
		s.inspected = t
	} else if !slices.Contains([]probes.Purpose{probes.Replay, probes.Stall, probes.Control}, t.Purpose) {
		s.survey.Add(t)
	}
}

func (s *Side) count(trial Judged) {
	s.Trials++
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
	for _, ruling := range trial.Rulings {
		i := slices.IndexFunc(s.Rules, func(r RuleResult) bool { return r.Rule == ruling.Rule })
		s.RuleTallies[i].add(ruling)
		s.blamed[ruling.Program] = s.blamed[ruling.Program] || ruling.Outcome == judge.Broken
	}
	s.addFaults(trial)
	s.Rows = append(s.Rows, rowOf(trial))
	s.measure(trial)
	s.addSurvival(trial)
	s.addDisk(trial)
	s.addPrograms(trial)
	s.addDeploy(trial)
	if s.Sweep != nil && trial.Aim != nil {
		s.Sweep.add(trial)
	}
	if s.Replay != nil {
		s.addReplay(trial)
	}
	if !s.Model.Outline.IsLone() && s.Run.Manifest.Kind == store.Timed {
		s.addOrders(trial)
	}
}

func (s *Side) keepIfWorst(t *Judged) {
	worseThan := func(known *Judged) bool {
		return known == nil || slices.Compare(t.badness(), known.badness()) > 0
	}
	if t.Verdict != scenarios.Held && worseThan(s.Worst) {
		s.Worst = t
	}
	if t.Verdict == scenarios.Violated && hung(t.Trial) != nil && tellsHangBetter(t, s.WorstHang, worseThan(s.WorstHang)) {
		s.WorstHang = t
	}
	if t.Verdict == scenarios.Violated && Panicked(*t) != nil && worseThan(s.WorstPanic) {
		s.WorstPanic = t
	}
}

// tellsHangBetter prefers a trial whose runtime has told what it waits for. Otherwise it says as it is told.
func tellsHangBetter(t, known *Judged, otherwise bool) bool {
	if known == nil || hung(t.Trial) == nil || hung(known.Trial) == nil || hangsOpaquely(t.Trial) == hangsOpaquely(known.Trial) {
		return otherwise
	}
	return hangsOpaquely(known.Trial)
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
