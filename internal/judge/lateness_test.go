package judge_test

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

func seenLate(name probes.Name, by time.Duration) func(*probes.Trial) {
	return func(t *probes.Trial) {
		for i, e := range t.Events {
			if e.Name == name {
				t.Events[i].Late = by
			}
		}
	}
}

// exitsAt is for a signal at 10 ms, and a grace of 1 s.
func exitsAt(at time.Duration) func(*probes.Trial) {
	return func(t *probes.Trial) {
		t.Events[len(t.Events)-1].At = at
		t.Main().Deadline = 1010 * ms
	}
}

var _ = Describe("Racewindow's own lateness", func() {
	const (
		kept, broken, open = judge.Kept, judge.Broken, judge.Paused
		flush              = "within: [{from: sentinel, to: flushed, max: 100ms}]"
		stop               = "signal@10 sentinel"
	)

	DescribeTable("neither breaks a limit nor keeps it", func(rule string, want judge.Outcome, events string, changes ...func(*probes.Trial)) {
		name, _, _ := strings.Cut(rule, ":")
		j := surveyOf(watching+"expect: {"+rule+"}", "stop.grace=1s").Judge(history(events, changes...))
		Expect(j.Rulings).To(ContainElement(And(HaveField("Rule", scenarios.Rule(name)), HaveField("Outcome", want))))
	},
		Entry("an exit that was seen late", "exit_within: 100ms", open, stop, exitsAt(300*ms), seenLate(probes.Exited, 200*ms)),
		Entry("one that was too slow all the same", "exit_within: 100ms", broken, stop, exitsAt(300*ms), seenLate(probes.Exited, 100*ms)),
		Entry("one that was in time all the same", "exit_within: 100ms", kept, stop, exitsAt(100*ms), seenLate(probes.Exited, 80*ms)),
		Entry("a KILL that came too late to tell", "exit_within: 1s", open, stop, exitsAt(3000*ms), seenLate(probes.Exited, 2500*ms)),
		Entry("a program that was seen to outlive its grace", "exit_within: 1s", broken, stop, exitsAt(3000*ms)),
		Entry("one that ended as its KILL was due", "exit_within: 1s", kept, stop, exitsAt(1012*ms)),
		Entry("a sentinel", "window: 50ms", open, "signal@10 sentinel@200", seenLate(probes.Sentinel, 180*ms)),
		Entry("one that the poll missed", "window: 50ms", broken, "signal@10 sentinel@200", seenLate(probes.Sentinel, 180*ms), polled(99*ms, 100*ms)),
		Entry("a start", "last_start: 50ms", open, stop+" start:1@200", seenLate(probes.Start, 180*ms)),
		Entry("the end of an interval", flush, open, "signal@10 sentinel@20 flushed@200", seenLate("flushed", 150*ms)),
		Entry("its beginning", flush, open, "signal@10 sentinel@150 flushed@200", seenLate(probes.Sentinel, 130*ms)),
	)

	DescribeTable("in ending a hold is no hang", func(until time.Duration, ours bool) {
		t := history(stop, exitsAt(1110*ms), held(5*ms, until))
		t.Aim, t.Trace().Hit, t.Main().AtKill = &probes.Aim{Hold: 100 * ms}, &probes.Hit{}, &probes.Process{}
		Expect(judge.SlowedToDeath(t)).To(Equal(ours))
	},
		Entry("if it took much of the grace", 900*ms, true),
		Entry("but one that ended on time excuses nothing", 115*ms, false),
	)
})

var _ = DescribeTable("A program that passes INT to itself for ever", func(atKill probes.Process, storm int, want scenarios.Verdict) {
	t := history("signal@10", exitsAt(1110*ms))
	t.Main().AtKill = &atKill
	if storm > 0 {
		t.Trace().Storm = probes.Storm{Signal: "INT", Count: storm}
	}
	t.Events[slices.IndexFunc(t.Events, func(e probes.Event) bool { return e.Name == probes.Stopped })].Text = "INT"
	Expect(surveyOf("target: {command: x}", "stop.grace=1s").Judge(t).Verdict).To(Equal(want))
},
	Entry("is no script's fault where the shell was about to wait", probes.Process{Command: "bash job.sh", Blocked: childSignal}, 501, scenarios.Inconclusive),
	Entry("nor where no tracer counted the signals", probes.Process{Command: "bash job.sh", Blocked: childSignal, Pending: childSignal}, 0, scenarios.Inconclusive),
	Entry("is the script's in its own trap", probes.Process{Command: "bash job.sh"}, 501, scenarios.Violated),
	Entry("is not taken for a shell that waits for a command which hangs", probes.Process{Command: "bash job.sh", Blocked: childSignal}, 0, scenarios.Violated),
	Entry("is that of any other program", probes.Process{Command: "git commit", Blocked: childSignal}, 501, scenarios.Violated),
)

var childSignal = probes.SignalSet(1) << (probes.Signal("CHLD").Number() - 1)
