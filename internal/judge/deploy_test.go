package judge_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

var (
	answered    = probes.Fate{Answer: probes.Served, Status: 200}
	unconnected = probes.Fate{Answer: probes.Refused, Cause: probes.ByConnect}
	badGateway  = probes.Fate{Answer: probes.Errored, Status: 502}
)

func resetAt(stage probes.Stage, replica string) probes.Fate {
	return probes.Fate{Answer: probes.Reset, Cause: probes.ByReset, Stage: stage, Replica: replica}
}

// deployed gives a trial a client that was served before and in its deploy, and had some failures.
func deployed(t *probes.Trial, deploy probes.Deploy, failures ...probes.Fate) *probes.Trial {
	tallies := []probes.Tally{earlier(9, answered), later(9, answered)}
	for _, fate := range failures {
		tallies = append(tallies, later(2, fate))
	}
	t.Deploy, t.Clients = deploy, []probes.Client{{Key: "load", Tallies: tallies}}
	return t
}

func outcomeOf(ruling judge.Ruling) string {
	if ruling.Outcome == judge.Broken {
		return ruling.Subject
	}
	return string(ruling.Outcome)
}

var _ = Describe("A reload", func() {
	const reloader = requester + "reload: HUP\n"
	reloaded := func(failures ...probes.Fate) *probes.Trial {
		t := deployed(history("reload@10"), probes.Reload, failures...)
		t.Main().Reason = probes.LeftRunning
		t.Main().Reloading = &probes.Reloading{Asked: probes.Process{PID: 2, Name: "x", Handled: 1}, Ended: time.Second}
		return t
	}
	racedOnKept := probes.Fate{Answer: probes.Raced, Cause: probes.ByFIN, Stage: probes.Unread, Reused: true}

	DescribeTable("tells why a request failed", func(want string, fate probes.Fate, overrides ...string) {
		Expect(outcomeOf(rulingOn("keeps_serving", surveyOf(reloader, overrides...).Judge(reloaded(fate))))).To(Equal(want))
	},
		Entry(nil, string(judge.Kept), answered),
		Entry(nil, "listener gap", unconnected),
		Entry(nil, "closed after accept", resetAt(probes.Unread, "")),
		Entry(nil, "dropped in hand", resetAt(probes.Read, "")),
		Entry(nil, "bad answer", badGateway),
		Entry(nil, "unanswered", probes.Fate{Answer: probes.Reset, Cause: probes.TimedOut}),
		Entry("a raced GET is sent again", string(judge.Kept), racedOnKept),
		Entry("a raced POST is not", "kept connection closed", racedOnKept, "load.method=POST"),
		Entry("nor is a GET on a new connection", "closed after accept", probes.Fate{Answer: probes.Raced, Cause: probes.ByFIN, Stage: probes.Unread}),
		Entry("a new process may answer in other words", string(judge.Kept), probes.Fate{Answer: probes.Served, Status: 200, Body: probes.ChangedBody}),
	)

	It("blames the queue only if a listener was closed", func() {
		t := reloaded(resetAt(probes.Queued, ""))
		Expect(outcomeOf(rulingOn("keeps_serving", surveyOf(reloader).Judge(t)))).To(Equal("closed after accept"))
		t.Main().Reloading.Closed = []time.Duration{11 * ms}
		Expect(outcomeOf(rulingOn("keeps_serving", surveyOf(reloader).Judge(t)))).To(Equal("queue lost"))
	})

	It("may have a gap that the scenario allows, and may not drop what it has read even then", func() {
		survey := surveyOf(reloader, "expect.downtime=1s")
		t := reloaded(unconnected)
		t.Clients[0].Downtime = probes.Span{From: 11 * ms, To: 500 * ms}
		Expect(survey.Judge(t).Rulings).NotTo(ContainElement(HaveField("Outcome", judge.Broken)))
		t.Clients[0].Downtime.To = 2 * time.Second
		Expect(rulingOn("downtime", survey.Judge(t)).Outcome).To(Equal(judge.Broken))
		Expect(outcomeOf(rulingOn("dropped_requests", survey.Judge(reloaded(resetAt(probes.Read, "")))))).To(Equal("dropped in hand"))
	})

	It("that only brings a complaint does not hold", func() {
		t := reloaded()
		t.Main().Output = []probes.OutputLine{{At: 11 * ms, Text: "[emerg] unknown directive"}}
		Expect(rulingOn("reloads", surveyOf(reloader).Judge(t)).Outcome).To(Equal(judge.Unknown))
		t.Main().Output = append([]probes.OutputLine{{At: ms, Text: "[error] as ever"}}, t.Main().Output...)
		Expect(rulingOn("reloads", surveyOf(reloader).Judge(t)).Outcome).To(Equal(judge.Kept))
	})

	It("is not tested by a load that was never served in it", func() {
		t := reloaded()
		t.Clients[0].Tallies = t.Clients[0].Tallies[:1]
		Expect(rulingOn("keeps_serving", surveyOf(reloader).Judge(t)).Outcome).To(Equal(judge.Idle))
	})
})

var _ = Describe("A rollout", func() {
	const underKubernetes = "stop.as=kubernetes"
	// rolled judges one of app, whose old replica closes its listener 5 ms into its stop.
	rolled := func(fate probes.Fate, waiting int, overrides ...string) judge.Judgement {
		s := parse(two+"rollout: app\nload: {http: 'http://localhost/'}", overrides...)
		asItIs := func(path string) string { return path }
		whole, err := s.Roll(context.Background(), asItIs, asItIs)
		Expect(err).NotTo(HaveOccurred())
		t := deployed(historyOfTwo("rollout@5 app-old.signal app-old.exit"), probes.Rollout, fate)
		life := func(name string, reason probes.EndReason, serving probes.Serving) probes.Program {
			return probes.Program{Name: name, Lives: []probes.Life{{End: probes.End{Reason: reason, Exit: &probes.Status{}}, Serving: serving}}}
		}
		t.Programs = []probes.Program{
			life("app-old", probes.ByStopper, probes.Serving{Traffic: probes.Span{From: ms, To: time.Second}, Withdrawn: 5 * ms, Closed: 10 * ms, Waiting: waiting}),
			life("db", probes.LeftRunning, probes.Serving{}),
			life("app-new", probes.LeftRunning, probes.Serving{Traffic: probes.Span{From: 5 * ms}}),
		}
		return judge.NewSurvey(compile.With(s, whole).Model).Judge(t)
	}
	at := func(replica string, fate probes.Fate) probes.Fate {
		fate.Replica = replica
		return fate
	}

	DescribeTable("under Kubernetes must serve every request", func(want string, fate probes.Fate) {
		Expect(outcomeOf(rulingOn("keeps_serving", rolled(fate, 0, underKubernetes)))).To(Equal(want))
	},
		Entry(nil, string(judge.Kept), answered),
		Entry(nil, "traffic too late", at("app-old", unconnected)),
		Entry(nil, "traffic too soon", at("app-new", unconnected)),
		Entry("and behind a proxy", "traffic too late", badGateway),
		Entry(nil, "no replica", probes.Fate{Answer: probes.Refused, Cause: probes.NoReplica}),
		Entry(nil, "dropped in hand", resetAt(probes.Read, "app-old")),
	)

	passedOn := probes.Fate{Answer: probes.Errored, Status: 502, Stage: probes.Read}
	DescribeTable("under Compose may turn requests away, and must answer those that it has", func(want string, fate probes.Fate, waiting int) {
		judgement := rolled(fate, waiting)
		Expect(rulingOn("keeps_serving", judgement).Outcome).To(Equal(judge.NotApplicable))
		Expect(outcomeOf(rulingOn("dropped_requests", judgement))).To(Equal(want))
	},
		Entry("a refusal", string(judge.Kept), at("app-old", unconnected), 0),
		Entry("a proxy's 502 in the gap", string(judge.Kept), badGateway, 0),
		Entry("a request that was read", "dropped in hand", resetAt(probes.Read, "app-old"), 0),
		Entry("an error once all is over", "bad answer", probes.Fate{Answer: probes.Errored, Status: 500, Afterwards: true}, 2),
		Entry("those that a proxy had passed on", "dropped in hand", passedOn, 1),
		Entry("unless all of them were still waiting", string(judge.Kept), passedOn, 2),
	)
})
