package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/diagnose"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// linesWritten is how many lines the sentinel's write carried in each trial of a pair.
// With none, the trial did not have the sentinel.
type linesWritten struct{ onPipe, onTerminal int }

var (
	alike         = linesWritten{1, 1}
	batched       = linesWritten{3, 1}
	terminalAlone = linesWritten{0, 1}
	pipeAlone     = linesWritten{1, 0}
	neither       = linesWritten{0, 0}
)

func tracedTrial(purpose probes.Purpose, lines int) *probes.Trial {
	t, activity := history("signal"), &probes.Activity{}
	if lines > 0 {
		t = history("signal sentinel")
		activity.Carriers = map[probes.Name]probes.Carrier{probes.Sentinel: {Lines: lines}}
	}
	t.Purpose, t.Trace().Activity = purpose, activity
	return t
}

// runPairs gives a survey its pairs, and fails unless it wants just so many. It returns their delays.
func runPairs(survey *judge.Survey, pairs ...linesWritten) (delays []time.Duration) {
	GinkgoHelper()
	survey.Add(history("start:1 signal sentinel"))
	for i, pair := range pairs {
		next, wanted := survey.NextPair()
		Expect(wanted).To(BeTrue(), "pair %d is wanted", i+1)
		delays = append(delays, next.Delay)
		survey.Add(tracedTrial(probes.OnPipe, pair.onPipe))
		survey.Add(tracedTrial(probes.OnTerminal, pair.onTerminal))
	}
	_, wanted := survey.NextPair()
	Expect(wanted).To(BeFalse(), "a further pair is wanted")
	return delays
}

var _ = Describe("The pairs of trials that look for a buffer", func() {
	const (
		service = "target: {command: x}\nsentinel: {line: stopping}"
		tool    = "target: {command: x, finishes: true}\nsentinel: {line: stopping}\nstop: {delay: 0s..100ms}"
		sure    = "The target buffers its output"
		unsure  = "That may be chance"
	)

	DescribeTable("clear a line", func(pairs ...linesWritten) {
		survey := surveyOf(service)
		runPairs(survey, pairs...)
		Expect(diagnose.Of(survey)).To(BeEmpty())
		Expect(survey.Unsettled()).To(BeEmpty())
		Expect(survey.Judge(history("signal sentinel")).Verdict).To(Equal(scenarios.Held))
	},
		Entry("at the first that shows no difference", alike),
		Entry("though three differed", batched, batched, batched, alike),
		Entry("though the only one of four that had it differed", terminalAlone, neither, neither, neither, alike),
	)

	DescribeTable("leave a run inconclusive", func(conclusion string, pairs ...linesWritten) {
		survey := surveyOf(service)
		runPairs(survey, pairs...)
		Expect(diagnose.Of(survey)).To(ConsistOf(And(HaveField("Code", "output-buffered"), HaveField("Message", ContainSubstring(conclusion)))))
		Expect(survey.Judge(history("signal sentinel")).Verdict).To(Equal(scenarios.Inconclusive))
	},
		Entry("when four agree", sure, batched, batched, batched, batched),
		Entry("when it takes six to find four", sure, batched, neither, batched, pipeAlone, batched, batched),
		Entry("when the line is always lost on a pipe", sure, terminalAlone, terminalAlone, terminalAlone, terminalAlone),
		Entry("and claim no buffer when one of eight had the line", unsure,
			batched, neither, neither, neither, neither, neither, neither, neither),
		Entry("and claim no buffer when the line comes now on one, now on the other", unsure,
			terminalAlone, pipeAlone, terminalAlone, terminalAlone, terminalAlone, pipeAlone, neither, terminalAlone),
	)

	It("keep what four have shown of one line, while more are run for another", func() {
		survey := surveyOf(service + "\nworkers: {start: {line: start}}")
		runPairs(survey, batched, batched, batched, batched, alike, alike, alike, alike)
		Expect(diagnose.Of(survey)).To(ConsistOf(HaveField("Message", ContainSubstring(sure))))
	})

	It("say that they did not settle a line that no terminal had", func() {
		survey := surveyOf(service)
		runPairs(survey, neither, neither, pipeAlone, neither, neither, neither, neither, neither)
		Expect(survey.Unsettled()).To(ConsistOf("sentinel"))
	})

	It("go on stopping a program that finishes, if the line is one of its shutdown", func() {
		delays := runPairs(surveyOf(tool), neither, batched, batched, batched, batched)
		Expect(delays[0]).To(BeNumerically(">", 100*ms), "the first is left to finish")
		Expect(delays[1:]).To(HaveEach(50 * ms))
	})
})
