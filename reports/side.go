package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports/internal/stats"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	maxCauses = 20
	// starvedGap is the 99th-percentile gap between polls, in ms, at which timings deserve doubt.
	starvedGap = 3.0
	// A run is inconclusive if more than one trial in this many is.
	inconclusiveOneIn = 10
)

// side adds up the trials of one side.
type side struct {
	Side
	Tally
	run      *run
	scenario *scenarios.Scenario
	survey   *scenarios.Survey

	rows        []row
	windows     []float64 // in ms; sorted once all are in
	gaps        map[int]int
	lateEvents  int // sentinels that the poll saw well before their event was read
	heldFolders int
	worst       *judged // the trial to show
	sweep       *sweepTally
}

// row is what is kept of every trial. Times are in ms from the signal, and NaN where there is none.
type row struct {
	index                       int
	verdict                     scenarios.Verdict
	delay, window, exit         float64
	missing, counted            bool
	starts, late, afterSentinel int
	ties                        int
	status, note                string // note: the rules broken, or the cause
	aim                         *probes.Aim
}

type judged struct {
	*probes.Trial
	scenarios.Judgement
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func newSide(r *run, spec Side) *side {
	s := &side{Side: spec, run: r, gaps: map[int]int{}}
	s.scenario = r.scenario.WithDefaults(scenarios.Defaults{ImageSignal: spec.StopSignal})
	s.survey = s.scenario.Survey()
	s.Causes, s.Violations = map[string]int{}, map[scenarios.Rule]int{}
	for _, rule := range s.scenario.Rules() {
		s.Rules = append(s.Rules, RuleResult{Rule: rule, Untested: "no trial got that far"})
	}
	if s.scenario.Load.HTTP != "" {
		s.Requests = &Requests{map[probes.Answer]int{}, map[probes.Answer]int{}}
	}
	if r.manifest.Kind == KindSweep {
		s.sweep = &sweepTally{points: map[probes.Point]*pointTally{}, groups: map[findingKey]map[probes.Point]bool{}}
	}
	return s
}

func (s *side) add(t *probes.Trial) {
	j := s.survey.Judge(t)
	s.Trials++
	if s.Target == nil {
		s.Target, s.Watched = t.Target, t.Watched
	}
	switch j.Verdict {
	case scenarios.Violated:
		s.Violated++
	case scenarios.Inconclusive:
		s.Inconclusive++
		if _, known := s.Causes[j.Cause]; !known && len(s.Causes) >= maxCauses {
			j.Cause = "other causes"
		}
		s.Causes[j.Cause]++
	case scenarios.Held:
	}
	if j.Verdict != scenarios.Held && (s.worst == nil || scenarios.Worst(s.worst.Verdict, j.Verdict) != s.worst.Verdict) {
		s.worst = &judged{t, j}
	}
	s.addRulings(j)
	s.addMeasures(t, j)
	s.rows = append(s.rows, rowOf(t, j))
	if s.sweep != nil && t.Aim != nil {
		s.sweep.add(t, j)
	}
}

func (s *side) addRulings(j scenarios.Judgement) {
	for _, ruling := range j.Rulings {
		r := &s.Rules[slices.IndexFunc(s.Rules, func(r RuleResult) bool { return r.Rule == ruling.Rule })]
		switch ruling.Outcome {
		case scenarios.Broken:
			r.Broken, r.Example = r.Broken+1, cmp.Or(r.Example, ruling.Reason)
			s.Violations[r.Rule]++
			fallthrough
		case scenarios.Kept:
			r.Of, r.Tested = r.Of+1, r.Tested+1
		case scenarios.Idle:
			r.Of, r.Untested = r.Of+1, ruling.Reason
		case scenarios.Unknown, scenarios.NotApplicable:
			r.Untested, r.notApplicable = ruling.Reason, ruling.Outcome == scenarios.NotApplicable
		}
	}
}

func (s *side) addMeasures(t *probes.Trial, j scenarios.Judgement) {
	if j.Window != nil {
		s.windows = append(s.windows, ms(*j.Window))
	} else if j.Missing {
		s.windows = append(s.windows, stats.Missing)
	}
	if j.Polled {
		s.Window.Polled++
	}
	s.Window.Traced = s.Window.Traced || t.Tracing == probes.TraceForks || t.Tracing == probes.TraceCalls
	if t.Tracing == probes.TraceFolders {
		s.heldFolders++
	}
	if j.Counted {
		s.Starts.add(len(j.Starts))
		s.LateStarts.add(j.LateStarts)
		s.StartsAfterSentinel.add(j.AfterSentinel)
		s.Ties.add(j.Ties)
	}
	if j.NoHandler {
		s.NoHandler++
	}
	if t.Poll != nil {
		for gap, n := range t.Poll.Gaps {
			s.gaps[gap] += n
		}
		if j.Sentinel != nil && t.Poll.FirstHit != 0 && j.Sentinel.At-t.Poll.FirstHit > time.Millisecond {
			s.lateEvents++
		}
	}
	for _, r := range t.Requests {
		if s.Requests != nil && r.InFlight {
			s.Requests.InFlight[r.Answer] += r.Count
		} else if s.Requests != nil {
			s.Requests.Later[r.Answer] += r.Count
		}
	}
}

func rowOf(t *probes.Trial, j scenarios.Judgement) row {
	r := row{
		index: t.Index, verdict: j.Verdict, delay: math.NaN(), window: math.NaN(), exit: math.NaN(), missing: j.Missing, aim: t.Aim,
		counted: j.Counted, starts: len(j.Starts), late: j.LateStarts, afterSentinel: j.AfterSentinel, ties: j.Ties, note: j.Cause,
	}
	if j.Window != nil {
		r.window = ms(*j.Window)
	}
	if signal, ok := t.First(probes.Stopped); ok {
		ready, _ := t.First(probes.Ready)
		end, _ := t.First(probes.Exited)
		r.delay, r.exit = ms(signal.At-ready.At), ms(end.At-signal.At)
	}
	if t.Exit != nil {
		r.status = scenarios.Ending(*t.Exit).String()
	}
	if j.Verdict == scenarios.Violated {
		var rules []string
		for _, v := range j.Violations() {
			rules = append(rules, string(v.Rule))
		}
		r.note = strings.Join(rules, " ")
	}
	return r
}

func (s *side) summary() (*Summary, error) {
	slices.Sort(s.windows)
	s.describeWindows()
	s.describePoll()
	s.Diagnoses = s.survey.Diagnoses()
	if s.sweep != nil {
		if err := s.describeSweep(); err != nil {
			return nil, err
		}
	} else {
		s.Doubts = s.run.shortfall("trials", s.Trials, s.run.plannedTrials(s.scenario))
	}
	s.describeRules()
	if s.Inconclusive*inconclusiveOneIn > s.Trials {
		s.Doubts = append(s.Doubts, fmt.Sprintf("%d of %d trials could not be judged", s.Inconclusive, s.Trials))
	}
	if s.Trials == 0 && len(s.Doubts) == 0 {
		s.Doubts = append(s.Doubts, "there was no trial")
	}
	summary := &Summary{
		Format: probes.Format, Kind: s.run.manifest.Kind, Verdict: scenarios.Held, Name: s.Name,
		Runtime: s.run.manifest.Runtime, Tally: s.Tally, Warnings: []string{}, side: s,
	}
	if s.Violated > 0 {
		summary.Verdict = scenarios.Violated
	} else if len(s.Doubts) > 0 {
		summary.Verdict = scenarios.Inconclusive
	}
	summary.Headline = fmt.Sprintf("%s: %s", summary.Verdict, summary.outcome())
	if s.Poll != nil && s.Poll.Starved && s.sweep == nil {
		summary.Warnings = append(summary.Warnings, fmt.Sprintf(
			"The observer was starved%s: 1 poll in 100 came %.2f ms or more after the one before, and the sentinel was read over 1 ms late in %s. "+
				"Windows may read long; order and counts are not affected. Free a core, or lower --jobs.", s.on(), s.Poll.P99, trialCount(s.lateEvents)))
	}
	return summary, nil
}

func (s *side) on() string {
	if s.Name == "" {
		return ""
	}
	return " on the " + s.Name + " side"
}

func (s *side) describeRules() {
	only := s.run.manifest.Rule // a replay sits at one point, and need not exercise the other rules
	judgedAny := s.Trials > s.Inconclusive
	for i := range s.Rules {
		r := &s.Rules[i]
		if r.Tested > 0 {
			r.Untested = ""
		} else if !r.notApplicable && judgedAny && s.Violated == 0 && (only == "" || only == r.Rule) {
			s.Doubts = append(s.Doubts, fmt.Sprintf("%s was never tested", r.Rule))
		}
		if s.sweep == nil && r.Of > 0 {
			if r.Low, r.High = stats.ClopperPearson(r.Broken, r.Of); r.Broken == 0 {
				r.High = stats.CleanBound(r.Of)
			}
		}
	}
	if s.scenario.Workers.Start != nil && s.Starts.Total == 0 && judgedAny && only == "" {
		s.Doubts = append(s.Doubts, "no start marker was seen in any trial")
	}
}

func (s *side) describeWindows() {
	figure := func(x float64, known bool) *float64 {
		if !known || !stats.Measured(x) {
			return nil
		}
		return new(math.Round(x*1e4) / 1e4)
	}
	w, measured := &s.Window, stats.Finite(s.windows)
	if w.N, w.Missing = len(measured), len(s.windows)-len(measured); w.N == 0 {
		return
	}
	median, low, high := stats.Median(s.windows)
	w.Min, w.Median, w.Max = figure(measured[0], true), figure(median, true), figure(measured[w.N-1], true)
	if s.sweep == nil { // points are enumerated, not sampled
		w.MedianLow, w.MedianHigh = figure(low, true), figure(high, true)
		w.P95, w.P99 = figure(stats.Quantile(s.windows, 0.95)), figure(stats.Quantile(s.windows, 0.99))
	}
}

func (s *side) describePoll() {
	if len(s.gaps) == 0 {
		return
	}
	p := &PollGaps{}
	for _, n := range s.gaps {
		p.N += n
	}
	below := 0
	for _, gap := range slices.Sorted(maps.Keys(s.gaps)) {
		p.Max = float64(gap) / 1000
		if 2*below < p.N {
			p.Median = p.Max
		}
		if 100*below < 99*p.N {
			p.P99 = p.Max
		}
		below += s.gaps[gap]
	}
	p.Starved = p.P99 > starvedGap || 20*s.lateEvents > s.Trials
	s.Poll = p
}

// outcome words one side's result.
func (s *Summary) outcome() string {
	var broken []string
	for _, r := range s.Rules {
		if r.Broken > 0 {
			broken = append(broken, string(r.Rule))
		}
	}
	bad, of, unit := s.Violated, s.Trials, "trials"
	if s.Points != nil {
		bad, of, unit = s.Points.Violated, s.Points.Total, "points"
	}
	switch {
	case s.Verdict == scenarios.Violated:
		return fmt.Sprintf("%d of %d %s broke %s", bad, of, unit, strings.Join(broken, ", "))
	case s.Verdict == scenarios.Inconclusive:
		return s.Doubts[0]
	case s.Points != nil:
		return fmt.Sprintf("0 of %d points broke a rule (%d reached)", of, s.Points.Reached)
	case s.Kind == KindReplay:
		return fmt.Sprintf("0 of %d replays broke a rule", of)
	}
	of -= s.Inconclusive
	return fmt.Sprintf("0 of %d: below %s of trials break a rule (95%%)", of, percent(stats.CleanBound(of)))
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return fmt.Sprintf("%.2g%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
