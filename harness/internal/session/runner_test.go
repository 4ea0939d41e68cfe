package session

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// scripted stands in for a probe. It gives its results in turn, and the last for ever.
type scripted struct {
	results []wire.Result
	plans   []wire.Plan
}

func (p *scripted) Run(_ context.Context, plan wire.Plan) (*wire.Result, error) {
	result := p.results[min(len(p.plans), len(p.results)-1)]
	p.plans = append(p.plans, plan)
	return &result, nil
}

func (*scripted) AwaitIdle(context.Context, wire.Idle) error { return nil }

func compiled(scenario string, results ...wire.Result) (*Session, *scripted) {
	GinkgoHelper()
	_, s := read(scenario)
	Expect(s.compile()).To(Succeed())
	probe := &scripted{results: results}
	s.probe = probe
	return s, probe
}

var _ = Describe("A trial", func() {
	type asked = wire.Interception
	var (
		sound       = wire.Result{Trial: probes.Trial{Ending: probes.Complete}}
		interrupted = wire.Result{Interrupted: true}
		disturbed   = wire.Result{Disturbed: true}
		late        = wire.Result{Trial: probes.Trial{Ending: probes.Failed}}
	)
	late.Trial.WatchedLate = true
	DescribeTable("that racewindow spoilt is run again", func(ctx context.Context, spoilt []wire.Result, last, next asked) {
		s, probe := compiled(lone, append(spoilt, sound)...)
		s.Name = "after"
		planned := s.Template.Timed(probes.Params{Purpose: probes.Undisturbed, Delay: time.Second})
		Expect(s.Run(ctx, planned)).To(And(
			HaveField("Ending", probes.Complete), HaveField("Side", "after"), HaveField("Delay", time.Second)))
		Expect(probe.plans).To(HaveLen(len(spoilt) + 1))
		Expect(probe.plans[len(spoilt)].Interception).To(Equal(last))

		Expect(s.Run(ctx, planned)).NotTo(BeNil())
		Expect(probe.plans[len(spoilt)+1].Interception).To(Equal(next))
	},
		Entry("as it was, after a call was interrupted", []wire.Result{interrupted}, asked{}, asked{}),
		Entry("by ptrace from the third time on", []wire.Result{interrupted, interrupted, interrupted}, asked{ByPtrace: true}, asked{ByPtrace: true}),
		Entry("untagged after three disturbances, for that trial only", []wire.Result{disturbed, disturbed, disturbed}, asked{Untagged: true}, asked{}),
		Entry("with folders intercepted, after one was watched late", []wire.Result{late}, asked{Folders: true}, asked{Folders: true}),
	)

	It("is kept if a folder was watched late although folders were intercepted", func(ctx context.Context) {
		s, probe := compiled(lone, late)
		s.interception.folders.Store(true)
		Expect(s.Run(ctx, s.Template.Timed(probes.Params{}))).To(HaveField("WatchedLate", true))
		Expect(probe.plans).To(HaveLen(1))
	})
})

var _ = Describe("An undisturbed trial", func() {
	const finishes = "target: {command: [./app], dir: ., finishes: true}"
	unknown := &wire.Finish{Within: longestUnknownRun, Asleep: longestUnknownSleep}

	DescribeTable("waits", func(scenario string, findOut bool, want *wire.Finish) {
		s, _ := compiled(scenario)
		s.run.FindOut = findOut
		planned, wanted := s.firstLook()
		Expect(wanted).To(Equal(want != nil))
		if wanted {
			Expect(planned.Plan.Loaded[0][0].Finish).To(And(HaveField("Within", want.Within), HaveField("Asleep", want.Asleep)))
		}
	},
		Entry("long for a target that says that it finishes", finishes, false, &wire.Finish{Within: longestRun}),
		Entry("a while for one of which nothing is known", lone, true, unknown),
		Entry("no longer than a trial for one that gets ready", lone+"ready: {line: up}\nstop: {delay: 50ms}", true, &wire.Finish{Within: 50 * time.Millisecond}),
		Entry("not at all unless it is to be found out", lone, false, nil),
		Entry("not at all for one that says that it does not", "target: {command: [app], finishes: false}", true, nil),
		Entry("not at all for several programs", "programs: {a: {command: [a]}, b: {command: [b]}}", true, nil),
	)

	DescribeTable("that does not finish is kept", func(ctx context.Context, scenario string, kept int) {
		s, _ := compiled(scenario, wire.Result{Trial: probes.Trial{Ending: probes.Complete}})
		s.run.FindOut = true
		Expect(s.leaveAlone(ctx)).To(Succeed())
		Expect(s.Undisturbed).To(HaveLen(kept))
		Expect(s.RunTime).To(BeZero())
	},
		Entry("if the target said that it would", finishes, 1),
		Entry("not if it only shows a service", lone, 0),
	)
})
