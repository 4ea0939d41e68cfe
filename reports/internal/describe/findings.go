package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// finding is one with the trial that shows it.
type finding struct {
	summary.Finding
	example   analysis.Judged
	violation judge.Ruling
}

// findings leaves out those with no case, which the broken rule then tells of.
func (x side) findings() (all []finding) {
	for _, c := range cmp.Or(x.Sweep, &analysis.Sweep{}).Cases {
		all = append(all, x.sweptFinding(c))
	}
	for _, found := range x.Orders {
		if found.Case != nil {
			f := x.findingOf(*found.Case, found.Example, found.Replays)
			f.Trials, f.Order = found.Trials, found.Case.Params.Order
			f.Explanation = slices.Concat([]string{f.violation.Reason + "."}, f.violation.Remarks, x.explainOrder(found))
			all = append(all, f)
		}
	}
	return all
}

// findingOf returns what the findings of a sweep and of an order have in common.
func (x side) findingOf(saved store.SavedCase, example analysis.Judged, replays analysis.Repeats) finding {
	violation, _ := example.Violation(saved.Rule)
	f := summary.Finding{
		Rule:       saved.Rule,
		Case:       saved.Name,
		Replays:    replays.Trials,
		Reproduced: replays.Reproduced,
		Replay:     scenarios.Command{"racewindow", "replay", saved.Path}.String(),
		Histories:  violation.Histories,
		Postmortem: analysis.PostmortemOf(&example, &example),
	}
	if len(violation.Fix.Lines) > 0 {
		f.Fix = new(summary.Fix(violation.Fix))
	}
	if len(x.Run.Folders) > 1 {
		f.Case = saved.Path
	}
	return finding{f, example, violation}
}

func (x side) sweptFinding(c *analysis.Case) finding {
	f := x.findingOf(c.SavedCase, c.Example, c.Replays)
	f.Points = len(c.Finding.Points)
	f.Aim = *c.Params.Aim
	f.Everywhere = c.Finding.Everywhere
	harm := explainHarm(c.Example, c.Finding.Rule)
	if f.Everywhere || c.Finding.Unrepeated {
		f.Explanation = slices.Concat(explainSpread(c.Finding), harm, otherWordings(c))
		return f
	}
	f.Whereabouts = x.WhereaboutsOf(c.Example.Trial)
	f.Holds = c.Holds()
	if len(f.Holds) > 0 {
		f.Stall = f.Holds[enough(f.Holds)].Hold
	}
	f.Explanation = slices.Concat(
		x.explainPoint(c.Example.Trial, f.Whereabouts),
		harm, explainStall(f.Holds), explainSpread(c.Finding), otherWordings(c))
	return f
}

// request names what a sweep sends at its points.
func (x side) request() string {
	if reload := x.Scenario.Reload; reload != nil {
		return cmp.Or(string(reload.Signal), "the reload")
	}
	return cmp.Or(string(x.Model.Outline.Lead().Signal), "the stop")
}

// phaseName names what follows that.
func (x side) phaseName() string {
	return cmp.Or(layout.If(x.Scenario.Reload != nil, "reload"), "shutdown")
}

// explainPoint says where the signal came, in a trial that hit its point.
func (x side) explainPoint(t *probes.Trial, w analysis.Whereabouts) (lines []string) {
	aim := t.Aim
	stop := x.request()
	second := cmp.Or(x.Scenario.Stop.AgainSignal, x.Scenario.Reload.StopSignal())
	where := fmt.Sprintf("%s, in pid %d (%s).", x.between(t), t.Trace().Hit.PID, aim.Process)
	switch fault := map[probes.DiskFault]string{probes.PowerCut: "The power was cut ", probes.FullDisk: "The disk filled "}[x.Model.Disk]; {
	case aim.Point == probes.OwnEnd:
		return []string{fault + "just after the target had " + cmp.Or(layout.If(x.Model.Finishes, "finished."), "been stopped.")}
	case fault != "":
		lines = append(lines, fault+layout.If(aim.Phase == probes.Shutdown, "in the shutdown, ")+where)
	case aim.Phase == probes.Running:
		lines = append(lines, capitalised(stop)+" came "+where)
	case aim.Again && second != "" && string(second) != stop:
		lines = append(lines, fmt.Sprintf("The second signal, %s, came %s", second, where))
	case aim.Again:
		lines = append(lines, "A second "+strings.TrimPrefix(stop, "the ")+" came "+where)
	default:
		lines = append(lines, "The "+x.phaseName()+" was at a step "+where)
	}
	if w.At != nil && !aim.IsLine() {
		lines = append(lines, fmt.Sprintf("That is at %v.", w.At))
	}
	if w.Caller != nil {
		whose := cmp.Or(layout.If(w.At.Origin == probes.Standard, "the standard library"), "a dependency")
		lines = append(lines, fmt.Sprintf("That is in %s, called from %v.", whose, w.Caller.At))
	}
	if w.Handler != nil {
		lines = append(lines, fmt.Sprintf("The handler is at %v.", w.Handler.At))
	}
	switch hit := t.Trace().Hit; {
	case w.Partner != nil:
		lines = append(lines, fmt.Sprintf("That thread was held there until another had come to %v, which was then held while the first went on.", w.Partner.At))
	case aim.IsPair() && !hit.Waits:
		lines = append(lines, fmt.Sprintf("That thread was held there for up to %v, for another that did not come to %v.", aim.Then.Wait, aim.Then.Site))
	case aim.Hold == 0:
	case hit.Waits:
		lines = append(lines, fmt.Sprintf("The event loop ran on, and its I/O was held back for %v.", aim.Hold))
	case hit.Frozen:
		lines = append(lines, fmt.Sprintf("That thread was held there for %v, and the program could not take the signal until then.", aim.Hold))
	default:
		lines = append(lines, fmt.Sprintf("That thread was held there for %v while the others ran.", aim.Hold))
	}
	if t.Trace().Hit.ExitHeld {
		lines = append(lines, "Once it went on, another that was about to end the process was held likewise.")
	}
	return lines
}

// between names the line that a trial's point lies before, or the two calls that it lies between.
func (x side) between(t *probes.Trial) string {
	if aim := t.Aim; aim.IsLine() {
		pass := layout.If(aim.N > 1, fmt.Sprintf(", on pass %d", aim.N))
		if aim.Detail != "" {
			return "at " + aim.Words() + pass
		}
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

func (x side) nextCall(point probes.Point) string {
	if point.Edge == probes.Entry {
		return point.Words()
	}
	return x.Listed(point).Next
}

func explainHarm(t analysis.Judged, rule scenarios.Rule) []string {
	violation, _ := t.Violation(rule)
	return slices.Concat([]string{"Then " + strings.TrimSuffix(violation.Reason, ".") + "."}, explainPanic(t), violation.Remarks, explainStorm(t))
}

func explainPanic(t analysis.Judged) []string {
	if at, known := analysis.PanicPlace(t); known {
		return []string{fmt.Sprintf("It panicked at %v.", at)}
	}
	return nil
}

func explainStorm(t analysis.Judged) []string {
	if storm, killed := t.Trace().Storm, t.Main().AtKill; storm.Count > 0 && killed != nil {
		return []string{fmt.Sprintf("%s itself was going round in circles: it took %s %d times, as when a handler raises its own signal again.",
			killed.Name, storm.Signal, storm.Count)}
	}
	return nil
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

// explainSpread is for a finding that showed at every point, or that no point explains.
func explainSpread(f *analysis.Finding) []string {
	const (
		seen      = "showed at every point that was reached"
		blameless = "This is no narrow race, and no point or line is to blame: it "
	)
	controls := fmt.Sprintf("%d of %s at no point",
		f.Controls.Reproduced, words.Count(f.Controls.Trials, "stop"))
	switch tried := f.Controls.Trials > 0; {
	case f.Unrepeated:
		return []string{"It came by chance, and no replay showed it again, so no point or line is to blame."}
	case f.Everywhere && f.AtEveryPoint:
		return []string{blameless + seen + layout.If(tried, ", and in "+controls) + "."}
	case f.ByChance:
		return []string{blameless + "showed about as often at no point, in " + words.Of(f.Controls.Reproduced, f.Controls.Trials, "plain stop") + "."}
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

// explainOrder says nothing of a finding that shows in any order.
func (x side) explainOrder(found *analysis.OrderFinding) []string {
	t := found.Example
	if t.Order == nil || t.Order.First == "" || found.Trials == x.Trials && found.Trials > len(x.Model.Outline.Leaders()) {
		return nil
	}
	return []string{fmt.Sprintf("In this trial %s was stopped ahead of %s, as %s allows.",
		t.Order.First, words.Some(x.Model.Outline.Unordered(t.Order.First)), x.Model.Outline.Stopper)}
}
