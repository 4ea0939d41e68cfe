package harness_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/scenarios"
)

func TestShutdown(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "shutdown")
}

var _ = Describe("The entrypoint", func() {
	var scenario *scenarios.Scenario
	broken := "../fixtures/entrypoint/before"
	options := harness.Options{Runtime: harness.Local, Trials: 8}

	BeforeEach(func() {
		var err error
		scenario, err = scenarios.Load("../scenarios/examples/entrypoint.yaml")
		Expect(err).NotTo(HaveOccurred())
	})

	It("is fixed", func(ctx SpecContext) {
		Expect(harness.Compare(ctx, options, harness.Sides{Before: broken}, scenario)).To(BeFixed())
	})

	It("fails with the timeline of a bad trial", func(ctx SpecContext) {
		scenario.Target.Dir = broken
		failure := InterceptGomegaFailure(func() { Expect(harness.Run(ctx, options, scenario)).To(Hold()) })
		Expect(failure).To(MatchError(MatchRegexp(`(?s)Expected the run to hold.*0.000 ms +signal +TERM.*orphan`)))
	})

	It("does not pass a negated matcher by being inconclusive", func(ctx SpecContext) {
		scenario.Target.Command = scenarios.Command{"true"}
		failure := InterceptGomegaFailure(func() { Expect(harness.Run(ctx, options, scenario)).NotTo(Violate("orphans")) })
		Expect(failure).To(MatchError(ContainSubstring("inconclusive")))
	})
})
