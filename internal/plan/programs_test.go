package plan_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// severalOf compiles an app that needs a db, and a cache that nothing orders.
func severalOf(overrides ...string) plan.Template {
	GinkgoHelper()
	const text = "programs: {db: {command: db}, app: {command: app, needs: [db]}, cache: {command: cache}}"
	scenario, err := scenarios.Parse("/s.yaml", []byte(text), overrides...)
	Expect(err).NotTo(HaveOccurred())
	whole, err := scenario.ReadTopology(context.Background(), func(path string) string { return path })
	Expect(err).NotTo(HaveOccurred())
	return compile.With(scenario, whole).Template
}

// toldOf words what one life of one program does.
func toldOf(program string, life int, phases ...wire.Phase) string {
	return told(slices.DeleteFunc(slices.Concat(phases...), func(a wire.Action) bool { return a.Program != program || a.Life != life }))
}

var _ = Describe("The plan of several programs", func() {
	const plainStop = "TERM to process, grace 10s/0s; kill, settle 100ms"

	It("starts each after those that it needs, and stops it before them", func() {
		p := severalOf().Timed(probes.Params{}).Plan
		Expect(toldOf("app", 0, p.Start, p.Loaded[1])).To(Equal("await db ready; launch; " + plainStop))
		Expect(toldOf("db", 0, p.Start, p.Loaded[1])).To(Equal("launch; await app done; " + plainStop))
	})

	It("has those that nothing orders wait for the one that goes first", func() {
		stop := severalOf().Timed(probes.Params{Order: &probes.Order{First: "app"}}).Plan.Loaded[1]
		Expect(toldOf("cache", 0, stop)).To(Equal("await app done; " + plainStop))
		Expect(toldOf("app", 0, stop)).To(Equal(plainStop))
	})

	It("lets none get ahead of the one that a sweep aims at", func() {
		p := severalOf("stop.aim=app").Aimed(aimedIn(probes.Running, 0)).Plan
		Expect(toldOf("app", 0, p.Loaded...)).To(HavePrefix("point within 70ms; TERM"))
		Expect(toldOf("cache", 0, p.Loaded...)).To(HavePrefix("await app asked; TERM"))
	})

	It("sends each its second signal after its own first", func() {
		stop := severalOf("stop.again=1ms", "programs.db.stop.signal=INT").Timed(probes.Params{Again: new(ms)}).Plan.Loaded[1]
		Expect(toldOf("app", 0, stop)).To(ContainSubstring("grace 10s/0s; TERM to process at 1ms; kill"))
		Expect(toldOf("db", 0, stop)).To(ContainSubstring("grace 10s/0s; INT to process at 1ms; kill"))
	})

	DescribeTable("stops by a file", func(ofApp, ofCache string, overrides ...string) {
		stop := severalOf(overrides...).Stop
		Expect(toldOf("app", 0, stop)).To(HavePrefix(ofApp + " to"))
		Expect(toldOf("cache", 0, stop)).To(HavePrefix(ofCache + " to"))
	},
		Entry("the one that says so", "halt", "TERM", "programs.app.stop.file=halt"),
		Entry("the one in focus", "halt", "TERM", "stop={file: halt, aim: app}"),
		Entry("with no focus, all that say nothing else", "halt", "INT", "stop.file=halt", "programs.cache.stop.signal=INT"),
	)

	It("restarts all in their order, also one that chaos killed, and stops them plainly", func() {
		p := severalOf("restart={until: {line: x, of: app}}", "stop.signal=KILL", "chaos.kill=cache").Timed(probes.Params{}).Plan
		Expect(toldOf("app", 0, p.Loaded[1])).To(HavePrefix("KILL to all"))
		Expect(toldOf("cache", 0, p.Loaded[1])).To(BeEmpty())
		Expect(toldOf("app", 1, p.Aftermath...)).To(Equal("await db ready; launch; recover within 10s; " + plainStop))
		Expect(toldOf("cache", 1, p.Aftermath...)).To(Equal("launch; " + plainStop))
	})
})
