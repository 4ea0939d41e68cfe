package matchers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/reports"
)

func stored(run string) *reports.Summary {
	GinkgoHelper()
	return asuser.Must(reports.Open(asuser.Released("dc96838", run)))
}

// cannotTell expects a matcher to fail whether it is negated or not, and to say why.
func cannotTell(matcher OmegaMatcher, summary *reports.Summary, why string) {
	GinkgoHelper()
	Expect(matcher.Match(summary)).Error().To(MatchError(ContainSubstring(why)))
}

var _ = Describe("HaveWindowBelow", func() {
	// withWindows returns a run that held, with the longest of its windows and the missing ones replaced.
	withWindows := func(measured, missing int, longestMs float64) *reports.Summary {
		summary := stored("paused")
		summary.Window.N, summary.Window.Missing, summary.Window.Max = measured, missing, &longestMs
		if measured == 0 {
			summary.Window = analysis.Window{Missing: missing}
		}
		return summary
	}

	It("goes by the longest window of a run, and not by its median", func() {
		summary := stored("paused") // its windows took 0.63 ms and 2.63 ms
		Expect(summary).To(HaveWindowBelow(2700 * time.Microsecond))
		Expect(summary).NotTo(HaveWindowBelow(2600 * time.Microsecond))
	})

	It("does not pass a window of just the limit", func() {
		Expect(withWindows(2, 0, 5)).NotTo(HaveWindowBelow(5 * time.Millisecond))
		Expect(withWindows(2, 0, 5)).To(HaveWindowBelow(5*time.Millisecond + time.Microsecond))
	})

	It("does not pass if a sentinel never came", func() {
		Expect(withWindows(1, 1, 5)).NotTo(HaveWindowBelow(time.Hour))
		Expect(withWindows(0, 2, 0)).NotTo(HaveWindowBelow(time.Hour))
	})

	It("cannot tell of a run with no sentinel", func() {
		cannotTell(HaveWindowBelow(time.Hour), stored("orphans"), "measured no window")
	})

	It("names its limit when it fails, and shows the report", func() {
		failure := InterceptGomegaFailure(func() { Expect(stored("paused")).To(HaveWindowBelow(time.Millisecond)) })
		Expect(failure).To(MatchError(MatchRegexp(`(?s)Expected the run to have every window below 1ms.*paused.yaml.*HELD`)))
	})
})

var _ = Describe("The matchers", func() {
	It("tell a run that held from one that broke a rule, and which rule", func() {
		Expect(stored("paused")).To(And(Hold(), Not(Violate("window")), Not(BeInconclusive())))
		Expect(stored("orphans")).To(And(Not(Hold()), Violate("orphans"), Not(Violate("exit_within"))))
	})

	It("refuse a rule that the scenario does not have", func() {
		cannotTell(Violate("orphan"), stored("orphans"), `no rule "orphan"`)
	})

	It("tell the change of a comparison, and of nothing else", func() {
		Expect(reports.Open(asuser.Released("2b3cfe0", "compare"))).To(BeFixed())
		Expect(stored("restart-compare")).To(And(ShowChange(reports.Clean), Not(BeFixed())))
		Expect(stored("compose-compare")).To(And(ShowChange(reports.Unproven), HaveField("Before", Violate("stopped_in_use"))))
		cannotTell(BeFixed(), stored("paused"), "not a comparison")
	})

	It("cannot tell of an inconclusive run, unless they ask for one", func() {
		summary := stored("stale")
		for _, matcher := range []OmegaMatcher{Hold(), Violate("window"), HaveWindowBelow(time.Hour), BeFixed()} {
			cannotTell(matcher, summary, "it is inconclusive")
		}
		Expect(summary).To(And(BeInconclusive(), HaveDiagnosis("stale-evidence"), Not(HaveDiagnosis("no-handler"))))
	})

	It("refuse a summary that is not there", func() {
		cannotTell(Hold(), nil, "no summary")
	})
})
