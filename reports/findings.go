package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// Finding is one way in which a sweep broke a rule, or a timed run of several programs, and its
// best case.
type Finding struct {
	Rule        scenarios.Rule `json:"rule"`
	Case        string         `json:"case"` // from the run's folder
	Replays     int            `json:"replays"`
	Reproduced  int            `json:"reproduced"` // those that broke the rule in this way
	Points      int            `json:"points"`     // how many break it in this way
	Aim         probes.Aim     `json:"aim,omitzero"`
	Explanation []string       `json:"explanation"`
	Replay      string         `json:"replay"` // the command
	// Histories is what was seen of the first few ids that were lost or doubled, line by line.
	Histories []string `json:"histories,omitempty"`

	// Order is set in place of Aim in a timed run, and Trials in place of Points.
	Order  *probes.Order `json:"order,omitempty"`
	Trials int           `json:"trials,omitempty"`
	Fix    *Fix          `json:"fix,omitempty"`
	// Everywhere is set if it is no narrow race. Aim is then only one of the points at which
	// it shows, and it has no whereabouts and no stall.
	Everywhere bool `json:"everywhere,omitempty"`
	Whereabouts
	// Stall is the shortest of Holds that showed it in most trials, or else the case's own.
	// It is 0 if it needs none.
	Stall time.Duration `json:"stall_ns,omitempty"`
	// Holds is all that its case was tried with, the shortest first.
	Holds []Hold `json:"holds,omitempty"`
	Postmortem

	example analysis.Judged
}

// reliable reports whether the finding replays at least every other time.
func (f Finding) reliable() bool { return f.Replays > 0 && 2*f.Reproduced >= f.Replays }

func (x *side) findings() []Finding {
	findings := []Finding{}
	for _, c := range x.Sweep.Cases {
		findings = append(findings, x.finding(c))
	}
	return findings
}

// findingOf returns what the findings of a sweep and of an order have in common.
func (x *side) findingOf(saved store.SavedCase, example analysis.Judged) Finding {
	violation, _ := example.Violation(saved.Rule)
	f := Finding{
		Rule:       saved.Rule,
		Case:       saved.Name,
		Replay:     scenarios.Command{"racewindow", "replay", saved.Path}.String(),
		Histories:  violation.Histories,
		Fix:        fixOf(violation),
		Postmortem: postmortem(&example, &example),
		example:    example,
	}
	if len(x.Run.Folders) > 1 {
		f.Case = saved.Path
	}
	return f
}

func (x *side) finding(c *analysis.Case) Finding {
	f := x.findingOf(c.SavedCase, c.Example)
	f.Replays = c.Replays
	f.Reproduced = c.Reproduced
	f.Points = len(c.Finding.Points)
	f.Aim = *c.Params.Aim
	f.Everywhere = c.Finding.Everywhere
	harm := explainHarm(c.Example, c.Finding.Rule)
	if f.Everywhere {
		f.Explanation = slices.Concat(explainSpread(c.Finding), harm, otherWordings(c))
		return f
	}
	f.Whereabouts = x.whereabouts(c.Example.Trial)
	f.Holds = holdsOf(c)
	if len(f.Holds) > 0 {
		f.Stall = f.Holds[enough(f.Holds)].Hold
	}
	f.Explanation = slices.Concat(
		x.explainPoint(c.Example.Trial, f.Whereabouts),
		harm, explainStall(f.Holds), explainSpread(c.Finding), otherWordings(c))
	return f
}

// explainPoint says where the signal came, in a trial that hit its point.
func (x *side) explainPoint(t *probes.Trial, w Whereabouts) (lines []string) {
	aim := t.Aim
	first := x.Model.Outline.Lead().Signal
	stop := cmp.Or(string(first), "The stop")
	second := cmp.Or(x.Scenario.Stop.AgainSignal, first)
	where := fmt.Sprintf("%s, in pid %d (%s).", x.between(t), t.Trace().Hit.PID, aim.Process)
	switch {
	case aim.Phase == probes.Running:
		lines = append(lines, stop+" came "+where)
	case aim.Again && second != first:
		lines = append(lines, fmt.Sprintf("The second signal, %s, came %s", second, where))
	case aim.Again:
		lines = append(lines, "A second "+stop+" came "+where)
	default:
		lines = append(lines, "The shutdown was at a step "+where)
	}
	if w.At != nil && !aim.IsLine() {
		lines = append(lines, fmt.Sprintf("That is at %v.", w.At))
	}
	if w.Caller != nil {
		lines = append(lines, fmt.Sprintf("That is in a dependency, called from %v.", w.Caller.At))
	}
	if aim.Hold > 0 {
		meanwhile := " while the others ran"
		if t.Trace().Hit.Frozen {
			meanwhile = ", and the program could not take the signal until then"
		}
		held := fmt.Sprintf("That thread was held there for %v", aim.Hold)
		lines = append(lines, held+meanwhile+".")
	}
	return lines
}

// between names the line that a trial's point lies before, or the two calls that it lies between.
func (x *side) between(t *probes.Trial) string {
	if aim := t.Aim; aim.IsLine() {
		pass := when(aim.N > 1, fmt.Sprintf(", on pass %d", aim.N))
		return fmt.Sprintf("just before %v", aim.Site) + pass
	}
	var calls []string
	if t.Trace().Hit.Last != "" {
		calls = append(calls, "after "+t.Trace().Hit.Last)
	}
	if next := cmp.Or(t.Trace().Hit.Next, x.nextCall(t.Aim.Point)); next != "" {
		calls = append(calls, "before `"+next+"`")
	}
	return cmp.Or(strings.Join(calls, ", "), "at its start")
}

func (x *side) nextCall(point probes.Point) string {
	if point.Edge == probes.Entry {
		return point.Words()
	}
	return x.listed(point).Next
}

// listed returns what the profile says of a point. A replay has none.
func (x *side) listed(point probes.Point) analysis.Point {
	if x.Sweep == nil {
		return analysis.Point{}
	}
	for _, listed := range x.Sweep.Points {
		if listed.Point == point {
			return listed
		}
	}
	return analysis.Point{}
}

func explainHarm(t analysis.Judged, rule scenarios.Rule) []string {
	violation, _ := t.Violation(rule)
	return append([]string{"Then " + violation.Reason + "."}, violation.Remarks...)
}

// otherWordings tells what a check said at other points than the case's, which may be worse.
func otherWordings(c *analysis.Case) (lines []string) {
	told, _ := c.Example.Violation(c.Finding.Rule)
	for _, w := range c.Finding.Wordings {
		if judge.Gist(w.Reason) != judge.Gist(told.Reason) {
			lines = append(lines, fmt.Sprintf("At another point (%v), %s.", w.Aim, w.Reason))
		}
	}
	return lines
}

// explainSpread is for a finding that showed at every point.
func explainSpread(f *analysis.Finding) []string {
	const (
		seen      = "showed at every point that was reached"
		blameless = "This is no narrow race, and no point or line is to blame: it "
	)
	controls := fmt.Sprintf("%d of %s at no point",
		f.Controls.Reproduced, words.Count(f.Controls.Trials, "stop"))
	switch tried := f.Controls.Trials > 0; {
	case f.Everywhere && f.AtEveryPoint:
		return []string{blameless + seen + when(tried, ", and in "+controls) + "."}
	case f.Everywhere:
		return []string{blameless + "showed wherever the target ran its shutdown, and in " + controls + "."}
	case f.AtEveryPoint && tried:
		return []string{"It " + seen + ", but in " + controls + "."}
	case f.AtEveryPoint:
		return []string{"It " + seen + ", and others were not tried, so it may be no narrow race."}
	default:
		return nil
	}
}

// share words how often a finding showed.
func (s *Summary) share(f Finding) string {
	if s.Points == nil {
		return words.Of(f.Trials, s.Trials, "trial")
	}
	return words.Of(f.Points, s.Points.Reached, "point")
}

func (s *Summary) findingSections() (all []section) {
	for i, f := range s.Findings {
		replays := fmt.Sprintf("replays %d of %d", f.Reproduced, f.Replays)
		if f.Replays == 0 {
			replays = "not replayed"
		}
		hang := s.side.hangListings(f.Postmortem)
		part := section{
			Title:    fmt.Sprintf("finding %d, %s: %s, %s", i+1, f.Rule, s.share(f), replays),
			Lines:    f.Explanation,
			Listings: slices.Concat(f.listings(), hang, f.panicListings()),
			Fixed:    timeline(withoutTrace(f.example)),
			Replay:   f.Replay,
			Urgent:   true,
		}
		// One trial can break several rules.
		first := slices.IndexFunc(s.Findings, func(other Finding) bool {
			return other.example.Trial == f.example.Trial && other.Everywhere == f.Everywhere
		})
		if first < i && len(part.Listings) > 0 {
			shared := fmt.Sprintf("The trial is that of finding %d.", first+1)
			part.Lines = append(slices.Clone(part.Lines), shared)
			part.Listings = nil
		}
		violation, _ := f.example.Violation(f.Rule)
		part.Listings = slices.Concat(f.Fix.listings(), historyListings(violation), part.Listings)
		all = append(all, part)
	}
	return all
}
