// This is the program at the head of docs/go-api.md.
package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/scenarios"
)

var _ = It("starts no worker once it is stopping", func(ctx SpecContext) {
	scenario, err := scenarios.Load("racewindow.yaml")
	Expect(err).NotTo(HaveOccurred())
	Expect(harness.Run(ctx, harness.Options{Trials: 300}, scenario)).To(Hold())
})
