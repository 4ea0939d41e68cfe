package reports_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// restarted gives a program a second life, launched at 100 ms and waited for until 120.
func (t *pictured) restarted(name string, outcome probes.RecoveryOutcome) *probes.Life {
	life := probes.Life{Launched: intoStop(100), Recovery: &probes.Recovery{Outcome: outcome, Decided: intoStop(120)}}
	life.Exit = &probes.Status{}
	t.Events = append(t.Events, probes.Event{Name: probes.Exited, Program: name, Life: 1, Place: probes.Place{At: intoStop(130)}})
	t.Program(name).Lives = append(t.Program(name).Lives, life)
	return t.Life(name, 1)
}

var _ = Describe("The report of several programs", func() {
	var t *pictured
	var members []topology.Member

	BeforeEach(func() {
		t = &pictured{}
		t.stopped("a", 0, 10, probes.Status{})
		t.stopped("b", 0, 20, probes.Status{})
		members = []topology.Member{{Name: "a"}, {Name: "b"}}
	})

	It("tells of each second life, and of the hang of one", func() {
		t.restarted("a", probes.Recovered)
		t.restarted("b", probes.Stuck).Hang = &probes.Hang{Problem: "it had gone"}
		s := picturedWith("restart: {within: 1s}", members, t)
		Expect(s.Tested).To(ContainSubstring(", then started again. "))
		Expect(s).To(And(HaveField("Restarts.Recovered", 0), HaveField("Hung", &analysis.Whose{Program: "b", Life: 1})))
		Expect(render(s, reports.Verbose)).To(And(
			MatchRegexp(`\+100.000 ms  a.restart +the second life\n.*b.restart`),
			MatchRegexp(`before the KILL:\n +the second life of b:\n +Not all was seen`)))
		Expect(picturesIn(s).Stop.Lanes).To(HaveExactElements(
			HaveField("Restart", &summary.Span{From: 100_000, To: 120_000, Text: "second life recovered after 20.00 ms"}),
			HaveField("Restart", &summary.Span{From: 100_000, To: 120_000, Text: "second life stuck after 20.00 ms", Failed: true})))
		Expect(chartsIn(s)[1]).To(ContainSubstring("second life stuck after 20.00 ms :done, crit, 100, 120"))
	})

	It("tells of a second signal, and not of one that the stopper always sends", func() {
		t.event("a", probes.Again, 1, "CONT")
		t.event("a", probes.Again, 5, "INT")
		s := picturedWith("stop: {again_signal: INT}", members, t)
		Expect(s.Tested).To(ContainSubstring("; and then INT)"))
		Expect(picturesIn(s).Stop.Lanes).To(HaveExactElements(
			And(HaveField("Again", HaveValue(Equal(5000))), HaveField("Drain.Text", HavePrefix("TERM and INT, drain"))),
			HaveField("Again", BeNil())))
	})

	It("tells what stops one that gets no signal, with the user's text as code", func() {
		members[0].File, members[1].Command = "@halt", "ctl stop"
		s := picturedRun(members, t)
		Expect(s.Tested).To(ContainSubstring("`a` by the stop file `@halt`; `b` by the stop command `ctl stop`)"))
		Expect(decoded(s).Programs).To(HaveExactElements(HaveField("StopFile", "@halt"), HaveField("StopCommand", "ctl stop")))
		Expect(render(s, reports.Markdown)).To(And(
			ContainSubstring("` a ` by the stop file ` @halt `"),
			ContainSubstring("by stop command, drain 20.00 ms"),
			ContainSubstring("a  stop file; took 10.00 ms")))
	})

	It("names each that has no shutdown code", func() {
		t.Life("b", 0).Exit.Signal = "TERM"
		Expect(picturedRun(members, t).NotCovered).To(ContainElement(And(
			HaveField("Code", gap.NoShutdownCode), HaveField("Message", HavePrefix("b had no handler for TERM")))))
	})
})
