package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

const (
	plainTarget = "target: {command: x}\n"
	requester   = plainTarget + "load: {http: 'http://localhost/'}\n"
)

func tallied(timing probes.Timing, count int, fate probes.Fate) probes.Tally {
	fate.Timing = timing
	return probes.Tally{Fate: fate, Count: count, First: 11 * ms, Last: 11 * ms, Spent: time.Duration(count) * ms}
}

func earlier(count int, fate probes.Fate) probes.Tally  { return tallied(probes.Earlier, count, fate) }
func inFlight(count int, fate probes.Fate) probes.Tally { return tallied(probes.InFlight, count, fate) }
func later(count int, fate probes.Fate) probes.Tally    { return tallied(probes.Later, count, fate) }

func answering(tallies ...probes.Tally) *probes.Trial {
	return history("signal@10", func(t *probes.Trial) { t.Clients = []probes.Client{{Key: "load", Tallies: tallies}} })
}

var _ = Describe("Answers in the stop", func() {
	served := func(status int, body probes.Body) probes.Fate {
		return probes.Fate{Answer: probes.Served, Status: status, Body: body}
	}
	errored := func(status int) probes.Fate { return probes.Fate{Answer: probes.Errored, Status: status} }
	ok, reset, raced := served(200, ""), probes.Fate{Answer: probes.Reset}, probes.Fate{Answer: probes.Raced}
	timedOut := probes.Fate{Answer: probes.Reset, Cause: probes.TimedOut}
	warming := probes.Fate{Answer: probes.Errored, Status: 503, WarmUp: true}
	dropped := func(scenario string, t *probes.Trial, overrides ...string) judge.Ruling {
		return rulingOn("dropped_requests", surveyOf(scenario, overrides...).Judge(t))
	}

	DescribeTable("are set against those before it", func(want judge.Outcome, tallies ...probes.Tally) {
		Expect(dropped(requester, answering(tallies...)).Outcome).To(Equal(want))
	},
		Entry("a later request that is reset", judge.Broken, earlier(9, ok), inFlight(8, ok), later(1, reset)),
		Entry("only races", judge.Kept, earlier(9, ok), inFlight(8, raced)),
		Entry("only later races", judge.Kept, earlier(9, ok), later(8, raced)),
		Entry("a new status", judge.Broken, earlier(9, ok), inFlight(1, served(302, ""))),
		Entry("one that came before", judge.Kept, earlier(9, ok), earlier(1, served(302, "")), inFlight(8, served(302, ""))),
		Entry("an empty body", judge.Broken, earlier(1, ok), inFlight(1, served(200, probes.EmptyBody))),
		Entry("a constant body that changes", judge.Broken, earlier(9, ok), later(1, served(200, probes.ChangedBody)), inFlight(1, ok)),
		Entry("a body that is not known to be constant", judge.Kept, earlier(1, ok), inFlight(1, served(200, probes.ChangedBody))),
		Entry("one that varies", judge.Kept, earlier(9, ok), earlier(1, served(200, probes.ChangedBody)), inFlight(8, served(200, probes.ChangedBody))),
		Entry("errors at their earlier rate", judge.Kept, earlier(90, ok), earlier(10, errored(500)), inFlight(6, ok), inFlight(2, errored(500))),
		Entry("far more of them", judge.Broken, earlier(990, ok), earlier(10, errored(500)), inFlight(8, errored(500))),
		Entry("other errors", judge.Broken, earlier(90, ok), earlier(10, errored(429)), inFlight(1, errored(500))),
		Entry("a quota that had run out before", judge.Kept, earlier(990, ok), earlier(10, errored(429)), inFlight(8, errored(429))),
		Entry("and no other error of the caller's", judge.Broken, earlier(990, ok), earlier(10, errored(404)), inFlight(8, errored(404))),
		Entry("the errors of a warm-up excuse none", judge.Broken, earlier(90, warming), earlier(9, ok), inFlight(1, errored(503))),
	)

	It("are set against those of the other trials too", func() {
		t, survey := answering(earlier(20, ok), inFlight(7, ok), inFlight(1, errored(500))), surveyOf(requester)
		survey.Add(t)
		Expect(rulingOn("dropped_requests", survey.Judge(t)).Outcome).To(Equal(judge.Broken))
		survey.Add(answering(earlier(19, ok), earlier(1, errored(500)), inFlight(8, ok)))
		Expect(rulingOn("dropped_requests", survey.Judge(t)).Outcome).To(Equal(judge.Kept))
	})

	DescribeTable("name the key that allows them", func(fate probes.Fate, key, allowed string) {
		t := answering(earlier(9, ok), inFlight(1, ok), later(1, fate))
		Expect(dropped(requester, t).Remarks).To(ConsistOf(ContainSubstring(key)))
		if allowed != "" {
			Expect(dropped(requester, t, key+"="+allowed).Outcome).To(Equal(judge.Kept))
		}
	},
		Entry("a status", served(302, ""), "load.status", "[200, 302]"),
		Entry("a body", served(200, probes.EmptyBody), "load.varies", "true"),
		Entry("a late one", timedOut, "load.timeout", ""),
	)

	It("blame no timeout on a program that racewindow had paused", func() {
		t := answering(earlier(9, ok), inFlight(1, ok), later(1, timedOut))
		held(10*ms, 20*ms)(t)
		Expect(dropped(requester, t).Outcome).To(Equal(judge.Paused))
	})

	It("blame no later request on a program that racewindow killed", func() {
		t := answering(earlier(9, ok), inFlight(1, ok), later(1, reset))
		t.Main().AtKill = &probes.Process{}
		Expect(dropped(requester, t).Outcome).To(Equal(judge.Kept))
	})

	DescribeTable("that the tracer may have kept just after their read", func(heldFor time.Duration, want judge.Outcome) {
		t := answering(earlier(9, ok), inFlight(1, probes.Fate{Answer: probes.Reset, Stage: probes.Read, JustRead: true}))
		t.Aim, t.Main().Trace.Hit = &probes.Aim{Hold: 20 * ms}, &probes.Hit{}
		held(10*ms, 10*ms+heldFor)(t)
		Expect(dropped(requester, t).Outcome).To(Equal(want))
	},
		Entry("count as unread", 21*ms, judge.Kept),
		Entry("unless the program ended on top of the held thread", ms, judge.Broken),
	)

	It("are judged in a run of format 1 as they were then", func() {
		t := answering(earlier(9, ok), inFlight(1, served(302, "")), later(1, reset))
		Expect(dropped("format: 1\nexpect: {dropped_requests: 0}\n"+requester, t).Outcome).To(Equal(judge.Kept))
	})

	It("show no service to keeps_serving if they are hollow, and do if they fail as ever", func() {
		keeps := func(tallies ...probes.Tally) judge.Outcome {
			return rulingOn("keeps_serving", surveyOf(requester+"expect: {keeps_serving: 2ms}").Judge(answering(tallies...))).Outcome
		}
		Expect(keeps(earlier(9, ok), later(1, served(200, probes.EmptyBody)))).To(Equal(judge.Broken))
		Expect(keeps(earlier(9, ok), earlier(3, errored(429)), later(3, ok), later(1, errored(429)))).To(Equal(judge.Kept))
	})

	It("cut a stream that gets an error before it begins", func() {
		t := answering(inFlight(1, ok), inFlight(1, errored(500)))
		t.Clients[0].Streams = true
		Expect(rulingOn("cut_streams", surveyOf(plainTarget+"load: {sse: 'http://localhost/'}").Judge(t)).Outcome).To(Equal(judge.Broken))
	})
})

var _ = DescribeTable("A command of the load, with no load_exit,", func(status int, said string, want judge.Outcome) {
	t := history("signal@10")
	t.Helpers = []probes.Helper{{
		Key: "load.command", Ended: 20 * ms, Status: probes.Status{Code: status}, Output: []probes.OutputLine{{At: 15 * ms, Text: said}},
	}}
	Expect(rulingOn("load_exit", surveyOf(plainTarget+"load: {command: x}").Judge(t)).Outcome).To(Equal(want))
},
	Entry("may end well", 0, "", judge.Kept),
	Entry("may be refused", 7, "curl: (7) Failed to connect to localhost port 80", judge.Kept),
	Entry("may not lose an answer", 52, "curl: (52) Empty reply from server", judge.Suspect),
	Entry("nor do both", 1, "3 connection reset, 9 connection refused", judge.Suspect),
	Entry("nor fail in silence", 1, "", judge.Suspect),
)
