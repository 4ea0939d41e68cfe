package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

const ms = time.Millisecond

func templateOf(overrides ...string) plan.Template {
	GinkgoHelper()
	scenario, err := scenarios.Parse("/s.yaml", []byte("target: {command: app}"), overrides...)
	Expect(err).NotTo(HaveOccurred())
	return compile.Of(scenario).Template.On(plan.Machine{Programs: []wire.Program{{}}})
}

// told words a list of actions.
func told(phases ...wire.Phase) string {
	var words []string
	say := func(format string, values ...any) { words = append(words, fmt.Sprintf(format, values...)) }
	for _, action := range slices.Concat(phases...) {
		switch {
		case action.Wait != nil && action.Wait.Own > 0:
			say("wait %v and %v of its own", action.Wait.Delay, action.Wait.Own)
		case action.Wait != nil:
			say("wait %v", action.Wait.Delay)
		case action.Point != nil:
			say("point within %v", action.Point.Within)
		case action.Launch != nil:
			say("launch")
		case action.Recover != nil:
			say("recover within %v", action.Recover.Within)
		case action.Await != nil:
			say("await %s %s", strings.Join(action.Await.Programs, ","), action.Await.Until)
		case action.Hook != nil:
			say("hook up to %v", action.Hook.Limit)
		case action.Ask != nil:
			ask := action.Ask
			say("%s%s%s to %s, grace %v/%v", ask.Signal, ask.File, ask.Command, ask.To, ask.Grace, ask.Least)
		case action.Signal != nil:
			say("%s to %s at %v", action.Signal.Signal, action.Signal.To, action.Signal.After)
		case action.Kill != nil:
			say("kill, settle %v", action.Kill.Settle)
		}
	}
	return strings.Join(words, "; ")
}

func aimedIn(phase probes.Phase, hold time.Duration) probes.Params {
	return probes.Params{Aim: &probes.Aim{Point: probes.Point{Phase: phase}, Hold: hold, Wait: 70 * ms}}
}

var _ = DescribeTable("A stopper gives its actions", func(stop, want string) {
	Expect(told(templateOf("stop=" + stop).Stop)).To(Equal(want))
},
	EntryDescription("%s%.0s"),
	Entry(nil, "{signal: TERM}", "TERM to process, grace 10s/0s; kill, settle 100ms"),
	Entry(nil, "{as: docker-init}", "TERM to process, grace 10s/0s; kill, settle 0s"),
	Entry(nil, "{as: kubernetes}", "TERM to process, grace 30s/0s; kill, settle 100ms"),
	Entry(nil, "{as: kubernetes, pre_stop: x}", "hook up to 30s; TERM to process, grace 30s/2s; kill, settle 100ms"),
	Entry(nil, "{as: systemd}", "TERM to all, grace 1m30s/0s; CONT to all at 0s; kill, settle 1m30s"),
	Entry(nil, "{as: systemd, to: group, grace: 1s}", "TERM to group, grace 1s/0s; CONT to group at 0s; kill, settle 100ms"),
	Entry(nil, "{as: ctrl-c}", "INT to group, grace 10s/0s; kill, settle 100ms"),
	Entry(nil, "{as: github-actions}", "INT to process, grace 10s/0s; TERM to process at 7.5s; kill, settle 100ms"),
	Entry(nil, "{file: stop-now}", "stop-now to process, grace 10s/0s; kill, settle 100ms"),
)

var _ = Describe("A template", func() {
	It("has a timed stop, hook and all, begin after the params' delay", func() {
		trial := templateOf("stop.pre_stop=x").Timed(probes.Params{Delay: 5 * ms, Seed: 9})
		Expect(told(trial.Plan.Loaded...)).To(HavePrefix("wait 5ms; hook up to 10s; TERM"))
		Expect(trial.Plan.Chaos.Seed).To(BeEquivalentTo(9))
		Expect(trial.Plan.Start[0].Launch.Trace).To(BeZero())
	})

	DescribeTable("puts a second signal in its turn among the stopper's", func(after time.Duration, want string) {
		actions := slices.Concat(templateOf("stop.as=github-actions").Timed(probes.Params{Again: &after}).Plan.Loaded...)
		Expect(told(actions[2:4])).To(Equal(want))
	},
		Entry(nil, time.Second, "INT to process at 1s; TERM to process at 7.5s"),
		Entry(nil, 8*time.Second, "TERM to process at 7.5s; INT to process at 8s"),
	)

	DescribeTable("names the second signal, for a timed trial and for a point", func(stop string, want probes.Signal) {
		template := templateOf("stop=" + stop)
		Expect(template.Stop[0].Ask.AgainSignal).To(Equal(want))
		actions := slices.Concat(template.Timed(probes.Params{Again: new(ms)}).Plan.Loaded...)
		Expect(actions[1].Ask.Signal).To(BeEquivalentTo("INT"))
		Expect(actions[2].Signal).To(Equal(&wire.Signal{Signal: want, To: probes.ToGroup, After: ms}))
	},
		Entry("the first again", "{as: ctrl-c, again: 1ms}", probes.Signal("INT")),
		Entry("one that differs", "{as: ctrl-c, again_signal: TERM}", probes.Signal("TERM")),
	)

	It("aims after the hook, which is where the signal can come", func() {
		trial := templateOf("stop.pre_stop=x").Aimed(aimedIn(probes.Running, 0))
		Expect(told(trial.Plan.Loaded...)).To(HavePrefix("wait 0s; hook up to 10s; point within 70ms; TERM"))
		Expect(trial.Plan.Start[0].Launch.Trace).To(Equal(wire.Trace{Aim: trial.Params.Aim, Signal: "TERM", AfterHook: true}))
	})

	It("sweeps a target from its exec, unless it shows when it is ready", func() {
		params := aimedIn(probes.Running, 0)
		Expect(templateOf().Aimed(params).Plan.Start[0].Launch.ReadyAtExec).To(BeTrue())
		Expect(templateOf("ready=up").Aimed(params).Plan.Start[0].Launch.ReadyAtExec).To(BeFalse())
	})

	It("does not count a hold against the grace, or against the time to settle", func() {
		trial := templateOf().Aimed(aimedIn(probes.Shutdown, time.Second))
		Expect(told(trial.Plan.Loaded...)).To(Equal("wait 0s and 10ms of its own; TERM to process, grace 11s/1s; kill, settle 1.1s"))
		Expect(trial.Params.Delay).To(Equal(10 * ms))
	})

	It("profiles the running phase over all its delays, and a shutdown to its end", func() {
		template := templateOf("stop.delay=5ms..1s", "expect.check=x")
		Expect(told(template.Profile(plan.Listing{Phase: probes.Running}).Plan.Loaded...)).To(HavePrefix("point within 0s;"))
		Expect(template.Profile(plan.Listing{Phase: probes.Running}).Plan.Loaded[0][0].Point.Own).To(Equal(time.Second))
		Expect(told(template.Profile(plan.Listing{Phase: probes.Shutdown, Limit: 2 * time.Second}).Plan.Loaded...)).To(ContainSubstring("grace 2s/0s"))
		shutdown := template.Profile(plan.Listing{Phase: probes.Shutdown}).Plan
		Expect(told(shutdown.Loaded...)).To(HavePrefix("wait 5ms and 10ms of its own; TERM to process, grace 10s/0s"))
		Expect(shutdown.Start[0].Launch.Trace.Profile).To(Equal(probes.Shutdown))
		Expect(shutdown.Check).To(BeEmpty())
	})

	It("cuts a diagnostic trial's waits short, and never lengthens them", func() {
		diagnosis := plan.Diagnosis{GraceLimit: 3 * time.Second, ReadyLimit: 3 * time.Second, Terminal: true}
		long := templateOf("stop.pre_stop=x").Diagnostic(diagnosis).Plan
		Expect(told(long.Loaded...)).To(ContainSubstring("hook up to 3s; TERM to process, grace 3s/0s"))
		Expect(long.Start[0].Launch).To(And(HaveField("ReadyTimeout", 3*time.Second), HaveField("Trace.Activity", true)))
		Expect(long.Programs[0].TTY).To(BeTrue())
		Expect(told(templateOf("stop.grace=1s").Diagnostic(diagnosis).Plan.Loaded...)).To(ContainSubstring("grace 1s"))
	})

	It("is not changed by any plan that is made from it", func() {
		settings := []string{"stop={as: systemd, pre_stop: x}", "expect.check=x", "restart=true", "ready=up"}
		template := templateOf(settings...)
		template.On(plan.Machine{Programs: []wire.Program{{Base: "/elsewhere"}}})
		template.Timed(probes.Params{Again: new(ms)}).With(wire.Interception{Folders: true})
		template.Finishing(time.Second).StoppedPlainly(ms, plan.Watching{})
		template.Aimed(aimedIn(probes.Running, ms))
		template.Profile(plan.Listing{Phase: probes.Shutdown})
		template.Diagnostic(plan.Diagnosis{GraceLimit: ms, Forks: true})
		Expect(template).To(Equal(templateOf(settings...)))
	})
})

var _ = Describe("Sampling", func() {
	sampling := plan.Sampling{Trials: 20, Delay: plan.Range{Max: 20 * ms}}

	It("covers the delays evenly", func() {
		var counts [20]int
		for _, params := range sampling.Draw(1) {
			counts[params.Delay/ms]++
		}
		Expect(counts).To(HaveEach(1))
	})

	It("depends on the seed alone", func() {
		Expect(sampling.Draw(1)).To(And(Equal(sampling.Draw(1)), Not(Equal(sampling.Draw(2)))))
	})
})
