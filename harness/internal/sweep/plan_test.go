package sweep_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

var classes = map[string]probes.Class{
	"fork": probes.ForkCall, "write": probes.ChangeCall, "unlink": probes.ChangeCall, "wait": probes.WaitCall,
	"pause": probes.WaitCall, "stat": probes.LookupCall, "close": probes.MinorCall,
}

// profile writes the steps of a profile out, a millisecond apart. A call that begins with
// ">" is a child's, and a "pause" never returns. From a "fork" on, the target is not alone.
func profile(calls string) (steps []probes.Step) {
	counts := map[string]int{}
	alone := true
	for i, word := range strings.Fields(calls) {
		counts[word]++
		name, inChild := strings.CutPrefix(word, ">")
		step := probes.Step{
			Call:     probes.Call{Process: "app", Name: name, N: counts[word]},
			Class:    classes[name],
			At:       time.Duration(i) * time.Millisecond,
			Returned: name != "pause",
			Alone:    alone,
		}
		if inChild {
			step.Process = "app>fork"
			step.Thread = 1
		}
		steps = append(steps, step)
		alone = alone && name != "fork"
	}
	return steps
}

// target answers with its profiles of each phase in turn, and fails in a phase with none.
type target map[probes.Phase][]string

func (t target) plan(o sweep.Options) sweep.Plan {
	GinkgoHelper()
	turn := 0
	planned, err := sweep.NewPlan(sweep.Profiler{
		Begin: func(probes.Phase) {},
		Run: func(phase probes.Phase, _ time.Duration) (*probes.Trial, error) {
			if len(t[phase]) == 0 {
				lastWords := []probes.OutputLine{{Stream: "stderr", Text: "no config"}}
				return &probes.Trial{Ending: probes.ExitedEarly, Exit: &probes.Status{Code: 1}, Output: lastWords}, nil
			}
			turn++
			return &probes.Trial{Ending: probes.Complete, Steps: profile(t[phase][turn%len(t[phase])])}, nil
		},
	}, o)
	Expect(err).NotTo(HaveOccurred())
	return planned
}

func running(profiles ...string) target {
	return target{probes.Running: profiles, probes.Shutdown: {""}}
}

// tried words the tries: "<write1" is at the entry of the first write, "write1>" at its exit.
func tried(p sweep.Plan) (words []string) {
	for _, try := range p.Tries {
		word := fmt.Sprint(try.Name, try.N, ">")
		if try.Edge == probes.Entry {
			word = fmt.Sprint("<", try.Name, try.N)
		}
		if try.Process != "app" {
			word += " in child"
		}
		if try.Hold > 0 {
			word += " held"
		}
		if try.Again {
			word += " again"
		}
		words = append(words, word)
	}
	return words
}

var _ = Describe("The plan of a sweep", func() {
	plain := sweep.Options{To: probes.ToProcess}
	holding := sweep.Options{To: probes.ToProcess, Hold: time.Millisecond}

	It("has a point on each side of a call, and none after one that never returns", func() {
		planned := running("write pause").plan(plain)
		Expect(tried(planned)).To(HaveExactElements("<write1", "write1>", "<pause1"))
		Expect(planned.List.Points[1]).To(And(HaveField("Next", "pause"), HaveField("Tries", 1)))
	})

	It("waits for a point twice as long as a profile took to meet it, and a little more", func() {
		Expect(running("write write pause").plan(plain).Tries[4].Wait).To(Equal(64 * time.Millisecond))
	})

	It("leaves out, and counts, a call that most profiles did not see", func() {
		planned := running("write stat", "write unlink", "write unlink").plan(plain)
		Expect(tried(planned)).To(HaveExactElements("<write1", "write1>", "<unlink1", "unlink1>"))
		Expect(planned.List.Unstable).To(Equal(1))
	})

	DescribeTable("counts a call that one profile saw, unless the others had covered the span by then", func(othersTook time.Duration, unstable int) {
		trials := []*probes.Trial{
			{Ending: probes.Unreached, Steps: profile("write"), SpanTook: othersTook},
			{Ending: probes.Unreached, Steps: profile("write stat unlink"), SpanTook: time.Second},
			{Ending: probes.Unreached, Steps: profile("write"), SpanTook: othersTook},
		}
		planned, err := sweep.NewPlan(sweep.Profiler{
			Begin: func(probes.Phase) {},
			Run: func(probes.Phase, time.Duration) (*probes.Trial, error) {
				next := trials[0]
				trials = trials[1:]
				return next, nil
			},
		}, plain)
		Expect(err).NotTo(HaveOccurred())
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
		held := slices.DeleteFunc(tried(running("write fork close unlink").plan(holding)), func(word string) bool {
			return !strings.HasSuffix(word, "held")
		})
		Expect(held).To(HaveExactElements("fork1> held", "<unlink1 held", "unlink1> held"))
	})

	It("tries changes before waits, lookups and minor calls, and the target before its child", func() {
		entries := slices.DeleteFunc(tried(running("close stat >write wait unlink").plan(plain)), func(word string) bool {
			return !strings.HasPrefix(word, "<")
		})
		Expect(entries).To(HaveExactElements("<unlink1", "<write1 in child", "<wait1", "<stat1", "<close1"))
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
		planned, err := sweep.NewPlan(sweep.Profiler{
			Begin: func(probes.Phase) {},
			Run: func(probes.Phase, time.Duration) (*probes.Trial, error) {
				return &probes.Trial{Ending: probes.Unreached, StepsCut: "too many", FoldedSteps: 7}, nil
			},
		}, plain)
		Expect(err).NotTo(HaveOccurred())
		Expect(planned.List).To(And(HaveField("Cut", HaveKeyWithValue(probes.Running, "too many")), HaveField("Folded", 7)))
	})
})
