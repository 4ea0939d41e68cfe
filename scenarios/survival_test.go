package scenarios_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/scenarios"
)

var _ = Describe("A scenario's restart, work and files", func() {
	const (
		target = "target: {command: app}\n"
		kept   = "kept: {command: cat kept}"
	)

	DescribeTable("are refused with their line and the cause", func(text, cause string) {
		_, err := scenarios.Parse("s.yaml", []byte(target+text))
		Expect(err).To(MatchError(And(HavePrefix("s.yaml:2: "), ContainSubstring(cause))))
	},
		Entry(nil, `restart: 10s`, "neither true nor false"),
		Entry(nil, `restart: {within: 0s}`, "longer than 0s"),
		Entry(nil, `restart: {until: {line: "("}}`, "restart.until"),
		Entry(nil, `restart: {until: done, watch: 1s}`, "goes with no until"),
		Entry(nil, `restart: {untl: done}`, `did you mean "until"`),
		Entry(nil, `expect: {recovers: true}`, "needs restart"),
		Entry(nil, `expect: {lost: 0}`, "needs work.accepted"),
		Entry(nil, `expect: {doubled: 0}`, "needs work.kept"),
		Entry(nil, "expect: {lost: 0}\nload: {http: 'http://localhost/'}\nwork: {"+kept+"}", "whose requests have an {id}"),
		Entry(nil, `work: {kept: orders.txt}`, "{command: cat FILE}"),
		Entry(nil, `work: {kept: {command: ls, file: "{id}"}}`, "exactly one of command"),
		Entry(nil, `work: {accepted: {command: seq 3}}`, "needs kept"),
		Entry(nil, `expect: {intact: [{file: a, as: jsn}]}`, `did you mean "json"`),
		Entry(nil, `expect: {intact: [{as: json}]}`, "needs a file"),
		Entry(nil, `expect: {intact: [{replaced: true, file: a}]}`, "no file and no format"),
		Entry(nil, `expect: {intact: ~/state.json}`, "not expanded"),
		Entry(nil, `services: [{command: db, env: {A: "${"}}]`, "services.0.env.A"),
	)

	DescribeTable("bring their rules", func(text string, want ...scenarios.Rule) {
		Expect(rules.Names(parse(target + text))).To(ConsistOf(append(want, "orphans", "exit_within", "exit", "crashes", "intact")))
	},
		Entry(nil, "restart: true", scenarios.Rule("recovers")),
		Entry(nil, "restart: false"),
		Entry(nil, "work: {"+kept+"}", scenarios.Rule("doubled")),
		Entry(nil, "work: {accepted: {command: seq 3}, "+kept+"}", scenarios.Rule("lost"), scenarios.Rule("doubled")),
		Entry(nil, "work: {accepted: {command: seq 3}, "+kept+"}\nexpect: {lost: 0}", scenarios.Rule("lost")),
	)

	DescribeTable("check what a target that finishes replaces, also as they are stored", func(text string, want bool) {
		stored, err := parse(target + text).WithDefaults(scenarios.Defaults{RunTime: time.Second}).YAML()
		Expect(err).NotTo(HaveOccurred())
		Expect(parse(string(stored)).ChecksReplaced()).To(Equal(want))
	},
		Entry("by default", "", true),
		Entry("but not if they name no file", "expect: {intact: []}", false),
		Entry("or their own", "expect: {intact: state}", false),
		Entry("or are of format 1", "format: 1", false),
	)

	It("come back the same from what is stored of them", func() {
		s := parse(target + `restart: true
stop: {signal: KILL}
work: {accepted: "in/{id}", kept: {line: "(?P<id>.+)", in: log}}
expect: {intact: [a, {file: b, as: toml}, {replaced: true}]}`).WithDefaults(scenarios.Defaults{RunTime: time.Second})
		stored, err := s.YAML()
		Expect(err).NotTo(HaveOccurred())
		Expect(compile.Of(parse(string(stored))).Template).To(Equal(compile.Of(s).Template))
		Expect(string(stored)).To(And(ContainSubstring("finishes: true"), ContainSubstring("delay: 0s..1s")))
	})
})
