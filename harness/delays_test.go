package harness_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

var _ = It("A report has the delay that really was, from the first served answer to the hook", func() {
	p := pythonScript(server, oneNew+noDrop)
	result := run(p, "local", 1, "--set", "target.env={FIRST: 200, LAST: 200}")
	trial := result.Trials()[0]
	hook, _ := trial.First(probes.PreStop)
	delay := words.Milliseconds(hook.At - trial.Clients[0].FirstServed)
	measured := result.Summary().Delay
	Expect(measured.Max).To(BeNumerically("~", delay, 0.0001))
	Expect(result.Summary().Tested).To(ContainSubstring(words.Figure(measured.Max) + " after the first served answer"))
	Expect(p.Run("report", result.Dir(), "--format", "csv").Stdout).To(ContainSubstring(fmt.Sprintf(",%.4f,", delay)))
})
