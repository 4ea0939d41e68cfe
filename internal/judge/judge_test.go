package judge_test

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/diagnose"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	ms       = time.Millisecond
	watching = `
target: {command: x}
sentinel: stopping
workers: {start: "s/{id}", done: "d/{id}"}
events: {flushed: f}
load: {http: "http://localhost/"}
`
)

func surveyOf(text string, overrides ...string) *judge.Survey {
	GinkgoHelper()
	return judge.NewSurvey(compile.Of(parse(text, overrides...)).Model)
}

// history writes a trial out: events a millisecond apart, as name, name:id or
// name@ms. One that begins with ~ is tied with the one before it.
func history(events string, changes ...func(*probes.Trial)) *probes.Trial {
	t := &probes.Trial{Ending: probes.Complete, Programs: []probes.Program{{Lives: []probes.Life{{End: probes.End{Exit: &probes.Status{}}}}}}}
	var at time.Duration
	for seq, word := range strings.Fields("ready " + events + " exit") {
		word, when, timed := strings.Cut(word, "@")
		if at += ms; timed {
			n, _ := strconv.Atoi(when)
			at = time.Duration(n) * ms
		}
		word, tied := strings.CutPrefix(word, "~")
		if tied {
			t.Events[len(t.Events)-1].Spread++
		}
		name, id, _ := strings.Cut(word, ":")
		t.Events = append(t.Events, probes.Event{Name: probes.Name(name), ID: id, Text: id, Place: probes.Place{At: at, Seq: seq}})
	}
	for _, change := range changes {
		change(t)
	}
	return t
}

func blind(name probes.Name) func(*probes.Trial) {
	return func(t *probes.Trial) { t.Blind = map[probes.Name]string{name: "lost"} }
}

func polled(lastMiss, firstHit time.Duration) func(*probes.Trial) {
	return func(t *probes.Trial) { t.Poll = &probes.Poll{LastMiss: lastMiss, FirstHit: firstHit} }
}

func held(from, to time.Duration) func(*probes.Trial) {
	return func(t *probes.Trial) { t.Main().Paused = []probes.Span{{From: from, To: to}} }
}

func ending(status probes.Status, output string) func(*probes.Trial) {
	return func(t *probes.Trial) { t.Main().Exit, t.Main().Panic = &status, output }
}

func rewritten(t *probes.Trial) { t.Events[len(t.Events)-2].Rewritten = true }

// sent is requests that met one answer: in flight at the signal, or else sent after it.
type sent struct {
	InFlight      bool
	Answer        probes.Answer
	Status, Count int
	First, Last   time.Duration
}

func requests(all ...sent) func(*probes.Trial) {
	client := probes.Client{Key: "load", Protocol: probes.ProtocolHTTP}
	for _, r := range all {
		fate := probes.Fate{Timing: probes.Later, Answer: r.Answer, Status: r.Status}
		if r.InFlight {
			fate.Timing = probes.InFlight
		}
		client.Tallies = append(client.Tallies, probes.Tally{Fate: fate, Count: r.Count, First: r.First, Last: r.Last})
	}
	return func(t *probes.Trial) { t.Clients = []probes.Client{client} }
}

var _ = Describe("The judge", func() {
	const kept, broken, unknown, idle = judge.Kept, judge.Broken, judge.Unknown, judge.Idle
	const tied, paused, suspect = judge.Tied, judge.Paused, judge.Suspect

	DescribeTable("rules", func(rule string, want judge.Outcome, events string, changes ...func(*probes.Trial)) {
		name, _, _ := strings.Cut(rule, ":")
		j := surveyOf(watching + "expect: {" + rule + "}").Judge(history(events, changes...))
		Expect(j.Rulings).To(ContainElement(And(HaveField("Rule", scenarios.Rule(name)), HaveField("Outcome", want))))
		Expect(j.Verdict).To(Equal(cmp.Or(map[judge.Outcome]scenarios.Verdict{kept: "held", idle: "held", broken: "violated"}[want], "inconclusive")))
	},
		func(rule string, want judge.Outcome, events string, _ ...func(*probes.Trial)) string {
			return rule + " is " + string(want) + " by " + events
		},
		Entry(nil, "window: 5ms", kept, "signal@10 sentinel@15"),
		Entry(nil, "window: 5ms", broken, "signal@10 sentinel@16"),
		Entry(nil, "window: 5ms", broken, "signal"),
		Entry(nil, "window: 5ms", unknown, "signal", blind(probes.Sentinel)),
		Entry(nil, "window: 5ms", unknown, "sentinel signal"),
		Entry("an event read late is not the target's fault", "window: 5ms", kept, "signal@10 sentinel@30", polled(11*ms, 12*ms)),
		Entry("nor is a starved observer", "window: 5ms", unknown, "signal@10 sentinel@30", polled(11*ms, 30*ms)),
		Entry("the poll stands in for a lost event", "window: 5ms", broken, "signal@10", polled(20*ms, 21*ms), blind(probes.Sentinel)),
		Entry("time held neither breaks a limit nor keeps it", "window: 5ms", paused, "signal@10 sentinel@34", held(9*ms, 30*ms)),
		Entry("nor does time held excuse more than itself", "window: 5ms", broken, "signal@10 sentinel@36", held(9*ms, 30*ms)),
		Entry("nor does what tracing cost", "window: 1ms", paused, "signal@10 sentinel@12", func(t *probes.Trial) { t.Trace().Slowed = []time.Duration{ms, ms} }),

		Entry(nil, "late_starts: 1", kept, "start:1 signal start:2 sentinel"),
		Entry(nil, "late_starts: 1", broken, "signal start:1 sentinel start:2"),
		Entry(nil, "late_starts: 0", tied, "signal ~start:1 sentinel"),
		Entry(nil, "late_starts: 1", kept, "signal ~start:1 sentinel"),
		Entry("a marker that is written again may be a start", "late_starts: 0", suspect, "start:1 signal sentinel start:1", rewritten),
		Entry("order is the queue's, not the clock's", "late_starts: 0", kept, "start:1@50 signal@10 sentinel@60"),
		Entry(nil, "late_starts: 0", idle, "signal sentinel"),
		Entry(nil, "late_starts: 0", unknown, "start:1 signal sentinel", blind(probes.Start)),
		Entry(nil, "late_starts: 0", broken, "signal start:1 sentinel", blind(probes.Start)),
		Entry(nil, "starts_after_sentinel: 0", tied, "signal start:1 sentinel ~start:2"),
		Entry(nil, "starts_after_sentinel: 0", broken, "signal sentinel start:1"),
		Entry(nil, "starts_after_sentinel: 0", broken, "start:1 signal"),
		Entry(nil, "starts: 1", broken, "start:1 start:2 signal sentinel"),
		Entry(nil, "duplicates: 0", kept, "start:1 start:2 signal sentinel"),
		Entry(nil, "duplicates: 0", broken, "start:1 signal start:1 sentinel"),
		Entry(nil, "last_start: 5ms", kept, "signal@10 start:1@15 sentinel"),
		Entry(nil, "last_start: 5ms", broken, "signal@10 start:1@16 sentinel"),
		Entry(nil, "unfinished: 0", kept, "start:1 signal sentinel done:1"),
		Entry(nil, "unfinished: 0", broken, "start:1 signal sentinel done:2"),
		Entry(nil, "unfinished: 0", broken, "start:1 done:1 start:1 signal sentinel"),
		Entry(nil, "unfinished: 0", broken, "start:1 start:1 signal sentinel done:1"),
		Entry(nil, "unfinished: 0", broken, "start:1 done:1 done:1 start:1 signal sentinel"),
		Entry(nil, "unfinished: 0", kept, "start:1 done:1 start:1 signal sentinel done:1"),
		Entry(nil, "unfinished: 0", tied, "done:1 start:1 signal sentinel"),
		Entry(nil, "unfinished: 0", kept, "start:1 ~done:1 signal sentinel"),
		Entry(nil, "unfinished: 0", unknown, "start:1 signal sentinel", blind(probes.Done)),

		Entry(nil, "dropped_requests: 0", broken, "signal sentinel", requests(sent{InFlight: true, Answer: probes.Reset, Count: 1})),
		Entry(nil, "dropped_requests: 0", kept, "signal sentinel", requests(sent{InFlight: true, Answer: probes.Served, Count: 1}, sent{Answer: probes.Raced, Count: 9})),
		Entry(nil, "dropped_requests: 0", idle, "signal sentinel", requests(sent{Answer: probes.Refused, Count: 9})),
		Entry(nil, "keeps_serving: 5ms", broken, "signal@10 sentinel", requests(sent{Answer: probes.Served, First: 11 * ms}, sent{Answer: probes.Refused, First: 14 * ms})),
		Entry(nil, "keeps_serving: 5ms", kept, "signal@10 sentinel", requests(sent{Answer: probes.Served, Last: 15 * ms}, sent{Answer: probes.Refused, First: 16 * ms})),
		Entry("nobody knocked at the end of the span", "keeps_serving: 5ms", idle, "signal@10 sentinel", requests(sent{Answer: probes.Served, Last: 11 * ms})),
		Entry("an error is no service", "dropped_requests: 0", broken, "signal sentinel", requests(sent{InFlight: true, Answer: probes.Errored, Status: 500, Count: 1})),
		Entry("an answer that may have been cut", "dropped_requests: 0", tied, "signal sentinel", requests(sent{InFlight: true, Answer: probes.Unsure, Count: 1})),

		Entry("a fault is a crash", "crashes: 0", broken, "signal sentinel", ending(probes.Status{Signal: "SEGV"}, "")),
		Entry("so is one that a shell passes on", "crashes: 0", broken, "signal sentinel", ending(probes.Status{Code: 134}, "")),
		Entry("so is a Go panic", "crashes: 0", broken, "signal sentinel", ending(probes.Status{Code: 2}, "panic: send on closed channel")),
		Entry("even if it began within a line", "crashes: 0", broken, "signal sentinel", ending(probes.Status{Code: 2}, "goroutine 1 [running]:")),
		Entry("so is a Rust panic", "crashes: 0", broken, "signal sentinel", ending(probes.Status{Code: 101}, "thread 'main' panicked at src/main.rs:2:5:")),
		Entry("a panic that was survived is none", "crashes: 0", kept, "signal sentinel", ending(probes.Status{}, "panic: recovered")),
		Entry("nor is a plain failure", "crashes: 0, exit: [0, 2]", kept, "signal sentinel", ending(probes.Status{Code: 2}, "")),
		Entry("nor an ending that is allowed", "crashes: 0, exit: [ABRT]", kept, "signal sentinel", ending(probes.Status{Signal: "ABRT"}, "")),

		Entry(nil, "orphans: 0", broken, "signal sentinel", func(t *probes.Trial) { t.Main().Orphans = []probes.Process{{PID: 3}} }),
		Entry("more orphans than are listed", "orphans: 50", broken, "signal sentinel", func(t *probes.Trial) { t.Main().Orphans, t.Main().OrphanCount = make([]probes.Process, 50), 51 }),
		Entry(nil, "exit_within: 5ms", broken, "signal@10 sentinel@15"),
		Entry(nil, "exit_within: 1m", broken, "signal sentinel kill", func(t *probes.Trial) { t.Main().AtKill = &probes.Process{} }),
		Entry(nil, "exit: [143]", broken, "signal sentinel", func(t *probes.Trial) { t.Main().Exit.Signal = "TERM" }),
		Entry(nil, "exit: [1, SIGTERM]", kept, "signal sentinel", func(t *probes.Trial) { t.Main().Exit.Signal = "TERM" }),
		Entry(nil, "ready_within: 500us", broken, "signal sentinel"),
		Entry("a rule that the trial did not record", "leftovers: x", unknown, "signal sentinel"),
		Entry("another check than was run", "check: x", unknown, "signal sentinel", func(t *probes.Trial) { t.Check = &probes.Check{Command: "y"} }),

		Entry(nil, "order: [signal, flushed, sentinel]", tied, "signal sentinel ~flushed"),
		Entry(nil, "order: [signal, sentinel]", kept, "signal ~sentinel"),
		Entry(nil, "order: [flushed, sentinel]", broken, "signal flushed sentinel flushed"),
		Entry(nil, "order: [flushed, sentinel]", broken, "signal sentinel"),
		Entry(nil, "order: [start, sentinel]", idle, "signal sentinel"),
		Entry(nil, "within: {from: flushed, to: sentinel, max: 2ms}", kept, "signal flushed@10 sentinel@12"),
		Entry(nil, "within: {from: flushed, to: sentinel, max: 2ms}", broken, "signal flushed@10 sentinel@13"),
		Entry(nil, "within: {from: flushed, to: sentinel, max: 2ms}", broken, "signal sentinel flushed"),
	)

	DescribeTable("never blames the target for, or passes, a trial that is", func(change func(*probes.Trial)) {
		j := surveyOf(watching + "expect: {exit: 1}").Judge(history("signal", change))
		Expect(j).To(And(HaveField("Verdict", scenarios.Inconclusive), HaveField("Cause", Not(BeEmpty())), HaveField("Missing", false)))
	},
		Entry("failed", func(t *probes.Trial) { t.Ending = probes.Failed }),
		Entry("never ready", func(t *probes.Trial) { t.Ending = probes.NeverReady }),
		Entry("aimed and not hit", func(t *probes.Trial) { t.Aim = &probes.Aim{} }),
		Entry("incomplete", func(t *probes.Trial) { t.Main().Exit = nil }),
	)

	It("lets no later fault erase a violation", func() {
		flood := func(t *probes.Trial) { t.Ending, t.Problem, t.CutShort = probes.Failed, "too many processes", true }
		survey := surveyOf(watching + "expect: {late_starts: 0}")
		Expect(survey.Judge(history("signal start:1", flood)).Violations()).To(ConsistOf(HaveField("Rule", BeEquivalentTo("late_starts"))))
		Expect(survey.Judge(history("start:1 signal", flood)).Verdict).To(Equal(scenarios.Inconclusive))
	})

	It("gives exit_within no default where the target may be killed", func() {
		Expect(rules.Names(parse(watching + "expect: {exit: [0, KILL]}"))).NotTo(ContainElement(BeEquivalentTo("exit_within")))
		Expect(rules.Names(parse(watching + "expect: {exit: [0]}"))).To(ContainElement(BeEquivalentTo("exit_within")))
	})

	It("does not say that a target never got ready when that could not be seen", func() {
		j := surveyOf(watching).Judge(history("", blind(probes.Ready), func(t *probes.Trial) { t.Ending = probes.NeverReady }))
		Expect(j).To(And(HaveField("Verdict", scenarios.Inconclusive), HaveField("Cause", HavePrefix("ready evidence may have been missed"))))
	})

	It("knows a burst at exit for buffered output, even when it is tied with the signal", func() {
		burst := func(t *probes.Trial) {
			t.Events[2].Stream, t.Events[2].Line, t.Streams = "stdout", 5, map[string]probes.Stream{"stdout": {Lines: 5, Last: 5}}
		}
		survey := surveyOf("target: {command: x}\nsentinel: {line: stopping}")
		survey.Add(history("signal sentinel", burst))
		survey.Add(history("signal ~sentinel", burst))
		Expect(diagnose.Of(survey)).To(ConsistOf(HaveField("Code", "output-buffered")))
		Expect(survey.Judge(history("signal sentinel", burst))).To(And(HaveField("Verdict", scenarios.Inconclusive), HaveField("Window", BeNil())))
	})

	It("takes a limit for one that a busy machine could break only if the scenario gives it", func() {
		timed := func(expect string) bool {
			model := compile.Of(parse(watching + "expect: {" + expect + "}")).Model
			return model.HasRule(func(t judge.Traits) bool { return t.Timed })
		}
		Expect(timed("late_starts: 0")).To(BeFalse(), "window and exit_within are implied")
		for _, limit := range []string{"window", "last_start", "exit_within", "ready_within"} {
			Expect(timed(limit+": 1s")).To(BeTrue(), limit)
		}
	})

	It("does not date a dispatcher's markers by its own fork", func() {
		forked := func(pids ...int) func(*probes.Trial) {
			return func(t *probes.Trial) {
				for i, pid := range pids {
					t.Events[3+i].PID, t.Events[3+i].Fork = pid, &probes.Place{}
				}
			}
		}
		s := surveyOf(watching, "workers.dated_by=fork")
		Expect(s.Judge(history("signal sentinel start:1 start:2", forked(3, 4))).AfterSentinel).To(BeZero())
		Expect(s.Judge(history("signal sentinel start:1 start:2", forked(3, 3))).AfterSentinel).To(Equal(2))
	})
})
