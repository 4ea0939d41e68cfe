package reports_test

import (
	"encoding/json"
	"io"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

var formats = []reports.Format{
	reports.Text, reports.Verbose, reports.JSON, reports.Markdown, reports.HTML, reports.JUnit, reports.CSV, reports.Bench,
}

func decode(text string) *reports.Summary {
	GinkgoHelper()
	var s reports.Summary
	Expect(json.Unmarshal([]byte(text), &s)).To(Succeed())
	return &s
}

func decoded(s *reports.Summary) *reports.Summary {
	GinkgoHelper()
	return decode(render(s, reports.JSON))
}

var _ = Describe("A summary that was decoded from JSON", func() {
	DescribeTable("renders as the original does, in every format, with its run's folder gone", func(summarize func() *reports.Summary) {
		original := summarize()
		for _, dir := range original.Dirs {
			Expect(os.RemoveAll(dir)).To(Succeed())
		}
		for _, format := range formats {
			Expect(render(decoded(original), format)).To(BeComparableTo(render(original, format)), string(format))
		}
	},
		Entry("a comparison", func() *reports.Summary { return sum(100, side(9, 8), side(8, 0)) }),
		Entry("one side of it", func() *reports.Summary { return sum(12, side(9, 8), side(8, 0)).Before }),
		Entry("two sweeps", func() *reports.Summary { return sweepOf(everyResult(), hostileSweep()) }),
		Entry("several programs", func() *reports.Summary { return picturedShop("web", "app", hostile) }),
		Entry("a suite", func() *reports.Summary { return reports.Suite(open(hostileRun()), sum(20, failing(3))) }),
	)

	It("can be put in a suite, and held to a change", func() {
		original := sum(100, side(5, 100), working(9))
		copied := decoded(original)
		original.Require(reports.Fixed)
		copied.Require(reports.Fixed)
		Expect(copied.ExitCode()).To(Equal(1))
		Expect(render(reports.Suite(copied), reports.Text)).To(Equal(render(reports.Suite(original), reports.Text)))
	})

	It("of a long run is small, keeps all its figures, and says which trials it lacks", func() {
		original := sum(4000, side(5, 10))
		Expect(len(render(original, reports.JSON))).To(BeNumerically("<", 100_000))
		copied := decoded(original)
		Expect(strings.Count(render(original, reports.CSV), "\n")).To(Equal(4001))
		Expect(strings.Count(render(copied, reports.CSV), "\n")).To(Equal(2001))
		for _, format := range []reports.Format{reports.HTML, reports.CSV, reports.Bench} {
			Expect(render(copied, format)).To(ContainSubstring("only the first 2000 trials"))
		}
		figures, _, _ := strings.Cut(render(original, reports.Verbose), "\nnotes")
		Expect(render(copied, reports.Verbose)).To(HavePrefix(figures))
	})

	It("renders its figures if it has no exhibits, as one that an earlier release wrote", func() {
		old := sweepOf(everyResult(), breaking(0, 2))
		for _, s := range []*reports.Summary{old, old.Before, old.After} {
			s.Exhibits = summary.Exhibits{}
		}
		for _, format := range []reports.Format{reports.Text, reports.Markdown, reports.HTML, reports.JUnit, reports.Bench} {
			Expect(render(decoded(old), format)).To(And(
				ContainSubstring("TERM to the target"), ContainSubstring("This summary has only its figures")))
		}
		Expect(decoded(old).Render(io.Discard, reports.CSV)).To(MatchError(ContainSubstring("lists no trial")))
	})

	It("is refused if it lacks a side, or its exhibits are damaged", func() {
		Expect(decode(`{"kind": "compare"}`).Render(io.Discard, reports.Text)).To(MatchError(ContainSubstring("lacks")))
		Expect(json.Unmarshal([]byte(`{"exhibits": "AAAA"}`), &reports.Summary{})).To(MatchError(ContainSubstring("damaged")))
	})
})
