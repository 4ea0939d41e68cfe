package reports_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// ran is a step of an audit with its run.
type ran struct {
	store.Step
	run *reports.Summary
}

// audited sums up an audit in which each check that has none of these steps does not apply, unless the audit was cut short.
func audited(record store.Audit, steps ...ran) *reports.Summary {
	runs := map[string]*reports.Summary{}
	for i, s := range steps {
		if s.run != nil {
			s.Folder = fmt.Sprint(i)
			runs[s.Folder] = s.run
		}
		record.Steps = append(record.Steps, s.Step)
	}
	for name := range strings.FieldsSeq("start-up drain idle-clients order restart races second-signal dependency disk") {
		if record.Unasked == "" {
			record.Steps = append(record.Steps, store.Step{Check: store.Check(name), Irrelevance: "it has none"})
		}
	}
	return reports.Audit(record, "audit", runs)
}

func findingsOf(audit *reports.Summary) (lines []string) {
	for _, c := range audit.Checks {
		if c.IsFinding() {
			lines = append(lines, fmt.Sprint(c.Name, " ", c.Verdict))
		}
	}
	return lines
}

var _ = Describe("An audit", func() {
	var stops ran
	late := func(step store.Step) ran { return ran{step, sum(4, side(5, 4))} }

	BeforeEach(func() { stops = ran{store.Step{Check: store.CheckStop}, sum(4, side(5, 0))} })

	It("tells a fault once, under the first check that meets it, with a cure and the scenario that repeats it", func() {
		audit := audited(store.Audit{}, stops, late(store.Step{Check: store.CheckDrain}), late(store.Step{Check: store.CheckIdleClients}))
		Expect(findingsOf(audit)).To(Equal([]string{"drain violated"}))
		Expect(audit.Checks[0]).To(And(HaveField("Cure", Not(BeEmpty())), HaveField("Scenario", BeARegularFile())))
		Expect(audit).To(And(FailCheck("drain"), Not(FailCheck("stop"))))
		Expect(audit.ExitCode()).To(Equal(1))
	})

	It("holds with advice, unless it is strict", func() {
		advice := late(store.Step{Check: store.CheckSecondSignal, IsAdvice: true})
		Expect(findingsOf(audited(store.Audit{}, stops, advice))).To(Equal([]string{"second-signal advice"}))
		Expect(audited(store.Audit{}, stops, advice)).To(Hold())
		Expect(audited(store.Audit{Strict: true}, stops, advice).ExitCode()).To(Equal(1))
	})

	It("lets no advice hide the fault that a later check finds", func() {
		audit := audited(store.Audit{}, stops, late(store.Step{Check: store.CheckSecondSignal, IsAdvice: true}), late(store.Step{Check: store.CheckDrain}))
		Expect(findingsOf(audit)).To(Equal([]string{"drain violated"}))
	})

	It("leaves out a rule that a step has no say on", func() {
		Expect(audited(store.Audit{}, stops, late(store.Step{Check: store.CheckOrder, Ignored: []scenarios.Rule{"late_starts"}}))).To(Hold())
	})

	It("needs no test of such a rule", func() {
		restart := ran{store.Step{Check: store.CheckRestart}, sum(4, side(5, 0))}
		restart.run.NotCovered = []gap.Gap{{Code: gap.RuleUntested, Message: "dropped_requests was never tested", Shortfall: true}}
		Expect(audited(store.Audit{}, stops, restart)).To(BeInconclusive())
		restart.Ignored = []scenarios.Rule{"dropped_requests"}
		Expect(audited(store.Audit{}, stops, restart)).To(Hold())
	})

	DescribeTable("takes a dropped request for advice only if a sweep met it before the first answer alone", func(check store.Check, isCold bool, want string) {
		drops := late(store.Step{Check: check})
		drops.run.Points = &analysis.Points{}
		drops.run.Faults[0].Rule, drops.run.Faults[0].Signs.Cold = "dropped_requests", isCold
		Expect(findingsOf(audited(store.Audit{}, stops, drops))).To(ConsistOf(want))
	},
		Entry(nil, store.CheckRaces, true, "start-up advice"),
		Entry(nil, store.CheckRaces, false, "races violated"),
		Entry(nil, store.CheckDrain, true, "drain violated"),
	)

	It("does not hold without a check that it needs, and says why that is missing", func() {
		short := audited(store.Audit{Unasked: "the budget had no room for it"}, stops)
		Expect(short.ExitCode()).To(Equal(3))
		Expect(render(short, reports.Text)).To(MatchRegexp(`\? start-up +Not checked: the budget had no room for it\. The same goes for drain,`))
		Expect(audited(store.Audit{}, stops, ran{store.Step{Check: store.CheckDrain}, sum(4, failing(4))})).To(BeInconclusive())
		Expect(audited(store.Audit{}, stops, ran{Step: store.Step{Check: store.CheckRaces, IsExtra: true, Hindrance: "no time"}})).To(Hold())
	})

	It("prints the same whether its faults are written as they come or at the end", func() {
		audit := audited(store.Audit{}, stops, late(store.Step{Check: store.CheckDrain}))
		var text strings.Builder
		live := &reports.Live{To: &text}
		live.Found(audit.Checks[0])
		Expect(live.End(audit)).To(Succeed())
		Expect(text.String()).To(Equal(render(audit, reports.Text)))
	})

	It("keeps the target's text as text, in every format", func() {
		audit := audited(store.Audit{Name: hostile}, ran{store.Step{Check: store.CheckStop}, sum(4, func(int) shape { return shape{window: 5, late: 1, text: hostile} })})
		for _, format := range []reports.Format{reports.Text, reports.Verbose, reports.Markdown, reports.HTML, reports.JUnit} {
			Expect(render(audit, format)).NotTo(MatchRegexp(`[\x00\x1b\r]|##\[|(?m)^\s*::`))
		}
	})
})
