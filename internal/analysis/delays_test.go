package analysis_test

import (
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const ms = time.Millisecond

// stoppedAfter writes out a timed trial that was planned for 500 ms after its first answer, at 1 s.
func stoppedAfter(delay time.Duration, changes ...func(*probes.Trial)) *probes.Trial {
	t := aimed("")
	t.Params, t.DelayFrom, t.Trace().Hit = probes.Params{Delay: 500 * ms}, time.Second, nil
	for i := range t.Events[1:] {
		t.Events[1+i].At = t.DelayFrom + delay
	}
	for _, change := range changes {
		change(t)
	}
	return t
}

// then adds an event, so long after the signal.
func then(name probes.Name, after time.Duration) func(*probes.Trial) {
	return func(t *probes.Trial) {
		t.Events = append(t.Events, probes.Event{Name: name, Place: probes.Place{At: t.Events[1].At + after, Seq: 2}})
	}
}

func wantsSecond(t *probes.Trial) { t.Again = new(10 * ms) }

var _ = Describe("The delays of a run", func() {
	analyse := func(trials ...*probes.Trial) *analysis.Side {
		GinkgoHelper()
		scenario, err := scenarios.Parse("/s.yaml", []byte(rules), "stop={delay: 500ms, again: 10ms}", "trials="+strconv.Itoa(len(trials)))
		Expect(err).NotTo(HaveOccurred())
		dir, manifest := GinkgoT().TempDir(), store.Manifest{Kind: store.Timed, Sides: []store.Side{{}}}
		recorder, err := store.Record(dir, manifest, *scenario, &mask.Secrets{})
		Expect(err).NotTo(HaveOccurred())
		for i, t := range trials {
			t.Index = i
			Expect(recorder.Trial(t)).To(Succeed())
		}
		Expect(recorder.Close(manifest)).To(Succeed())
		run, err := store.OpenAlone(dir)
		Expect(err).NotTo(HaveOccurred())
		sides, err := analysis.Analyse(run)
		Expect(err).NotTo(HaveOccurred())
		return sides[0]
	}

	It("are those that were measured, from what they count from to the first hook or signal", func() {
		side := analyse(stoppedAfter(503*ms, wantsSecond, then(probes.Again, 12*ms)), stoppedAfter(5*time.Second, then(probes.PreStop, -4490*ms)))
		Expect(side.Delay).To(Equal(&analysis.Delays{N: 2, Min: 503, Max: 510}))
		Expect(side.Again).To(Equal(&analysis.Delays{N: 1, Min: 12, Max: 12}))
		Expect(*side.Rows[0].Delay).To(Equal(503 * ms))
		Expect(analysis.AsItWas(stoppedAfter(time.Minute)).Delay).To(Equal(time.Minute))
		Expect(side.Verdict).To(Equal(scenarios.Held))
	})

	DescribeTable("keep it from holding", func(onTime, late int, trial func() *probes.Trial, isGap bool, verdict scenarios.Verdict) {
		var trials []*probes.Trial
		for range onTime {
			trials = append(trials, stoppedAfter(500*ms))
		}
		for range late {
			trials = append(trials, trial())
		}
		side := analyse(trials...)
		Expect(side.Verdict).To(Equal(verdict))
		Expect(ContainElement(HaveField("Code", gap.SignalsLate)).Match(side.Gaps)).To(Equal(isGap))
	},
		Entry("if the only signal was far too late", 0, 1, farTooLate, true, scenarios.Inconclusive),
		Entry("if over a tenth were", 17, 2, farTooLate, true, scenarios.Inconclusive),
		Entry("not if a tenth were", 18, 2, farTooLate, true, scenarios.Held),
		Entry("not if one of a few was", 2, 1, farTooLate, true, scenarios.Held),
		Entry("not if all were as late as on a busy machine", 0, 3, func() *probes.Trial { return stoppedAfter(700 * ms) }, false, scenarios.Held),
		Entry("if second signals were", 0, 2, func() *probes.Trial {
			return stoppedAfter(500*ms, wantsSecond, then(probes.Again, time.Second))
		}, true, scenarios.Inconclusive),
		Entry("if those were still to be sent long after their time", 0, 2, func() *probes.Trial {
			return stoppedAfter(500*ms, wantsSecond, func(t *probes.Trial) { t.Events[3].At += time.Second })
		}, true, scenarios.Inconclusive),
		Entry("not in trials that do not say what their delay counted from", 0, 2, func() *probes.Trial {
			return stoppedAfter(time.Minute, func(t *probes.Trial) { t.DelayFrom = 0 })
		}, false, scenarios.Held),
	)
})

func farTooLate() *probes.Trial { return stoppedAfter(44800 * ms) }
