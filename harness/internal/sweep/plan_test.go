package sweep_test

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

var _ = Describe("The plan of a sweep", func() {
	It("has a point on each side of a call, and none after one that never returns", func() {
		planned := running("write pause").plan(plain)
		Expect(tried(planned)).To(ConsistOf("<write1", "write1>", "<pause1"))
		Expect(planned.List.Points[1]).To(And(HaveField("Next", "pause"), HaveField("Tries", 1)))
	})

	It("waits for a point twice as long as a profile took to meet it, and a little more", func() {
		Expect(running("write write pause").plan(plain).Tries[1].Wait).To(Equal(64 * time.Millisecond))
	})

	It("leaves out, and counts, a call that most profiles did not see", func() {
		planned := running("write stat", "write unlink", "write unlink").plan(plain)
		Expect(tried(planned)).To(HaveExactElements("<write1", "write1>", "<unlink1", "unlink1>"))
		Expect(planned.List.Unstable).To(Equal(1))
	})

	DescribeTable("counts a call that one profile saw, unless the others had covered the span by then", func(othersTook time.Duration, unstable int) {
		trials := []*probes.Trial{
			traced(probes.Unreached, probes.Trace{Steps: profile("write"), SpanTook: othersTook}),
			traced(probes.Unreached, probes.Trace{Steps: profile("write stat unlink"), SpanTook: time.Second}),
			traced(probes.Unreached, probes.Trace{Steps: profile("write"), SpanTook: othersTook}),
		}
		planned := planOf(trials...)
		Expect(tried(planned)).To(HaveExactElements("<write1", "write1>"))
		Expect(planned.List.Unstable).To(Equal(unstable))
	},
		Entry("before both", 500*time.Microsecond, 0),
		Entry("between them", 1500*time.Microsecond, 1),
		Entry("after both", time.Second, 2),
		Entry("never, as they ended by themselves", time.Duration(0), 2),
	)

	It("takes running work that went on into one shutdown for a turn of its loop", func() {
		planned := target{probes.Running: {"write"}, probes.Shutdown: {"write unlink", "", ""}}.plan(sweep.Options{Again: true})
		Expect(planned.List).To(And(HaveField("Folded", 1), HaveField("Unstable", 1)))
	})

	It("folds a loop after its first turns, and keeps what follows it", func() {
		planned := running(strings.Repeat("write unlink ", 50) + "pause").plan(plain)
		Expect(tried(planned)).To(ContainElements("<write3", "<unlink3", "<pause1"))
		Expect(tried(planned)).NotTo(ContainElement("<write4"))
		Expect(planned.List.Folded).To(Equal(94))
	})

	It("leaves out what nobody can see of a child, unless the child gets the signal", func() {
		program := running(">stat >close >write")
		planned := program.plan(plain)
		Expect(tried(planned)).To(HaveExactElements("<write1 in child", "write1> in child"))
		Expect(planned.List.Inert).To(Equal(2))
		Expect(program.plan(sweep.Options{To: probes.ToGroup}).Tries).To(HaveLen(6))
	})

	It("holds a point only where something else can run, and never at a minor call", func() {
		paused := slices.DeleteFunc(tried(running("write fork close unlink").plan(holding)), func(word string) bool {
			return !strings.HasSuffix(word, "paused")
		})
		Expect(paused).To(HaveExactElements("fork1> paused", "<unlink1 paused", "unlink1> paused"))
	})

	It("spreads over kinds and processes, and has the target's minor calls before a child's", func() {
		program := running(">close >write >write write write write unlink wait stat close")
		entries := slices.DeleteFunc(tried(program.plan(sweep.Options{To: probes.ToGroup})), func(word string) bool {
			return !strings.HasPrefix(word, "<")
		})
		Expect(entries).To(HaveExactElements("<write1", "<wait1", "<stat1", "<close1", "<write1 in child", "<write2",
			"<write3", "<unlink1", "<write2 in child", "<close1 in child"))
	})

	It("tries the first minor call of every run before the second of any", func() {
		entries := slices.DeleteFunc(tried(running("close close close write close close").plan(plain)), func(word string) bool {
			return !strings.HasPrefix(word, "<close")
		})
		Expect(entries).To(HaveExactElements("<close1", "<close4", "<close2", "<close5", "<close3"))
	})

	It("holds a program that is alone, if clients go on meanwhile", func() {
		loaded := holding
		loaded.Loaded = true
		Expect(tried(running("pause").plan(holding))).To(HaveExactElements("<pause1"))
		Expect(tried(running("pause").plan(loaded))).To(HaveExactElements("<pause1", "<pause1 paused"))
	})

	It("makes every try with the shortest hold before any with a longer", func() {
		options := sweep.Options{Holds: []time.Duration{1, 2}, Loaded: true}
		var holds []time.Duration
		for _, try := range running("pause own:1").plan(options).Tries {
			holds = append(holds, try.Hold)
		}
		Expect(holds).To(HaveExactElements(BeEquivalentTo(1), BeZero(), BeEquivalentTo(1), BeEquivalentTo(2), BeEquivalentTo(2)))
	})

	It("takes different messages on one socket for different points", func() {
		planned := running("write=A write=B write=C write=D write=E write=F").plan(plain)
		Expect(tried(planned)).To(ContainElements("<writeA1", "<writeF1"))
		Expect(planned.List.Folded).To(BeZero())
	})

	It("names by their count the messages that differ from trial to trial", func() {
		Expect(tried(running("write=A", "write=B", "write=C").plan(plain))).To(HaveExactElements("<write1", "write1>"))
	})

	It("keeps only the points that match, and counts the others", func() {
		options := plain
		options.Only, _ = sweep.NewPatterns([]string{"unl*k", "own"})
		planned := running("write unlink own:1 dependency:1").plan(options)
		Expect(tried(planned)).To(ConsistOf("<unlink1", "unlink1>", "own:1#1"))
		Expect(planned.List.Excluded).To(Equal(3))
	})

	It("has points in the shutdown for a second signal", func() {
		program := target{probes.Running: {""}, probes.Shutdown: {"unlink"}}
		Expect(program.plan(holding).Tries).To(BeEmpty())
		Expect(tried(program.plan(sweep.Options{Again: true}))).To(HaveExactElements("<unlink1 again", "unlink1> again"))
	})

	It("gives every try to exactly one shard, and lists all points in each", func() {
		program := running("write fork unlink wait stat close pause")
		whole := program.plan(holding)
		var together []string
		for index := 1; index <= 3; index++ {
			options := holding
			options.Shard = store.Shard{Index: index, Count: 3}
			part := program.plan(options)
			Expect(part.List).To(Equal(whole.List))
			Expect(len(part.Tries)).To(BeNumerically("<", len(whole.Tries)))
			together = append(together, tried(part)...)
		}
		Expect(together).To(ConsistOf(tried(whole)))
	})

	It("says why a target that does not run has no points", func() {
		planned := target{}.plan(holding)
		Expect(planned.List.Problem).To(Equal("the target ended before it was ready, with exit status 1\nstderr: no config"))
		Expect(planned.FailedLaunch).NotTo(BeNil())
	})

	It("says so of a shutdown that cannot be profiled, and keeps the other points", func() {
		planned := target{probes.Running: {"write"}}.plan(holding)
		Expect(planned.List.Cut).To(HaveKeyWithValue(probes.Shutdown, ContainSubstring("no config")))
		Expect(tried(planned)).To(HaveExactElements("<write1", "write1>"))
	})

	It("says so of a profile that was cut, and counts what it folded", func() {
		planned := planOf(traced(probes.Unreached, probes.Trace{StepsCut: "too many", FoldedSteps: 7}))
		Expect(planned.List).To(And(HaveField("Cut", HaveKeyWithValue(probes.Running, "too many")), HaveField("Folded", 7)))
	})
})

var _ = Describe("The lines of a sweep", func() {
	const lines = "dependency:1 own:1 dependency:1 own:1 own:2"

	It("are the program's own first, and of each the first times first", func() {
		Expect(tried(running(lines).plan(plain))).To(
			HaveExactElements("own:1#1", "own:2#1", "own:1#2", "dependency:1#1", "dependency:1#2"))
	})

	It("come before all else where a change touched them", func() {
		options := plain
		options.Changed = func(files, _ []string) map[string]map[int]bool {
			Expect(files).To(ConsistOf("own", "dependency"))
			return map[string]map[int]bool{"dependency": {1: true}}
		}
		Expect(tried(running("write " + lines).plan(options))[:2]).To(HaveExactElements("dependency:1#1", "dependency:1#2"))
	})

	It("have a hold only where another thread can run", func() {
		Expect(tried(running("own:1 fork own:2").plan(holding))).To(
			And(ContainElements("own:1#1", "own:2#1 paused"), Not(ContainElement(BeElementOf("own:1#1 paused", "own:2#1")))))
	})

	It("get one try after the points, if only one profile ran them", func() {
		planned := running("own:1 own:2", "own:1", "own:1").plan(plain)
		Expect(tried(planned)).To(HaveExactElements("own:1#1"))
		Expect(planned.Rare).To(HaveExactElements(HaveField("Aim.Site.Line", 2)))
		Expect(planned.List).To(And(HaveField("Rare", 1), HaveField("Unstable", 0)))
	})

	It("are no points of a shutdown if they are work that it does not always meet", func() {
		program := target{probes.Running: {"own:1 own:2"}, probes.Shutdown: {"own:1 own:2 own:3", "own:1 own:2 own:3", "own:2"}}
		planned := program.plan(sweep.Options{Again: true})
		Expect(tried(planned)).To(ConsistOf("own:1#1", "own:2#1", "own:2#1 again", "own:3#1 again"))
		Expect(planned.List.Rare).To(Equal(1))
	})
})
