package sweep_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
)

// managedSteps is like goSteps for a runtime whose strand m takes the signals. A line may end with "<CALLER".
func managedSteps(text string) (steps []probes.Step) {
	counts := map[probes.Call]int{}
	for word := range strings.SplitSeq(text, ", ") {
		word, within, _ := strings.Cut(word, "<")
		step := goSteps(word)[0]
		step.Site.File, step.Within, step.Managed, step.TakesSignals = "a.py", within, true, word[0] == 'm'
		counts[step.Call]++
		step.N = counts[step.Call]
		steps = append(steps, step)
	}
	return steps
}

var _ = Describe("The default points of a language's runtime", func() {
	It("take a library's class for the shutdown's only where the handler has used it", func() {
		working := managedSteps("m main.loop:1, m Queue.put:10!<loop, m Parser.feed:20!<loop")
		stopping := managedSteps("m main.stop:2, m Queue.put:10!<stop, m Parser.feed:20!<loop")
		Expect(linesOf(planFrom(holding, working, stopping), probes.Running)).To(Equal([]int{1, 10}))
	})

	It("include those of a thread that only a library runs, which the exit cuts off", func() {
		working := managedSteps("a main.loop:1, a Logger.info:10!, w Writer.run:20!, w Writer.run:20!")
		Expect(linesOf(planFrom(holding, working, managedSteps("s main.stop:2")), probes.Running)).To(Equal([]int{1, 20}))
	})

	It("have one try at a call that can be seen, and none at one that only looks", func() {
		calls := profile("fork stat write")
		calls[1].Quiet = true
		planned := planFrom(holding, append(managedSteps("m main.loop:1"), calls...), managedSteps("m main.stop:2"))
		Expect(tried(planned)).To(And(ContainElement("<write1 paused"), Not(ContainElement(BeElementOf("<write1", "write1>", "<stat1 paused")))))
	})

	It("pair an own line with the end of a shutdown that outlasts the holds, whatever state that has touched", func() {
		working := managedSteps("w main.feed:1!")
		stopping := managedSteps("m main.stop:2, m Pool.shutdown:10!, m Pool.shutdown:11, m Pool.join:20")
		Expect(planFrom(holding, working, stopping).Pairs).To(BeEmpty())
		for i := range stopping {
			stopping[i].At = time.Second + time.Duration(i)
		}
		Expect(planFrom(holding, working, stopping).Pairs).To(HaveExactElements(WithTransform(pairsOf, Equal([]string{"1+20"}))))
	})

	It("pair no two lines of the thread that takes the signals", func() {
		stopping := managedSteps("m main.stop:2!, m main.stop:3")
		Expect(planFrom(holding, managedSteps("m main.loop:1!"), stopping).Pairs).To(BeEmpty())
		Expect(planFrom(holding, managedSteps("w main.loop:1!"), stopping).Pairs).NotTo(BeEmpty())
	})
})
