package scenarios_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// withStack compiles a scenario together with its programs.
func withStack(s *scenarios.Scenario) compiled.Scenario {
	GinkgoHelper()
	whole, err := compiled.Of(s).ReadStack(context.Background(), func(path string) string { return path })
	Expect(err).NotTo(HaveOccurred())
	return compiled.With(s, compiled.Given{Stack: whole})
}

var _ = Describe("A scenario's programs", func() {
	const two = "programs: {app: {command: app}, db: {command: db}}\n"

	DescribeTable("are refused with their line and the cause", func(text, cause string) {
		_, err := scenarios.Parse("s.yaml", []byte(two+text))
		Expect(err).To(MatchError(And(HavePrefix("s.yaml:2: "), ContainSubstring(cause))))
	},
		Entry(nil, `target: {command: x}`, "not both"),
		Entry(nil, `ready: up`, "programs.NAME.ready"),
		Entry(nil, `restart: true`, "for a lone target"),
		Entry(nil, `stop: {as: ctrl-c}`, "stops one program"),
		Entry(nil, `stop: {aim: ap}`, `did you mean "app"`),
		Entry(nil, `sentinel: {line: bye, of: web}`, `unknown program "web"`),
		Entry(nil, `chaos: {freeze: db, kill: db}`, "listed twice"),
		Entry(nil, `expect: {order: [app.exit, db.gone]}`, "db.gone"),
		Entry(nil, `workload: shop`, "under from"),
		Entry(nil, `load: {command: x, image: tools, host: true}`, "not both"),
	)

	It("are needed by the keys that speak of them", func() {
		_, err := scenarios.Parse("s.yaml", []byte("target: {command: x}\nexpect: {stopped_in_use: 0}"))
		Expect(err).To(MatchError(ContainSubstring("needs programs or from")))
	})

	It("come back the same, and in their order, from what is stored of them", func() {
		s := parse(`
programs:
  z: {command: z, sidecar: true, stop: {signal: QUIT, grace: 1s, pre_stop: sleep 1}}
  a: {command: a, needs: m, ready: {tcp: 80}}
  m: {command: m, finishes: true}
stop: {as: kubernetes, skew: 1s}
chaos: {freeze: z}
expect: {check: {command: "true", host: true}, stopped_in_use: 2}`).WithDefaults(scenarios.Defaults{})
		stored, err := s.YAML()
		Expect(err).NotTo(HaveOccurred())
		again := parse(string(stored))
		Expect(again.Programs).To(HaveExactElements(HaveField("Name", "z"), HaveField("Name", "a"), HaveField("Name", "m")))
		Expect(withStack(again).Template).To(Equal(withStack(s).Template))
	})

	late := probes.Use{From: "app", To: "db", Late: 1, FirstLate: &probes.Contact{At: 9 * ms}}
	uses := func(all ...probes.Use) func(*probes.Trial) { return func(t *probes.Trial) { t.Uses = all } }
	inTime := uses(probes.Use{From: "app", To: "db"})

	DescribeTable("are judged by stopped_in_use", func(rest string, want judge.Outcome, changes ...func(*probes.Trial)) {
		trial := history("signal db.signal db.exit app.signal app.exit")
		trial.Programs = []probes.Program{{Name: "app", Exit: &probes.Status{}}, {Name: "db", Exit: &probes.Status{}}}
		for _, change := range changes {
			change(trial)
		}
		rulings := judge.NewSurvey(withStack(parse(two + rest)).Model).Judge(trial).Rulings
		Expect(rulings).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("stopped_in_use")), HaveField("Outcome", want))))
	},
		Entry("as kept by a use in time", "", judge.Kept, inTime),
		Entry("as broken by a late one", "", judge.Broken, uses(late)),
		Entry("as kept within a limit", "expect: {stopped_in_use: 1}", judge.Kept, uses(late)),
		Entry("as suspect if the late user is not known", "", judge.Suspect, uses(probes.Use{To: "db", Late: 1, FirstLate: late.FirstLate})),
		Entry("as suspect after a reset", "", judge.Suspect, uses(probes.Use{From: "app", To: "db", Rebuffed: &probes.Contact{}})),
		Entry("as suspect if a user fails by itself once the other is stopping", "", judge.Suspect, inTime, func(t *probes.Trial) {
			t.Programs[0] = probes.Program{Name: "app", Course: probes.QuitUnasked, Exit: &probes.Status{Code: 1}}
		}),
		Entry("as unknown if packets were lost", "", judge.Unknown, inTime, func(t *probes.Trial) { t.UsesUnseen = "lost" }),
		Entry("as broken even then", "", judge.Broken, uses(late), func(t *probes.Trial) { t.UsesUnseen = "lost" }),
		Entry("as not applicable with no use", "", judge.NotApplicable),
		Entry("as untested with no use, if asked for", "expect: {stopped_in_use: 0}", judge.Idle),
		Entry("as untested with only a Unix socket", "", judge.Idle, func(t *probes.Trial) { t.Programs[1].Sockets = []string{"/s"} }),
	)
})
