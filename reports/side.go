package reports

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/stats"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	// starvedGap is the 99th-percentile gap between polls, in ms, at which timings deserve doubt.
	starvedGap = 3.0
	// They also do if the sentinel was read late in more than one trial in this many.
	lateEventOneIn = 20
)

// side is the analysis of one side, with what the statistics need of it.
type side struct {
	*analysis.Side
	windows []float64 // in ms, sorted; a missing sentinel is stats.Missing
}

// summarizeSide adds the statistics to the analysis of a side.
func summarizeSide(analysed *analysis.Side) *Summary {
	x := &side{Side: analysed, windows: windowsOf(analysed.Rows)}
	s := &Summary{
		Format:     summaryFormat,
		Kind:       Kind(x.Run.Manifest.Kind),
		Verdict:    scenarios.Verdict(x.Verdict),
		Name:       x.Name,
		Runtime:    x.Run.Manifest.Runtime,
		NotCovered: x.gaps(),
		Tally:      x.tally(),
		Warnings:   []string{},
		side:       x,
	}
	if s.Poll != nil && s.Poll.Starved && x.sampled() {
		late := when(x.LateEvents > 0, ", and the sentinel was read over 1 ms late in "+words.Count(x.LateEvents, "trial"))
		s.warn(fmt.Sprintf("The observer was starved%s: 1 poll in 100 came %.2f ms or more after the one before%s. "+
			"Windows may read long; order and counts are not affected. Free a core, or lower --jobs.",
			x.on(), s.Poll.P99, late))
	}
	s.Tested = s.tested(plainQuote)
	s.writeHeadline()
	return s
}

// sampled reports whether rates can be estimated. A sweep's points are enumerated.
func (x *side) sampled() bool { return x.Sweep == nil }

// on completes a sentence with the side that it is about, if there are two.
func (x *side) on() string {
	if x.Name == "" {
		return ""
	}
	return " on the " + x.Name + " side"
}

func (x *side) tally() Tally {
	t := Tally{
		Trials:              len(x.Rows),
		Violated:            x.Violated,
		Inconclusive:        x.Inconclusive,
		Causes:              x.Causes,
		Doubts:              x.Shortfalls(),
		Endings:             x.Endings,
		Window:              x.window(),
		Starts:              Count(x.Starts),
		LateStarts:          Count(x.LateStarts),
		StartsAfterSentinel: Count(x.AfterSentinel),
		Ties:                Count(x.Ties),
		NoHandler:           x.NoHandler,
		Violations:          map[scenarios.Rule]int{},
		Diagnoses:           []scenarios.Diagnosis{},
		Poll:                x.pollGaps(),
		Requests:            x.requests(),
		Restarts:            x.restarts(),
		Work:                x.work(),
		Details:             map[scenarios.Rule][]string{},
		Target:              x.Target,
		Watched:             x.Watched,
		Replay:              x.replay(),
		Programs:            x.programs(),
		Uses:                x.uses(),
		Postmortem:          postmortem(x.Hung, x.Panicked),
	}
	for _, counted := range x.Rules {
		rule := x.ruleResult(counted)
		t.Rules = append(t.Rules, rule)
		if rule.Broken > 0 {
			t.Violations[rule.Rule] = rule.Broken
		}
		if details := slices.Concat(counted.Worst.Remarks, counted.Worst.Histories); len(details) > 0 {
			t.Details[rule.Rule] = details
		}
	}
	for _, diagnosis := range x.Diagnoses {
		t.Diagnoses = append(t.Diagnoses, scenarios.Diagnosis(diagnosis))
	}
	if x.Sweep != nil {
		t.Points = countPoints(x.Sweep)
		t.Findings = x.findings()
	} else if x.Stack != nil {
		t.Findings = x.orderFindings()
	}
	return t
}

func (x *side) ruleResult(counted analysis.RuleTally) RuleResult {
	r := RuleResult{
		Rule:          scenarios.Rule(counted.Rule),
		Broken:        counted.Broken,
		Of:            counted.Tested,
		Tested:        counted.Tested,
		Example:       counted.Example,
		Worst:         counted.Worst.Reason,
		Untested:      when(counted.Tested == 0, counted.Untested),
		notApplicable: counted.NotApplicable(),
		asked:         counted.Asked,
	}
	switch {
	case !x.sampled() || r.Of == 0:
	case r.Broken == 0:
		r.High = stats.CleanBound(r.Of)
	default:
		r.Low, r.High = stats.ClopperPearson(r.Broken, r.Of)
	}
	return r
}

func windowsOf(rows []analysis.Row) (windows []float64) {
	for _, row := range rows {
		if row.Window != nil {
			windows = append(windows, words.Milliseconds(*row.Window))
		} else if row.Missing {
			windows = append(windows, stats.Missing)
		}
	}
	slices.Sort(windows)
	return windows
}

func (x *side) window() Window {
	measured := stats.Finite(x.windows)
	w := Window{
		N:       len(measured),
		Missing: len(x.windows) - len(measured),
		Traced:  x.Traced,
		Polled:  x.Polled,
	}
	if w.N == 0 {
		return w
	}
	median, low, high := stats.Median(x.windows)
	w.Min = figure(measured[0])
	w.Median = figure(median)
	w.Max = figure(measured[w.N-1])
	if x.sampled() {
		w.MedianLow = figure(low)
		w.MedianHigh = figure(high)
		w.P95 = x.quantile(0.95)
		w.P99 = x.quantile(0.99)
	}
	return w
}

func (x *side) quantile(q float64) *float64 {
	if value, enoughTrials := stats.Quantile(x.windows, q); enoughTrials {
		return figure(value)
	}
	return nil
}

// figure returns nil for a time that falls among the missing.
func figure(ms float64) *float64 {
	if !stats.Measured(ms) {
		return nil
	}
	return new(rounded(ms))
}

// rounded keeps a time to a tenth of a microsecond.
func rounded(ms float64) float64 { return math.Round(ms*1e4) / 1e4 }

func (x *side) pollGaps() *PollGaps {
	if len(x.PollGaps) == 0 {
		return nil
	}
	p := &PollGaps{}
	for _, n := range x.PollGaps {
		p.N += n
	}
	shorter := 0
	for _, microseconds := range slices.Sorted(maps.Keys(x.PollGaps)) {
		p.Max = float64(microseconds) / 1000
		if 2*shorter < p.N {
			p.Median = p.Max
		}
		if 100*shorter < 99*p.N {
			p.P99 = p.Max
		}
		shorter += x.PollGaps[microseconds]
	}
	p.Starved = p.P99 > starvedGap || x.LateEvents*lateEventOneIn > len(x.Rows)
	return p
}
