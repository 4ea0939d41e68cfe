package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says what came of the checks that have no finding.

// question is what is known of a check.
type question struct {
	store.Check
	// rules are those that answer it. If only another fault broke one, it has no answer.
	rules []scenarios.Rule
	// answer words a run that held.
	answer func(step) string
}

var (
	endings  = []scenarios.Rule{"exit_within"}
	workDone = []scenarios.Rule{"dropped_requests", "cut_streams", "keeps_serving", "unfinished", "lost"}
)

const comesUp = "It comes up again "

// questions are in the order of the report.
var questions = []question{
	{store.CheckStop, endings, stopped},
	{store.CheckStartUp, nil, stoppedEarly},
	{store.CheckDrain, workDone, drained},
	{store.CheckReload, workDone, deployed},
	{store.CheckRollout, workDone, deployed},
	{store.CheckJob, nil, inTrials("The Job completes")},
	{store.CheckIdleClients, endings, inTrials("Kept connections do not hold up the exit")},
	{store.CheckOrder, nil, inTrials("No program is used after its exit")},
	{store.CheckRestart, []scenarios.Rule{"recovers"}, func(s step) string { return comesUp + s.When + "." }},
	{store.CheckFiles, nil, nil},
	{store.CheckRaces, nil, swept},
	{store.CheckHandler, nil, nil},
	{store.CheckSecondSignal, nil, inTrials("A second signal does no harm")},
	{store.CheckDependency, nil, func(s step) string { return layout.Sentence(s.When + ", the others still exit in time") }},
	{store.CheckDisk, nil, survivedDisk},
}

func (a audit) otherChecks(findings []summary.Check) (checks []summary.Check) {
	for _, q := range questions {
		isFound := slices.ContainsFunc(findings, func(c summary.Check) bool { return c.Name == q.Check && c.Verdict == summary.CheckViolated })
		isAdvised := slices.ContainsFunc(findings, func(c summary.Check) bool { return c.Name == q.Check })
		isOfDeploy := slices.Contains([]store.Check{store.CheckReload, store.CheckRollout, store.CheckJob}, q.Check)
		switch {
		case q.Check != a.Deploy && (isOfDeploy || a.Deploy == store.CheckJob):
		case q.Check == store.CheckHandler:
			checks = append(checks, a.handlers(findings)...)
		case isFound:
		case q.Check == store.CheckFiles && !isAdvised:
			checks = append(checks, a.files())
		case q.Check != store.CheckFiles:
			if c := a.answer(q); !isAdvised || c.Verdict == summary.CheckInconclusive && !c.IsExtra {
				checks = append(checks, c)
			}
		}
	}
	return checks
}

func (a audit) unasked(check store.Check) summary.Check {
	c := summary.Check{Name: check, Verdict: summary.CheckInconclusive, Headline: layout.Sentence("not checked: " + a.Unasked)}
	c.IsExtra = slices.Contains([]store.Check{store.CheckRaces, store.CheckHandler, store.CheckSecondSignal, store.CheckDependency, store.CheckDisk}, check)
	return c
}

// answer is inconclusive if a step that it needs is. Else it says what each step has shown.
func (a audit) answer(q question) summary.Check {
	var held, open, irrelevant []summary.Check
	for _, s := range a.steps {
		if s.Check != q.Check {
			continue
		}
		c := summary.Check{Name: q.Check, Program: s.Program, IsExtra: s.IsExtra || s.IsAdvice}
		c.Scenario, c.Command = s.repeat()
		switch doubt := s.doubt(q); {
		case s.Irrelevance != "":
			c.Verdict, c.Headline = summary.CheckNotApplicable, layout.Sentence(s.Irrelevance)
			irrelevant = append(irrelevant, c)
		case doubt != "":
			c.Verdict, c.Headline = summary.CheckInconclusive, layout.Sentence(s.setting()+doubt)
			open = append(open, c)
		default:
			c.Verdict, c.Headline = summary.CheckHeld, q.answer(s)
			held = append(held, c)
		}
	}
	if i := slices.IndexFunc(open, func(c summary.Check) bool { return !c.IsExtra }); i >= 0 {
		return open[i]
	}
	all := slices.Concat(held, open, irrelevant)
	if len(all) == 0 {
		return a.unasked(q.Check)
	}
	c := all[0]
	for _, further := range all[1:] {
		if when, isRestart := strings.CutPrefix(further.Headline, comesUp); isRestart && strings.HasPrefix(c.Headline, comesUp) {
			c.Headline = strings.TrimSuffix(c.Headline, ".") + ", and " + when
		} else if further.Verdict != summary.CheckNotApplicable && !strings.Contains(c.Headline, further.Headline) && q.Check != store.CheckStop {
			c.Headline += " " + further.Headline
		}
	}
	return c
}

// setting tells a step from the others of its check.
func (s step) setting() string {
	setting := cmp.Or(s.When, layout.If(s.Program != "", "In "+s.Program))
	return layout.If(setting != "", setting+": ")
}

// excused has the gaps that an audit brings about, by the few trials that it makes and by when it stops.
var excused = []gap.Code{gap.TrialsLeft, gap.DiedTooSoon, gap.DiskUnused}

// doubt says why a step does not answer its question, if it does not.
func (s step) doubt(q question) string {
	switch {
	case s.run == nil:
		return cmp.Or(s.Hindrance, "its run is missing from the audit's folder")
	case s.run.Points != nil && s.run.Points.Reached > 0 && s.run.Trials > s.run.Inconclusive:
		isMostlyUntried := s.Check == store.CheckRaces && s.run.Points.Left > s.run.Points.Reached
		return layout.If(isMostlyUntried, fmt.Sprintf("the budget had room for only %s, which showed no%s race; raise --budget",
			words.Of(s.run.Points.Reached, s.run.Points.Total, "point"), layout.If(s.run.Violated > 0, " further")))
	case s.run.Points != nil && s.run.Points.Left > 0:
		return "the budget had no room to try a point; raise --budget"
	}
	for _, f := range s.faults() {
		if slices.Contains(q.rules, f.Rule) && f.Follows && s.Check != store.CheckStop {
			return "this cannot be told until the faults above are mended"
		}
	}
	if failure := s.failureAlone(); failure != "" {
		return failure
	}
	for _, g := range s.run.NotCovered {
		isExcused := slices.Contains(excused, g.Code) && s.run.Trials > 0 && (g.Code != gap.DiedTooSoon || s.Check == store.CheckStartUp)
		subject, _, _ := strings.Cut(g.Message, " ") // a gap in a rule begins with its name
		if g.Shortfall && !isExcused && !slices.Contains(s.Ignored, scenarios.Rule(subject)) {
			cause, said := cmp.Or(append(layout.ByCount(s.run.Causes), "")...), strings.Join(s.run.Exhibits.LastWords, "\n")
			return g.Message + layout.If(g.Code == gap.TrialsUnjudged, ": "+cause+layout.If(said != "", ". It said:\n"+said))
		}
	}
	return ""
}

// failureAlone says how the program failed with no stop, if it did.
func (s step) failureAlone() string {
	for _, g := range s.run.NotCovered {
		if g.Code == gap.FailsAlone {
			return strings.Replace(g.Message, ": std", ". It said:\nstd", 1)
		}
	}
	return ""
}

func inTrials(claim string) func(step) string {
	return func(s step) string { return fmt.Sprintf("%s, in %s.", claim, words.Count(s.run.Trials, "trial")) }
}

func stopped(s step) string {
	var longest float64
	for _, row := range s.run.Exhibits.Rows {
		if row.Exit != nil {
			longest = max(longest, words.Milliseconds(*row.Exit))
		}
	}
	subject := "It ends"
	if len(s.run.Programs) > 1 {
		subject = "Each program ends"
	}
	return fmt.Sprintf("%s well and leaves no process, within %s, in %s.", subject, words.Figure(longest), words.Count(s.run.Trials, "trial"))
}

func stoppedEarly(s step) string {
	if len(s.faults()) > 0 { // which another check has told
		return inTrials("A stop during the start shows no further fault")(s)
	}
	return inTrials("A stop during the start ends well")(s)
}

func drained(s step) string {
	if s.run.Points != nil {
		return "An answer that is held back still arrives."
	}
	var claims []string
	inFlight := map[string]int{}
	for _, client := range cmp.Or(s.run.Requests, &analysis.Requests{}).Clients {
		inFlight[noun(client)] += client.InFlight
	}
	for _, what := range slices.Sorted(maps.Keys(inFlight)) {
		claims = append(claims, fmt.Sprintf("none of %s in flight is dropped", words.Count(inFlight[what], what)))
	}
	if s.run.Starts.Total > 0 {
		claims = append(claims, "its "+words.Count(s.run.Starts.Total, "job")+" kept the rules")
		if slices.ContainsFunc(s.run.Rules, func(r analysis.RuleResult) bool { return r.Rule == "unfinished" }) {
			claims[len(claims)-1] = "none of " + words.Count(s.run.Starts.Total, "job") + " is left unfinished"
		}
	}
	claim := strings.TrimSuffix(layout.Sentence(cmp.Or(strings.Join(claims, ", and "), "the scenario's own rules hold")), ".")
	return inTrials(claim)(s)
}

func deployed(s step) string {
	claim := fmt.Sprintf("The %s goes through", s.Check)
	if s.run.Requests != nil {
		claim = fmt.Sprintf("No request is lost in the %s", s.Check)
	}
	line := strings.Join(layout.DeployLines(s.run.Deploy), "; ")
	return inTrials(claim)(s) + layout.If(line != "", " "+layout.Sentence(line))
}

func noun(client analysis.ClientResult) string {
	if client.Protocol == "sse" || client.Protocol == "websocket" {
		return "stream"
	}
	return "request"
}

func swept(s step) string {
	p, where := s.run.Points, layout.If(s.Program != "", " in "+s.Program)
	hasGap := func(code gap.Code) bool {
		return slices.ContainsFunc(s.run.NotCovered, func(g gap.Gap) bool { return g.Code == code })
	}
	news := layout.If(s.run.Violated > 0, " further")
	if p.Left > 0 || hasGap(gap.TrialsAbandoned) || hasGap(gap.ProfileCut) {
		return fmt.Sprintf("No%s race%s at the %s that the budget had room for.", news, where, words.Of(p.Reached, p.Total, "point"))
	}
	return fmt.Sprintf("No%s race%s at %s.", news, where, words.Count(p.Reached, "point"))
}

func survivedDisk(s step) string {
	var unjudged string
	for _, g := range s.run.NotCovered {
		unjudged += layout.If(g.Code == gap.LossUnjudged, "; but "+g.Message)
	}
	return layout.Sentence("no" + layout.If(s.run.Violated > 0, " further") + " harm shows " + s.When + unjudged)
}

// files goes by every run, as each looks at the files that its stops leave.
func (a audit) files() summary.Check {
	c := summary.Check{Name: store.CheckFiles, Verdict: summary.CheckNotApplicable, Headline: "It was not seen to rewrite a file."}
	tested := map[scenarios.Rule]int{}
	for _, s := range a.steps {
		for _, r := range cmp.Or(s.run, &summary.Summary{}).Rules {
			if homes[r.Rule] == store.CheckFiles && r.Tested > 0 && s.Check != store.CheckDisk {
				tested[r.Rule] += r.Tested
				c.Scenario, c.Command = s.repeat()
			}
		}
	}
	switch {
	case tested["intact"] > 0:
		c.Verdict, c.Headline = summary.CheckHeld, fmt.Sprintf("No file is torn, in %s.", words.Count(tested["intact"], "trial"))
	case tested["leftovers"] > 0:
		c.Verdict, c.Headline = summary.CheckHeld, fmt.Sprintf("No lock or temporary file is left, in %s.", words.Count(tested["leftovers"], "trial"))
	case a.Unasked != "":
		return a.unasked(store.CheckFiles)
	case a.Finishes:
		c.Headline += " A new file may be left unfinished, and is not checked."
		c.Cure = "If one must be whole or absent, name it: --set 'expect.intact=[FILE]'"
	case len(a.Programs) > 0:
		c.Headline = "The files of a container are judged by whether it restarts."
	}
	return c
}

// handlers advises each program that only dies of its signal, unless a fault of its stop says so already.
func (a audit) handlers(findings []summary.Check) (checks []summary.Check) {
	answer := summary.Check{Name: store.CheckHandler, Verdict: summary.CheckHeld, Headline: "Shutdown code runs on the signal."}
	hasFault := func(program string) bool {
		return slices.ContainsFunc(findings, func(c summary.Check) bool { return c.Name == store.CheckStop && c.Program == program })
	}
	i := slices.IndexFunc(a.steps, func(s step) bool { return s.run != nil && s.run.Trials > s.run.Inconclusive && s.failureAlone() == "" })
	switch {
	case i < 0:
		return []summary.Check{a.unasked(store.CheckHandler)}
	case a.Finishes:
		answer.Verdict, answer.Headline = summary.CheckNotApplicable, "It ends by itself."
		return []summary.Check{answer}
	}
	answer.Scenario, answer.Command = a.steps[i].repeat()
	for _, program := range a.steps[i].run.Exhibits.WithoutHandler {
		if !hasFault(program) {
			advice := answer
			advice.Program, advice.Verdict = program, summary.CheckAdvice
			advice.Headline = layout.Sentence(topology.Title(program) + " has no shutdown code: the signal ends it wherever it is")
			advice.Cure = "If it has work to finish or state to save, handle the signal."
			checks = append(checks, advice)
		}
	}
	if len(checks) == 0 && !slices.ContainsFunc(findings, func(c summary.Check) bool { return c.Name == store.CheckStop }) {
		return []summary.Check{answer}
	} else if len(checks) == 0 {
		answer.Verdict, answer.Headline = summary.CheckNotApplicable, "See the faults of stop."
		return []summary.Check{answer}
	}
	return checks
}
