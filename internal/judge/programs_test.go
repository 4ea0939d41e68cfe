package judge_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// withStack compiles a scenario together with its programs.
func withStack(s *scenarios.Scenario) compile.Scenario {
	GinkgoHelper()
	whole, err := s.ReadTopology(context.Background(), func(path string) string { return path })
	Expect(err).NotTo(HaveOccurred())
	return compile.With(s, compile.Given{Stack: whole})
}

var _ = Describe("A scenario's programs", func() {
	const two = "programs: {app: {command: app}, db: {command: db}}\n"

	late := probes.Use{From: "app", To: "db", Late: 1, FirstLate: &probes.Contact{At: 9 * time.Millisecond}}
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
