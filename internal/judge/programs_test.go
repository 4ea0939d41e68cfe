package judge_test

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const two = "programs: {app: {command: app}, db: {command: db}}\n"

func surveyOfSeveral(rest string) *judge.Survey {
	GinkgoHelper()
	s := parse(two + rest)
	whole, err := s.ReadTopology(context.Background(), func(path string) string { return path })
	Expect(err).NotTo(HaveOccurred())
	return judge.NewSurvey(compile.With(s, whole).Model)
}

// historyOfTwo is [history] for app and db, whose events are written as in "db.exit". Both end with 0.
func historyOfTwo(events string, changes ...func(*probes.Trial)) *probes.Trial {
	t := history(events)
	t.Events = t.Events[:len(t.Events)-1]
	for i, e := range t.Events {
		if program, name, isOwn := strings.Cut(string(e.Name), "."); isOwn {
			t.Events[i].Program, t.Events[i].Name = program, probes.Name(name)
		}
	}
	t.Programs = nil
	for _, name := range []string{"app", "db"} {
		life := probes.Life{AtSignal: &probes.Process{PID: 2}, End: probes.End{Exit: &probes.Status{}}}
		t.Programs = append(t.Programs, probes.Program{Name: name, Lives: []probes.Life{life}})
	}
	for _, change := range changes {
		change(t)
	}
	return t
}

func rulingOn(rule scenarios.Rule, j judge.Judgement) judge.Ruling {
	GinkgoHelper()
	i := slices.IndexFunc(j.Rulings, func(r judge.Ruling) bool { return r.Rule == rule })
	Expect(i).NotTo(Equal(-1), "there is no ruling on %s", rule)
	return j.Rulings[i]
}

var _ = Describe("Several programs", func() {
	const dbFirst = "db.signal db.exit app.signal app.exit"
	ends := func(program string, end probes.End) func(*probes.Trial) {
		return func(t *probes.Trial) { t.Life(program, 0).End = end }
	}
	diesOfTERM := ends("db", probes.End{Exit: &probes.Status{Signal: "TERM"}})

	late := probes.Use{From: "app", To: "db", Late: 1, FirstLate: &probes.Contact{At: 9 * ms}}
	uses := func(all ...probes.Use) func(*probes.Trial) { return func(t *probes.Trial) { t.Uses = all } }
	inTime := uses(probes.Use{From: "app", To: "db"})

	DescribeTable("are judged by stopped_in_use", func(rest string, want judge.Outcome, changes ...func(*probes.Trial)) {
		Expect(rulingOn("stopped_in_use", surveyOfSeveral(rest).Judge(historyOfTwo(dbFirst, changes...))).Outcome).To(Equal(want))
	},
		Entry("as kept by a use in time", "", judge.Kept, inTime),
		Entry("as broken by a late one", "", judge.Broken, uses(late)),
		Entry("as kept within a limit", "expect: {stopped_in_use: 1}", judge.Kept, uses(late)),
		Entry("as suspect if the late user is not known", "", judge.Suspect, uses(probes.Use{To: "db", Late: 1, FirstLate: late.FirstLate})),
		Entry("as suspect after a reset", "", judge.Suspect, uses(probes.Use{From: "app", To: "db", Refused: &probes.Contact{}})),
		Entry("as suspect if a user fails by itself once the other is stopping", "", judge.Suspect, inTime,
			ends("app", probes.End{Reason: probes.QuitUnasked, Exit: &probes.Status{Code: 1}})),
		Entry("as unknown if packets were lost", "", judge.Unknown, inTime, func(t *probes.Trial) { t.UsesUnseen = "lost" }),
		Entry("as broken even then", "", judge.Broken, uses(late), func(t *probes.Trial) { t.UsesUnseen = "lost" }),
		Entry("as not applicable with no use", "", judge.NotApplicable),
		Entry("as untested with no use, if asked for", "expect: {stopped_in_use: 0}", judge.Idle),
		Entry("as untested with only a Unix socket", "", judge.Idle, func(t *probes.Trial) { t.Life("db", 0).Sockets = []string{"/s"} }),
	)

	DescribeTable("have plain signal and exit stand for", func(focus string, want judge.Outcome) {
		trial := historyOfTwo("db.signal@10 db.exit@11 app.signal@20 app.exit@21", func(t *probes.Trial) { t.Focus = focus })
		survey := surveyOfSeveral("expect: {within: {from: signal, to: exit, max: 5ms}}")
		Expect(rulingOn("within", survey.Judge(trial)).Outcome).To(Equal(want))
	},
		Entry("those of the one in focus", "app", judge.Kept),
		Entry("the first signal and the last exit, with none", "", judge.Broken),
	)

	It("are each held to their own grace, and timed from their own signal", func() {
		trial := historyOfTwo("db.signal@10 db.exit@11 app.signal@20 app.exit@27")
		Expect(rulingOn("exit_within", surveyOfSeveral("stop: {grace: 1ms}").Judge(trial)).Outcome).To(Equal(judge.Kept))
		Expect(rulingOn("exit_within", surveyOfSeveral("expect: {exit_within: 5ms}").Judge(trial))).To(
			And(HaveField("Reason", HavePrefix("app took 7.00 ms")), HaveField("Subject", "app")))
	})

	It("are blamed by name, and each in the same trial", func() {
		crash := probes.End{Exit: &probes.Status{Signal: "SEGV"}}
		ruling := rulingOn("crashes", surveyOfSeveral("").Judge(historyOfTwo(dbFirst, ends("app", crash), ends("db", crash))))
		Expect(ruling.Reason).To(Equal("app died of SEGV"))
		Expect(ruling.Remarks).To(ConsistOf(ContainSubstring("expect.crashes"), "In the same trial, db died of SEGV."))
	})

	It("each have their own lack of a handler", func() {
		survey := surveyOfSeveral("")
		survey.Add(historyOfTwo(dbFirst, diesOfTERM))
		Expect(survey.NeverHandled()).To(ConsistOf(HaveField("Name", "db")))
		_, wanted := survey.SettledTrial()
		Expect(wanted).To(BeTrue())

		survey.Add(historyOfTwo(dbFirst, func(t *probes.Trial) { t.Purpose = probes.Settled }))
		Expect(survey.NeverHandled()).To(BeEmpty())
		Expect(survey.DiedTooSoon()).To(ConsistOf(HaveField("Name", "db")))
	})

	DescribeTable("have a second life that ends with 0 judged, if it may be a job,", func(took time.Duration, want judge.Outcome) {
		trial := historyOfTwo("db.signal@40 db.exit@41 app.signal@42 app.exit@43", func(t *probes.Trial) {
			t.Programs[1].Lives = append(t.Programs[1].Lives, probes.Life{
				Launched: 100 * ms, Recovery: &probes.Recovery{Outcome: probes.Quit, Decided: 100*ms + took}, End: probes.End{Exit: &probes.Status{}},
			})
		})
		survey := surveyOfSeveral("restart: true")
		survey.Model.Outline.Members[1].MayFinish = true
		Expect(rulingOn("recovers", survey.Judge(trial)).Outcome).To(Equal(want))
	},
		Entry("as unknown if the first had no time to end", 50*ms, judge.Unknown),
		Entry("as broken if the first ran on for far longer", 5*ms, judge.Broken),
	)

	DescribeTable("are blamed for what their second lives leave", func(exit *probes.Status, want judge.Outcome) {
		trial := historyOfTwo(dbFirst, func(t *probes.Trial) {
			t.Leftovers = map[string][]string{"*.lock": {"db.lock"}}
			t.Programs[1].Lives = append(t.Programs[1].Lives, probes.Life{End: probes.End{Exit: exit}})
		})
		Expect(rulingOn("leftovers", surveyOfSeveral("restart: true\nexpect: {leftovers: ['*.lock']}").Judge(trial)).Outcome).To(Equal(want))
	},
		Entry("after a stop", &probes.Status{}, judge.Broken),
		Entry("but not if the trial's end killed them", nil, judge.Unknown),
	)

	DescribeTable("are judged by recovers", func(ofDB probes.Life, want judge.Outcome, reason string) {
		trial := historyOfTwo(dbFirst, func(t *probes.Trial) {
			t.Programs[0].Lives = append(t.Programs[0].Lives, probes.Life{Recovery: &probes.Recovery{Outcome: probes.Recovered}})
			t.Programs[1].Lives = append(t.Programs[1].Lives, ofDB)
		})
		Expect(rulingOn("recovers", surveyOfSeveral("restart: true").Judge(trial))).To(
			And(HaveField("Outcome", want), HaveField("Reason", reason)))
	},
		Entry("as kept if all did", probes.Life{Recovery: &probes.Recovery{Outcome: probes.Recovered}}, judge.Kept, ""),
		Entry("as broken by one that quit",
			probes.Life{Recovery: &probes.Recovery{Outcome: probes.Quit, Decided: ms}, End: probes.End{Exit: &probes.Status{Code: 1}}},
			judge.Broken, "the second life of db ended with exit status 1 after 1.00 ms, before it was ready"),
		Entry("as broken by one that never got ready",
			probes.Life{Recovery: &probes.Recovery{Outcome: probes.Stuck, Decided: ms, Problem: "its probe failed"}},
			judge.Broken, "the second life of db was not ready after 1.00 ms: its probe failed"),
	)
})
