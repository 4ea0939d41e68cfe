package reports_test

import (
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// working has a side start workers only in its first trials.
func working(trials int) func(int) shape {
	return func(i int) shape { return shape{window: 5, idle: i >= trials} }
}

// tying has a start tied with the signal in a side's first trials, and a late one in the next.
func tying(ties, late int) func(int) shape {
	return func(i int) shape { return shape{window: 5, tie: i < ties, late: min(1, max(0, ties+late-i))} }
}

var _ = Describe("What a run proved", func() {
	lateStarts := func(s *reports.Summary) analysis.RuleResult { return s.Rules[1] }

	It("is a rate among the trials that tested the rule", func() {
		Expect(lateStarts(sum(20, tying(4, 16)))).To(And(HaveField("Broken", 16), HaveField("Of", 16)))
		Expect(sum(20, tying(4, 16)).Headline).To(Equal("violated: 16 jobs were started after the signal in 16 of 16 trials (late_starts)"))
		Expect(sum(100, working(5)).Headline).To(HavePrefix("held: no rule was broken in 100 trials, of which 5 tested late_starts"))
	})

	It("is nothing of a rule that ties leave open in over half of the trials", func() {
		Expect(sum(20, tying(10, 0)).Verdict).To(Equal(scenarios.Held))
		open := sum(20, tying(11, 0))
		Expect(open.Verdict).To(Equal(scenarios.Inconclusive))
		Expect(open.NotCovered).To(ConsistOf(And(HaveField("Code", gap.RuleTied), HaveField("Shortfall", true))))
	})

	It("is no fix if the after side tested the rule under a tenth as often", func() {
		Expect(sum(100, side(5, 100), working(10)).Change).To(Equal(reports.Fixed))
		idle := sum(100, side(5, 100), working(9))
		Expect(idle.Change).To(Equal(reports.Unproven))
		Expect(idle.NotCovered).To(ContainElement(HaveField("Code", gap.LessTested)))
	})

	DescribeTable("is in every format, of a run and of a suite", func(format reports.Format) {
		suite := reports.Suite(sum(20, failing(1)))
		suite.NeverRan("other.yaml")
		for _, summary := range []*reports.Summary{sum(20, failing(1)), sum(20, side(5, 0), failing(1)), suite} {
			Expect(strings.Join(strings.Fields(render(summary, format)), " ")).To(And(
				MatchRegexp("20 trials.*TERM"), ContainSubstring("exit status 0"), ContainSubstring("1 of 20 trials could not be judged")))
		}
		Expect(render(suite, format)).To(ContainSubstring("other.yaml: it was not run"))
	}, Entry(nil, reports.Verbose), Entry(nil, reports.JSON), Entry(nil, reports.Markdown), Entry(nil, reports.HTML),
		Entry(nil, reports.JUnit), Entry(nil, reports.CSV), Entry(nil, reports.Bench))

	It("is in the Markdown that is not folded, with the worst violation", func() {
		worstInTheMiddle := func(i int) shape { return shape{window: 5, late: []int{1, 3, 2}[i]} }
		unfolded := regexp.MustCompile(`(?s)<details>.*?</details>`).ReplaceAllString(render(sum(3, worstInTheMiddle), reports.Markdown), "")
		Expect(unfolded).To(And(
			ContainSubstring("3 trials: TERM to the target"), ContainSubstring("with no load"), ContainSubstring("late_starts (allows 0)"),
			ContainSubstring("late_starts: 3 starts after the signal"),
			ContainSubstring("| rules window, orphans, exit_within, exit, crashes | 0 of 3")))
	})
})
