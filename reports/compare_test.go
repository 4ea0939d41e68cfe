package reports_test

import (
	"math"
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

func failing(first int) func(int) shape {
	return func(i int) shape { return shape{window: 5, failed: i < first} }
}

var _ = Describe("A summary", func() {
	DescribeTable("of 100 trials a side gives the change", func(before, after func(int) shape, want reports.Change, headline string) {
		summary := sum(100, before, after)
		Expect(summary.Change).To(Equal(want))
		Expect(summary.Headline).To(ContainSubstring(headline))
	},
		Entry("many violations, then none", side(5, 20), side(5, 0), reports.Fixed, "in 100 trials, so under 3.0%"),
		Entry("too few, then none", side(5, 3), side(5, 0), reports.Unproven, "trials a side would settle it"),
		Entry("many, then fewer", side(5, 40), side(5, 2), reports.Narrowed, "in 2 of 100 trials"),
		Entry("a shorter window is not a closed one", side(9, 20), side(1, 20), reports.Narrowed, "median window"),
		Entry("a shorter window alone", side(9, 0), side(1, 0), reports.Narrowed, "median window"),
		Entry("a longer window", side(1, 0), side(9, 0), reports.Regressed, "median window"),
		Entry("a window longer by under a tenth", side(5, 0), side(5.4, 0), reports.Clean, ""),
		Entry("more violations", side(5, 0), side(5, 20), reports.Regressed, ""),
		Entry("none, then one", side(5, 0), side(5, 1), reports.Unchanged, "too few to show that the change is to blame"),
		Entry("as many", side(5, 20), side(5, 18), reports.Unchanged, ""),
		Entry("many, then an inconclusive side", side(5, 50), failing(60), reports.Unproven, "could not be judged"),
	)

	It("names a number of trials that does settle it", func() {
		n := sum(100, side(5, 3), side(5, 0)).TrialsToSettle
		Expect(sum(n, side(5, 3*n/100), side(5, 0)).Change).To(Equal(reports.Fixed))
	})

	It("calls identical sides different in at most 5% of comparisons", func() {
		const comparisons = 300
		random, different := rand.New(rand.NewPCG(1, 1)), 0
		noisy := func(int) shape { return shape{window: math.Exp(random.NormFloat64()), late: random.IntN(4) / 3} }
		for range comparisons {
			if change := sum(40, noisy, noisy).Change; change == reports.Fixed || change == reports.Narrowed || change == reports.Regressed {
				different++
			}
		}
		AddReportEntry("called different", different)
		Expect(different).To(BeNumerically("<=", comparisons*5/100))
	})

	It("is inconclusive above a tenth of inconclusive trials, and bounds the rate by the rest", func() {
		Expect(sum(100, failing(10))).To(And(HaveField("Verdict", scenarios.Held), HaveField("Headline", ContainSubstring("in 90 trials, so under 3.3%"))))
		Expect(sum(100, failing(11)).ExitCode()).To(Equal(3))
	})

	Describe("of a suite that left runs out", func() {
		It("has not held, and says so whatever its headline was", func() {
			suite := reports.Suite(sum(5, side(5, 0)))
			suite.Headline = "mine"
			suite.NeverRan("a")
			suite.NeverRan("b", "c")
			Expect(suite.Headline).To(Equal("inconclusive: of 1 run, 1 held; 3 more were not run"))
			Expect(suite).To(And(HaveField("NotRun", 3), HaveField("ExitCode()", 3)))
			Expect(reports.Suite(suite, sum(5, side(5, 0)))).To(And(HaveField("NotRun", 3), HaveField("ExitCode()", 3)))
		})

		It("keeps a violation, and is untouched if it left none out", func() {
			violated := reports.Suite(sum(5, side(5, 1)))
			violated.NeverRan("a")
			Expect(violated.Verdict).To(Equal(scenarios.Violated))
			whole := reports.Suite(sum(5, side(5, 0)))
			whole.NeverRan()
			Expect(whole).To(And(HaveField("Verdict", scenarios.Held), HaveField("Headline", HaveSuffix(" held"))))
		})
	})

	It("names only the change that is required now", func() {
		summary := sum(5, side(5, 0), side(5, 0))
		summary.Require(reports.Fixed)
		Expect(summary).To(And(HaveField("Headline", HaveSuffix("; fixed was required")), HaveField("ExitCode()", 1)))
		summary.Require(reports.Clean)
		Expect(summary).To(And(HaveField("Headline", Not(ContainSubstring("required"))), HaveField("ExitCode()", 0)))
	})

	It("ranks missing sentinels above every window", func() {
		windows := func(values ...float64) analysis.Window {
			return sum(len(values), func(i int) shape { return shape{window: values[i]} }).Window
		}
		Expect(windows(1, 2, 3, -1, -1)).To(Equal(analysis.Window{N: 3, Missing: 2, Min: new(1.0), Median: new(3.0), Max: new(3.0)}))
		Expect(windows(1, 2, -1, -1).Median).To(BeNil())
	})

	It("gives the range that both sides cover, and the share of trials in it", func() {
		from := func(first float64) func(int) shape {
			return func(i int) shape { return shape{window: first + float64(i)} }
		}
		Expect(sum(5, from(1), from(4)).Overlap).To(Equal(&analysis.Overlap{Ms: 1, Share: 0.4}))
		Expect(sum(5, from(1), from(9)).Overlap).To(Equal(&analysis.Overlap{}))
	})
})
