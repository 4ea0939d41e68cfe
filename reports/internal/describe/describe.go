// Package describe makes the summary of a run from its analysis. It puts into words and pictures
// whatever takes a trial or the scenario to tell, and decides nothing.
package describe

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/pack"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// side is the analysis of one side, which this package puts into words.
type side struct{ *analysis.Side }

// Run judges a stored run, and sums it up.
func Run(run *store.Run) (*summary.Summary, error) {
	timelines := make([]timelines, len(run.Manifest.Sides))
	analysed, err := analysis.Analyse(run, func(x *analysis.Side, t analysis.Judged) {
		timelines[slices.Index(run.Manifest.Sides, x.Side)].add(side{x}, t)
	})
	if err != nil {
		return nil, err
	}
	manifest := run.Manifest
	if len(run.Folders) > 1 { // they are put together
		manifest.Shard = store.Shard{}
	}
	var sides []side
	var summaries []*summary.Summary
	for i, x := range analysed {
		sides = append(sides, side{x})
		summaries = append(summaries, side{x}.sumUp(manifest, timelines[i].close()))
	}
	s := summaries[0]
	if len(sides) == 2 {
		s = compare(manifest, sides, s, summaries[1])
	}
	s.Name, s.Run = manifest.Name, &manifest
	s.Require(manifest.Require)
	for _, folder := range run.Folders {
		s.Dirs = append(s.Dirs, folder.Dir)
	}
	for _, warning := range run.Warnings() {
		if !slices.Contains(s.Warnings, warning) {
			s.Warnings = append(s.Warnings, warning)
		}
	}
	return s, nil
}

// whole returns what the summary of one side and that of a comparison have in common.
func whole(m store.Manifest, sides ...side) *summary.Summary {
	last := sides[len(sides)-1]
	s := &summary.Summary{
		Format: summary.Version, Kind: m.Kind, Verdict: last.Verdict, Runtime: m.Runtime, Tally: last.Tally, Warnings: []string{},
		Exhibits: summary.Exhibits{
			Stopper: last.stopperName(), Loaded: len(last.Model.Clients) > 0, Kernel: m.Kernel, Seed: m.Seed,
			Histogram: histogram(sides), Notes: notes(sides), Repeat: provenance(m, sides),
		},
	}
	text := tested(sides)
	s.Exhibits.Method = strings.ReplaceAll(text, quoteMark, "`") + layout.If(onlyEndingHeld(s), onlyEnding)
	text += " " + last.judgedBy() + "."
	s.Tested, s.Exhibits.Tested = strings.ReplaceAll(text, quoteMark, "`"), strings.Split(text, quoteMark)
	s.Exhibits.Hints = last.hints()
	return s
}

func (x side) sumUp(m store.Manifest, timelines [2]pack.Packed) *summary.Summary {
	s := whole(m, x)
	s.Name, s.NotCovered = x.Name, x.Gaps
	s.Headline = fmt.Sprintf("%s: %s", x.Verdict, x.outcome())
	findings := x.findings()
	s.Faults = x.faults(findings)
	if x.Sweep != nil {
		s.Findings = []summary.Finding{}
	}
	for _, f := range findings {
		s.Findings = append(s.Findings, f.Finding)
	}
	if x.Poll != nil && x.Poll.Starved && x.Sweep == nil {
		late := layout.If(x.LateEvents > 0, ", and the sentinel was read over 1 ms late in "+words.Count(x.LateEvents, "trial"))
		s.Warnings = []string{fmt.Sprintf("The observer was starved%s: 1 poll in 100 came %.2f ms or more after the one before%s. "+
			"Windows may read long; order and counts are not affected. Free a core, or lower --jobs.",
			layout.On(x.Name), x.Poll.P99, late)}
	}
	e := &s.Exhibits
	e.Side, e.RunTime, e.Rows, e.Timelines = x.Name, x.RunTime, x.Rows, timelines
	e.WithoutHandler, e.LastWords = x.WithoutHandler(), x.lastWords()
	e.Pictures, e.Sweep = x.pictures(findings), x.sweepMap()
	e.Sections = slices.Concat(x.findingSections(findings), x.replaySections(), x.violationSections(findings),
		x.postmortemSections(findings), x.doubtSections(), x.diagnosisSections(), x.programSections())
	return s
}

func compare(m store.Manifest, sides []side, before, after *summary.Summary) *summary.Summary {
	c := analysis.Compare(sides[0].Side, sides[1].Side)
	s := whole(m, sides...)
	s.Kind, s.Before, s.After = store.Comparison, before, after
	s.Change, s.Overlap, s.Tests, s.TrialsToSettle = c.Change, &c.Overlap, c.Tests, c.TrialsToSettle
	s.Verdict, s.NotCovered, s.Faults, s.Findings = c.Verdict, c.Gaps, after.Faults, after.Findings
	s.Warnings = append(append(s.Warnings, before.Warnings...), after.Warnings...)
	s.Headline = fmt.Sprintf("%s: %s", c.Change, comparisonOutcome(c, sides[0], sides[1]))
	return s
}

func histogram(sides []side) *summary.Histogram {
	const (
		shortest  = 0.001 // ms
		wideRatio = 30    // at which a linear axis would squash one side flat
	)
	h := &summary.Histogram{Low: math.Inf(1)}
	for _, x := range sides {
		if w := stats.Finite(x.Windows); len(w) > 0 {
			h.Low, h.High = min(h.Low, max(w[0], shortest)), max(h.High, w[len(w)-1])
		}
	}
	if h.High <= h.Low || sides[0].Sweep != nil {
		return nil
	}
	h.Log = h.High/h.Low > wideRatio
	edges := h.Edges(summary.FineBins)
	for _, x := range sides {
		counts := make([]int, summary.FineBins)
		for _, w := range stats.Finite(x.Windows) {
			edge, _ := slices.BinarySearch(edges, w)
			counts[min(max(edge-1, 0), len(counts)-1)]++
		}
		h.Counts = append(h.Counts, counts)
	}
	return h
}

const onlyEnding = " Only how it ends was judged: racewindow audit also looks for its requests and its jobs."

func onlyEndingHeld(s *summary.Summary) bool {
	isOfWork := func(r analysis.RuleResult) bool {
		return !slices.Contains([]scenarios.Rule{"exit", "exit_within", "crashes", "orphans"}, r.Rule) && r.Tested > 0
	}
	return s.Kind == store.Timed && s.Verdict == scenarios.Held && s.Deploy == nil && !slices.ContainsFunc(s.Rules, isOfWork)
}
