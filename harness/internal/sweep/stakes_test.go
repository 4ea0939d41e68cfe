package sweep_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/probes"
)

// goSteps writes out the lines of a Go program, as "STRAND FUNCTION:LINE" with commas between. Threads
// meet at a line that ends in "!". A function outside main is a dependency's.
func goSteps(text string) (steps []probes.Step) {
	counts := map[probes.Location]int{}
	for word := range strings.SplitSeq(text, ", ") {
		strand, place, _ := strings.Cut(word, " ")
		function, line, _ := strings.Cut(place, ":")
		line, meets := strings.CutSuffix(line, "!")
		step := probes.Step{Class: probes.SourceLine, Strand: uint64(strand[0]), Meets: meets, Origin: probes.Dependency}
		step.Process, step.Site = "app", probes.Location{File: "a.go", Function: function}
		step.Site.Line, _ = strconv.Atoi(line)
		if strings.HasPrefix(function, "main.") {
			step.Origin = probes.Own
		}
		counts[step.Site]++
		step.N = counts[step.Site]
		steps = append(steps, step)
	}
	return steps
}

func planFrom(o sweep.Options, running, shutdown []probes.Step) sweep.Plan {
	return sweep.NewPlan(sweep.Profiles{Trials: map[probes.Phase][]*probes.Trial{
		probes.Running:  {traced(probes.Complete, probes.Trace{Steps: running})},
		probes.Shutdown: {traced(probes.Complete, probes.Trace{Steps: shutdown})},
	}}, o)
}

func linesOf(p sweep.Plan, phase probes.Phase) (lines []int) {
	for _, point := range p.List.Points {
		if point.Phase == phase {
			lines = append(lines, point.Site.Line)
		}
	}
	return lines
}

func pairsOf(aims []probes.Aim) (words []string) {
	for _, aim := range aims {
		words = append(words, fmt.Sprint(aim.Site.Line, "+", aim.Then.Site.Line))
	}
	return words
}

var _ = Describe("The default points", func() {
	working := goSteps("w main.work:1, w lib.(*Pool).Submit:10!, w lib.(*Pool).Submit:11, w lib.(*Pool).Submit:12!, " +
		"w lib.(*Cache).Get:20!, w lib.worker:30!, w other.Log:40!")
	stopping := goSteps("w main.work:1, w other.Log:40!, s main.main:2, s lib.(*Pool).Close:50!, s lib.(*Pool).Close:51!, " +
		"s lib.(*Pool).Close:52, s lib.worker:30!, s main.main:3")

	It("are the program's own lines, and a dependency's meetings on what the shutdown touches", func() {
		planned := planFrom(holding, working, stopping)
		Expect(linesOf(planned, probes.Running)).To(Equal([]int{1, 10, 12, 30}))
		Expect(linesOf(planned, probes.Shutdown)).To(Equal([]int{2, 50, 51, 30, 3}))
		Expect(planned.List.Spared).To(Equal(6))
	})

	It("may come before the target is ready, if they run once and right then", func() {
		steps := goSteps("w main.work:1, w main.work:2, w main.work:2, w main.work:3")
		steps[3].At = time.Second
		early := slices.DeleteFunc(planFrom(holding, steps, stopping).Tries, func(try sweep.Try) bool { return !try.MayPrecede })
		Expect(early).To(And(Not(BeEmpty()), HaveEach(And(HaveField("Site.Line", 1), HaveField("Phase", probes.Running)))))
	})

	It("are all with that option, and all in a function that the other side is blamed in", func() {
		all, suspecting := holding, holding
		all.All, suspecting.Suspects = true, map[string]bool{"lib.(*Cache).Get": true}
		Expect(linesOf(planFrom(all, working, stopping), probes.Running)).To(Equal([]int{1, 10, 11, 12, 20, 30, 40}))
		Expect(planFrom(suspecting, working, stopping).Tries[0].Site.Line).To(Equal(20))
	})

	It("pair a meeting with the shutdown after each of its own on that state, an act after a check first", func() {
		var chains [][]string
		for _, chain := range planFrom(holding, working, stopping).Pairs {
			chains = append(chains, pairsOf(chain))
		}
		Expect(chains).To(Equal([][]string{{"12+51", "12+52", "12+3"}, {"10+51", "10+52", "10+3"}, {"30+51", "30+52", "30+3"}}))
		Expect(planFrom(plain, working, stopping).Pairs).To(BeEmpty())
	})

	It("pin a step of the shutdown both ways, and with no other step of its strand", func() {
		planned := planFrom(holding, goSteps("a main.idle:9"), goSteps("a main.a:1!, a main.a:2!, b main.b:5!"))
		held := planned.List.Points[2].Point
		Expect(held.Site.Line).To(Equal(2))
		Expect(pairsOf(planned.Pins([]probes.Point{held}))[:2]).To(Equal([]string{"2+5", "5+2"}))
	})

	quiet := func(calls string) []probes.Step {
		steps := profile(calls)
		for i := range steps {
			steps[i].Quiet = steps[i].Class == probes.LookupCall || steps[i].Class == ""
		}
		return steps
	}

	It("have only the ends of a long stretch of quiet calls", func() {
		var imports []string
		for i := range 20 {
			imports = append(imports, fmt.Sprint("look", i, "_"))
		}
		planned := planFrom(plain, quiet(strings.Join(imports, " ")+" write stat"), nil)
		Expect(tried(planned)).To(ConsistOf("<look0_1", "look0_1>", "<look19_1", "look19_1>", "<write1", "write1>", "<stat1", "stat1>"))
	})

	It("begin after the start-up", func() {
		steps := profile("unlink rt_sigaction pause")
		steps[1].Detail, steps[1].Class = "TERM", probes.SignalCall
		o := plain
		o.FromExec, o.Signal = true, "TERM"
		Expect(tried(planFrom(o, steps, nil))[3:]).To(Equal([]string{"<unlink1", "unlink1>"}))
	})

	It("leave out the moment at which the target enters the loader", func() {
		Expect(tried(planFrom(plain, profile("execve"), nil))).To(Equal([]string{"<execve1"}))
	})

	It("come from the profiles in which the target did not fail", func() {
		failed := traced(probes.ExitedEarly, probes.Trace{Steps: profile("write")})
		Expect(tried(planOf(failed, traced(probes.Complete, probes.Trace{Steps: profile("pause")})))).To(Equal([]string{"<pause1"}))
	})

	It("are picked by a file from which a call is made", func() {
		steps := profile("write unlink")
		steps[1].From = []probes.Location{{File: "counter.py", Line: 16}}
		o := plain
		o.Only, _ = sweep.NewPatterns([]string{"counter.py"})
		Expect(slices.Sorted(slices.Values(tried(planFrom(o, steps, nil))))).To(Equal([]string{"<unlink1", "unlink1>"}))
	})
})
