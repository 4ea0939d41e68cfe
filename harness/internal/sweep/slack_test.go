package sweep_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("The company of a trial", func() {
	const ms = time.Millisecond
	at := func(name probes.Name, at time.Duration) (e probes.Event) {
		e.Name, e.At = name, at
		return e
	}
	stop := func(took, hold time.Duration) *probes.Trial {
		return &probes.Trial{
			Params: probes.Params{Aim: &probes.Aim{Hold: hold}},
			Events: []probes.Event{at(probes.Stopped, ms), at(probes.Exited, ms+took)},
		}
	}
	quick := stop(10*ms, 0)
	hung := stop(time.Second, 0)
	hung.Programs = lone(probes.Complete, probes.Life{End: probes.End{AtKill: &probes.Process{}}}).Programs

	DescribeTable("is", func(want sweep.Company, expect string, grace time.Duration, trials ...*probes.Trial) {
		written, err := scenarios.Parse("s.yaml", []byte("target: {command: x}\nexpect: {"+expect+"}"))
		Expect(err).NotTo(HaveOccurred())
		slack := sweep.NewSlack(compile.Of(written).Model, grace)
		for _, trial := range trials {
			slack.Add(trial)
		}
		Expect(slack.Company()).To(Equal(want))
	},
		Entry("anyone where stops are quick, and the grace is the only limit", sweep.Anyone, "", time.Second, quick),
		Entry("anyone where only a hold or a hang made a stop long", sweep.Anyone, "", time.Second, stop(400*ms, 200*ms), hung),
		Entry("sleepers until a stop has been seen to end", sweep.Sleepers, "", time.Second, hung),
		Entry("sleepers for good once a stop took much of its grace", sweep.Sleepers, "", time.Second, stop(300*ms, 0), quick),
		Entry("sleepers under a limit that the scenario gives", sweep.Sleepers, "exit_within: 800ms", time.Second, quick),
		Entry("none under a tight limit", sweep.Alone, "exit_within: 100ms", time.Second, quick),
		Entry("none under a tight grace", sweep.Alone, "", 100*ms, quick),
	)
})
