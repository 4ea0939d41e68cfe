package scenarios_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("stop.again_signal", func() {
	const target = "target: {command: app}\n"
	filled := func(stop string) scenarios.Stop {
		return parse(target + "stop: " + stop).WithDefaults(scenarios.Defaults{}).Stop
	}

	DescribeTable("is spelt as any signal", func(spelling string) {
		Expect(filled("{again_signal: " + spelling + "}").AgainSignal).To(BeEquivalentTo("INT"))
	}, Entry(nil, "INT"), Entry(nil, "SIGINT"), Entry(nil, "int"), Entry(nil, "2"))

	It("asks for a second signal, and leaves its time to stop.again", func() {
		const ms = scenarios.Duration(time.Millisecond)
		Expect(filled("{signal: INT}").Again).To(BeNil())
		Expect(filled("{again_signal: INT}").Again).To(Equal(&scenarios.Range{Max: 20 * ms}))
		Expect(filled("{again_signal: INT, again: 5ms}").Again).To(Equal(&scenarios.Range{Min: 5 * ms, Max: 5 * ms}))
	})

	DescribeTable("is refused with its line and the cause", func(stop, cause string) {
		_, err := scenarios.Parse("s.yaml", []byte(target+"stop:\n"+stop))
		Expect(err).To(MatchError(And(HavePrefix("s.yaml:3: "), ContainSubstring(cause))))
	},
		Entry("no such signal", "  again_signal: TREM", "not a signal"),
		Entry("with a stop file", "  again_signal: INT\n  file: stop", "sends none"),
		Entry("with a stop command", "  again_signal: INT\n  command: app stop", "sends none"),
	)

	It("is checked in a scenario that is built in code", func() {
		s := parse(target)
		s.Stop.AgainSignal = "TREM"
		Expect(s.Validate()).To(MatchError(And(ContainSubstring("again_signal"), ContainSubstring("not a signal"))))
	})
})
