package analysis_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const rules = "target: {command: x}\nsentinel: {line: stopping}\nexpect: {exit: 0}"

// aimed writes out a trial that hit its point, and in which all went well.
func aimed(call string, changes ...func(*probes.Trial)) *probes.Trial {
	point := probes.Point{Phase: probes.Running, Call: probes.Call{Name: call, N: 1}, Edge: probes.Entry}
	t := &probes.Trial{
		Format:   probes.Format,
		Params:   probes.Params{Aim: &probes.Aim{Point: point, Wait: time.Second}},
		Ending:   probes.Complete,
		Programs: []probes.Program{{Lives: make([]probes.Life, 1)}},
	}
	t.Main().Exit = &probes.Status{}
	t.Trace().Hit = &probes.Hit{}
	t.Streams = map[string]probes.Stream{"stdout": {Lines: 2, Last: 1}}
	for i, name := range []probes.Name{probes.Ready, probes.Stopped, probes.Sentinel, probes.Exited} {
		t.Events = append(t.Events, probes.Event{Name: name, Place: probes.Place{Seq: i}})
	}
	t.Events[2].Stream = "stdout"
	t.Events[2].Line = 1
	for _, change := range changes {
		change(t)
	}
	return t
}

func exits(code int) func(*probes.Trial) { return func(t *probes.Trial) { t.Main().Exit.Code = code } }

func again(t *probes.Trial)      { t.Aim.Again = true }
func replayed(t *probes.Trial)   { t.Purpose = probes.Replay }
func diagnostic(t *probes.Trial) { t.Purpose = probes.Diagnose }
func silent(t *probes.Trial)     { t.Events = append(t.Events[:2], t.Events[3]) }

// inBurst has the sentinel's line come with all others, in the last write.
func inBurst(t *probes.Trial) { t.Streams["stdout"] = probes.Stream{Lines: 2, Last: 2} }

var _ = Describe("The analysis of a sweep", func() {
	var (
		scenario *scenarios.Scenario
		recorder *store.Recorder
		dir      string
	)
	record := func(trials ...*probes.Trial) {
		for _, t := range trials {
			Expect(recorder.Trial(t)).To(Succeed())
		}
	}
	analyse := func() *analysis.Side {
		GinkgoHelper()
		run, err := store.OpenAlone(dir)
		Expect(err).NotTo(HaveOccurred())
		sides, err := analysis.Analyse(run)
		Expect(err).NotTo(HaveOccurred())
		return sides[0]
	}
	ways := func(side *analysis.Side) (all []analysis.Way) {
		for _, finding := range side.Sweep.Findings {
			all = append(all, finding.Way)
		}
		return all
	}

	BeforeEach(func() {
		var err error
		scenario, err = scenarios.Parse("/s.yaml", []byte(rules))
		Expect(err).NotTo(HaveOccurred())
		dir = GinkgoT().TempDir()
		manifest := store.Manifest{Kind: store.Sweep, Sides: []store.Side{{}}}
		recorder, err = store.Record(dir, manifest, *scenario, &mask.Secrets{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(recorder.Close, manifest)
	})

	It("groups violations by rule, by how it was broken, and by which signal did it", func() {
		record(aimed("a", exits(1)), aimed("b"), aimed("c", exits(2)), aimed("d", exits(1)), aimed("e", exits(1), again))
		side := analyse()
		Expect(ways(side)).To(HaveExactElements(
			analysis.Way{Rule: "exit", Subject: "exit status 1"},
			analysis.Way{Rule: "exit", Subject: "exit status 2"},
			analysis.Way{Rule: "exit", Subject: "exit status 1", Again: true},
		))
		Expect(side.Sweep.Findings[0].Points).To(HaveLen(2))
	})

	It("says of each trial, live, what it says of the run stored up to there", func() {
		live := analysis.NewLive(compile.Of(scenario).Model)
		var found []analysis.Way
		var verdicts []scenarios.Verdict
		// On its own the last trial would break window, as its sentinel is missing.
		for _, t := range []*probes.Trial{aimed("a", inBurst), aimed("b", inBurst, exits(1)), aimed("c", silent)} {
			record(t)
			verdict, first := live.Add(t)
			verdicts = append(verdicts, verdict)
			found = append(found, first...)
			stored := analyse()
			Expect(verdict).To(Equal(stored.Rows[len(stored.Rows)-1].Verdict))
			Expect(found).To(Equal(ways(stored)))
		}
		Expect(verdicts).To(HaveExactElements(scenarios.Inconclusive, scenarios.Violated, scenarios.Inconclusive))
	})

	It("has no finding for a line that the diagnostic trial shows to have died in a buffer", func() {
		record(aimed("a", silent))
		Expect(ways(analyse())).To(ConsistOf(HaveField("Rule", scenarios.Rule("window"))))
		record(aimed("a", diagnostic))
		Expect(analyse()).To(And(HaveField("Verdict", scenarios.Inconclusive), HaveField("Sweep.Findings", BeEmpty())))
	})

	It("takes a case's rate from its replays alone, and drops a case with no finding", func() {
		found := aimed("a", exits(1))
		record(found, aimed("a", replayed, exits(1)), aimed("a", replayed), aimed("b", replayed, exits(1)))
		var cases []store.Case
		for _, subject := range []string{"exit status 9", "exit status 1"} {
			cases = append(cases, store.Case{Rule: "exit", Subject: subject, Params: found.Params, Scenario: rules})
		}
		Expect(recorder.Cases(cases, "")).To(Succeed())
		Expect(analyse().Sweep.Cases).To(ConsistOf(
			And(HaveField("Name", "cases/2.json"), HaveField("Replays", analysis.Repeats{Trials: 2, Reproduced: 1}))))
	})

	DescribeTable("blames a point only if plain stops show the finding clearly less often", func(replays, plainly int, blamed bool) {
		found := aimed("a", exits(1))
		record(found, aimed("b"))
		for i := range 20 {
			replay, control := aimed("a", replayed), aimed("")
			control.Purpose, control.Aim, control.Trace().Hit = probes.Control, nil, nil
			if i < replays {
				exits(1)(replay)
			}
			if i < plainly {
				exits(1)(control)
			}
			record(replay, control)
		}
		Expect(recorder.Cases([]store.Case{{Rule: "exit", Subject: "exit status 1", Params: found.Params, Scenario: rules}}, "")).To(Succeed())
		Expect(analyse().Sweep.Findings).To(ConsistOf(WithTransform(func(f *analysis.Finding) bool { return f.Everywhere || f.Unrepeated }, Equal(!blamed))))
	},
		Entry(nil, 20, 10, true), Entry(nil, 4, 0, true), Entry(nil, 7, 6, false), Entry(nil, 20, 19, false), Entry(nil, 0, 0, false),
	)

	It("takes a panic for the same, whichever deferred calls it has passed", func() {
		panics := func(message string) *probes.Trial {
			trial := aimed(message, exits(2))
			trial.Main().Panic, trial.Main().PanicTrace = message, []string{message}
			return trial
		}
		record(panics("panic: closed"), panics("panic: closed [recovered, repanicked]"))
		Expect(analyse().Sweep.Findings).To(And(Not(BeEmpty()), HaveEach(HaveField("Points", HaveLen(2)))))
	})

	It("takes a point that was withdrawn for a rare line, unless a trial came there", func() {
		reached, missed := aimed("a"), aimed("b")
		both := []store.ListedPoint{{Point: reached.Aim.Point, Tries: 2}, {Point: missed.Aim.Point, Tries: 2}}
		Expect(recorder.Points(store.PointList{Points: both})).To(Succeed())
		Expect(recorder.Points(store.PointList{Withdrawn: []probes.Point{reached.Aim.Point, missed.Aim.Point}})).To(Succeed())
		record(reached)
		side := analyse()
		Expect(side.Sweep.Points).To(HaveExactElements(HaveField("Result", analysis.PointHeld)))
		Expect(side.Gaps).To(ContainElement(HaveField("Message", "1 line that ran in only some trials went unswept")))
	})

	It("tells what became of each point", func() {
		unreached := func(t *probes.Trial) { t.Trace().Hit = nil }
		failed := func(t *probes.Trial) { t.Ending = probes.Failed }
		trials := []*probes.Trial{aimed("a"), aimed("b", exits(1)), aimed("c", failed), aimed("d", unreached), aimed("e")}
		var list store.PointList
		for _, t := range trials {
			list.Points = append(list.Points, store.ListedPoint{Point: t.Aim.Point, Tries: 1})
		}
		Expect(recorder.Points(list)).To(Succeed())
		record(trials[:4]...)
		var results []analysis.Result
		for _, point := range analyse().Sweep.Points {
			results = append(results, point.Result)
		}
		Expect(results).To(HaveExactElements(
			analysis.PointHeld, analysis.PointViolated, analysis.PointUnjudged, analysis.PointUnreached, analysis.PointLeft))
	})
})
