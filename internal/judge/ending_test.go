package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/diagnose"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const lone = "target: {command: x}\n"

func ends(code int) func(*probes.Trial) { return ending(probes.Status{Code: code}, "") }

func diesOf(signal probes.Signal) func(*probes.Trial) {
	return ending(probes.Status{Signal: signal}, "")
}

// reports has a runtime report a fault at a time. In these trials the signal comes at 10 ms.
func reports(at time.Duration, runtime probes.Runtime, message string, status int) func(*probes.Trial) {
	return func(t *probes.Trial) {
		fault := probes.Uncaught{At: at, Runtime: runtime, Message: message, Lines: []string{message}, Status: status}
		t.Main().Uncaught = append(t.Main().Uncaught, fault)
	}
}

// changesHooks has a thread of a JVM add or remove one, when that is too late.
func changesHooks(thread, method string) func(*probes.Trial) {
	const message = "java.lang.IllegalStateException: Shutdown in progress"
	return func(t *probes.Trial) {
		t.Main().Uncaught = []probes.Uncaught{{At: 20 * time.Millisecond, Runtime: probes.JVM, Message: message, Lines: []string{
			`Exception in thread "` + thread + `" ` + message, "\tat java.base/java.lang.ApplicationShutdownHooks." + method + "(ApplicationShutdownHooks.java:66)",
		}}}
	}
}

func child(command string, status probes.Status) func(*probes.Trial) {
	return func(t *probes.Trial) {
		t.Main().Casualties = append(t.Main().Casualties, probes.Casualty{Process: probes.Process{PID: 3, Command: command}, Status: status})
	}
}

const takesTERM probes.SignalSet = 1 << 14

func cutOff(process probes.Process) func(*probes.Trial) {
	return func(t *probes.Trial) {
		t.Main().Casualties = []probes.Casualty{{Process: process, Status: probes.Status{Signal: probes.Kill}, CutOff: true}}
	}
}

// wrapped has a first process of this command, whose child takes TERM and ends so.
func wrapped(command string, status probes.Status) func(*probes.Trial) {
	return func(t *probes.Trial) {
		t.Main().AtSignal = &probes.Process{PID: 2, Command: command}
		t.Main().Casualties = []probes.Casualty{{Process: probes.Process{PID: 3, Parent: 2, Handled: takesTERM}, Status: status}}
	}
}

func secondLife(end probes.End) func(*probes.Trial) {
	return func(t *probes.Trial) {
		t.Programs[0].Lives = append(t.Programs[0].Lives, probes.Life{Recovery: &probes.Recovery{Outcome: probes.Recovered}, End: end})
		t.Events = append(t.Events, probes.Event{Name: probes.Stopped, Life: 1, Text: "TERM", Place: probes.Place{At: time.Second, Seq: 100}})
	}
}

func brokenRules(j judge.Judgement) (names []scenarios.Rule) {
	for _, violation := range j.Violations() {
		names = append(names, violation.Rule)
	}
	return names
}

var _ = Describe("With no rule asked for, a stop", func() {
	const late, early = 11 * ms, 5 * ms
	const byKill = "stop: {signal: KILL}\nrestart: true"
	segv := probes.Status{Signal: "SEGV"}
	hung := probes.End{Exit: &probes.Status{Signal: probes.Kill}, AtKill: &probes.Process{}}

	DescribeTable("breaks", func(rest string, want scenarios.Rule, changes ...func(*probes.Trial)) {
		Expect(brokenRules(surveyOf(lone + rest).Judge(history("signal@10", changes...)))).To(ConsistOf(want))
	},
		Entry("exit, with a status of its own", "", scenarios.Rule("exit"), ends(1)),
		Entry("exit, with a signal that nobody sent", "", scenarios.Rule("exit"), diesOf("PIPE")),
		Entry("exit, with another signal's status", "", scenarios.Rule("exit"), ends(130)),
		Entry("exit, if a service fails under Ctrl-C", "stop: {as: ctrl-c}", scenarios.Rule("exit"), ends(1)),
		Entry("exit, if an entry script hides a failure", "", scenarios.Rule("exit"), wrapped("sh entry.sh", probes.Status{Code: 1})),
		Entry("exit, if it kills its program", "", scenarios.Rule("exit"), wrapped("sh entry.sh", probes.Status{Signal: "KILL"})),
		Entry("orphans, if a clean-up is cut off", "stop: {as: docker}", scenarios.Rule("orphans"), cutOff(probes.Process{Name: "save", Late: true})),
		Entry("only crashes, with an exception", "", scenarios.Rule("crashes"), ends(1), reports(late, probes.Python, "NameError", 1)),
		Entry("crashes, even if that status is allowed", "expect: {exit: [1]}", scenarios.Rule("crashes"), ends(1), reports(late, probes.Node, "TypeError", 0)),
		Entry("crashes, with an exception in a thread", "", scenarios.Rule("crashes"), ends(143), reports(late, probes.JVM, "NPE", 0)),
		Entry("crashes, if a JVM's hook adds another", "", scenarios.Rule("crashes"), ends(143), changesHooks("stop", "add")),
		Entry("crashes, if a JVM's clean-up removes its hook", "", scenarios.Rule("crashes"), ends(143), changesHooks("main", "remove")),
		Entry("crashes, with a child's fault", "", scenarios.Rule("crashes"), child("worker", segv)),
		Entry("crashes, with a child's exception", "", scenarios.Rule("crashes"),
			child("python3 worker.py", probes.Status{Code: 1}), reports(late, probes.Python, "NameError", 1)),
		Entry("crashes, with a child's panic", "", scenarios.Rule("crashes"), ending(probes.Status{}, "panic: closed"), child("worker", probes.Status{Code: 2})),
		Entry("crashes, with more than are allowed", "expect: {crashes: 1}", scenarios.Rule("crashes"), child("a", segv), child("b", segv)),
		Entry("orphans, if a handler is cut off with PID 1", "stop: {as: docker}", scenarios.Rule("orphans"), cutOff(probes.Process{Handled: takesTERM})),
		Entry("orphans, if one is with an init", "stop: {as: docker-init}", scenarios.Rule("orphans"),
			func(t *probes.Trial) { t.Main().Orphans = []probes.Process{{Handled: takesTERM}} }),
		Entry("orphans, if a sigwait is", "stop: {as: docker}", scenarios.Rule("orphans"), cutOff(probes.Process{Blocked: takesTERM})),
		Entry("exit_within, if a second life has to be killed", byKill, scenarios.Rule("exit_within"), diesOf("KILL"), secondLife(hung)),
		Entry("exit, if a second life fails in its stop", byKill, scenarios.Rule("exit"), diesOf("KILL"), secondLife(probes.End{Exit: &probes.Status{Code: 1}})),
	)

	DescribeTable("breaks nothing", func(rest string, changes ...func(*probes.Trial)) {
		Expect(surveyOf(rest, "target.command=x").Judge(history("signal@10", changes...)).Verdict).To(Equal(scenarios.Held))
	},
		Entry("if it dies of its signal", "", diesOf("TERM")),
		Entry("if it ends with 128 plus that", "", ends(143)),
		Entry("if it dies of what a stop command may have sent", "stop: {command: kill}", diesOf("QUIT")),
		Entry("if a tool has a status of its own under Ctrl-C", "stop: {as: ctrl-c}\ntarget: {finishes: true}", ends(20)),
		Entry("if a wrapped program ends as a JVM does", "", wrapped("sh entry.sh", probes.Status{Code: 143})),
		Entry("if a server's own worker ends with 1", "", wrapped("postgres", probes.Status{Code: 1})),
		Entry("with a KeyboardInterrupt", "stop: {as: ctrl-c}", ends(1), reports(late, probes.Python, "KeyboardInterrupt", 1),
			func(t *probes.Trial) { t.Main().Output = []probes.OutputLine{{Text: "KeyboardInterrupt"}} }),
		Entry("if a JVM is stopped before it adds its hook", "", ends(143), changesHooks("main", "add")),
		Entry("even if it halts before it has printed where", "", ends(143), changesHooks("main", "add"), func(t *probes.Trial) {
			t.Main().Uncaught[0].Lines = t.Main().Uncaught[0].Lines[:1]
		}),
		Entry("with a traceback that was logged", "", reports(late, probes.Python, "OSError", 1)),
		Entry("even if another child has failed", "", reports(late, probes.Python, "OSError", 1), child("grep", probes.Status{Code: 1})),
		Entry("with an exception before the signal", "", reports(early, probes.JVM, "NPE", 0)),
		Entry("with a crash that is allowed", "expect: {crashes: 1}", ends(1), reports(late, probes.Python, "NameError", 1)),
		Entry("with one crash that shows twice, and is allowed", "expect: {crashes: 1}", child("flush", segv), reports(late, probes.Shell, "Segmentation fault", 0)),
		Entry("if a bare sleep goes with PID 1", "stop: {as: docker}", cutOff(probes.Process{Name: "sleep", Late: true})),
		Entry("or with an init", "stop: {as: docker-init}", func(t *probes.Trial) { t.Main().Orphans = []probes.Process{{Name: "sleep"}} }),
		Entry("if a second life dies of its plain stop", byKill, diesOf("KILL"), secondLife(probes.End{Exit: &probes.Status{Signal: "TERM"}})),
		Entry("if a second life was ending by itself as its signal came", "restart: true", secondLife(probes.End{Exit: &probes.Status{Code: 3}}),
			func(t *probes.Trial) { t.Life("", 1).AtSignal = &probes.Process{PID: 2} }),
		Entry("that it did not break when it was stored in format 1", "format: 1", ends(1)),
	)

	It("is not blamed for an exception that also comes with no stop", func() {
		survey := surveyOf(lone)
		inStop := history("signal@10", reports(late, probes.Python, "OSError: job 8", 0))
		Expect(survey.Judge(inStop).Verdict).To(Equal(scenarios.Violated))
		survey.Add(history("signal@10", reports(early, probes.Python, "OSError: job 7", 0)))
		Expect(survey.Judge(inStop).Verdict).To(Equal(scenarios.Held))
	})

	It("tests no rule under KILL", func() {
		j := surveyOf(lone + "stop: {signal: KILL}").Judge(history("signal:KILL", diesOf("KILL")))
		Expect(j.Rulings).To(HaveEach(HaveField("Outcome", judge.NotApplicable)))
	})

	It("blames a program that fails before its own signal", func() {
		trial := historyOfTwo("db.signal app.exit db.exit", func(t *probes.Trial) {
			t.Life("app", 0).End = probes.End{Reason: probes.QuitUnasked, Exit: &probes.Status{Code: 1}}
		})
		Expect(rulingOn("exit", surveyOfSeveral("").Judge(trial)).Reason).To(HavePrefix("app failed during the stop, before its own signal"))
	})
})

var _ = Describe("A handler that ends a program as the signal would", func() {
	DescribeTable("is the program's own only if a traced stop did something", func(inert bool) {
		handled := func(t *probes.Trial) { t.Main().AtSignal = &probes.Process{PID: 2, Handled: takesTERM} }
		survey := surveyOf(lone)
		survey.Add(history("signal", handled, diesOf("TERM")))
		_, wanted := survey.Diagnosis()
		Expect(wanted).To(BeTrue())
		survey.Add(history("signal", handled, diesOf("TERM"), func(t *probes.Trial) {
			t.Purpose, t.Main().Trace.Activity = probes.Diagnose, &probes.Activity{Inert: inert}
		}))
		Expect(survey.RanShutdownCode("")).To(Equal(!inert))
		Expect(survey.NeverHandled()).To(HaveLen(map[bool]int{true: 1}[inert]))
	}, Entry(nil, true), Entry(nil, false))
})

var _ = Describe("A child that the short grace of the diagnostic trial has killed", func() {
	DescribeTable("is blamed on its wrapper only if a measured stop left a process too", func(orphans []probes.Process, codes []string) {
		wrapper := func(t *probes.Trial) {
			t.Main().AtSignal = &probes.Process{PID: 2, Command: "sh run.sh", Handled: takesTERM}
		}
		survey := surveyOf(lone)
		survey.Add(history("signal", wrapper, ends(1), func(t *probes.Trial) { t.Main().Orphans, t.Main().OrphanCount = orphans, len(orphans) }))
		survey.Add(history("signal", wrapper, func(t *probes.Trial) {
			t.Purpose, t.Main().Trace.Activity = probes.Diagnose, &probes.Activity{
				AtSignal: []probes.Process{{PID: 3, Parent: 2, Command: "app"}}, Ends: []probes.ProcessEnd{{PID: 3, Killed: true}},
			}
		}))
		var found []string
		for _, d := range diagnose.Of(survey) {
			found = append(found, d.Code)
		}
		Expect(found).To(Equal(codes))
	}, Entry(nil, []probes.Process{{PID: 3, Command: "app"}}, []string{"not-forwarded"}), Entry(nil, nil, nil))
})

var _ = Describe("A use after an exit, in a declared order,", func() {
	const period = 100 * ms
	DescribeTable("is judged", func(withNoStop, latePause time.Duration, usersStatus int, isNovel bool, want judge.Outcome) {
		survey := surveyOfSeveral("")
		survey.Model.Outline.Members[0].After = []string{"db"}
		trial := historyOfTwo("db.signal db.exit app.signal app.exit", func(t *probes.Trial) {
			t.Uses = []probes.Use{{From: "app", To: "db", Late: 1, FirstLate: &probes.Contact{}, LatePause: latePause}}
			t.Life("app", 0).Exit.Code = usersStatus
		})
		survey.Add(trial)
		_, wanted := survey.PollTrial()
		Expect(wanted).To(BeTrue())
		survey.Add(historyOfTwo("db.signal", func(t *probes.Trial) {
			t.Purpose, t.Uses = probes.Settled, []probes.Use{{From: "app", To: "db", Period: withNoStop, Novel: isNovel}}
		}))
		Expect(rulingOn("stopped_in_use", survey.Judge(trial)).Outcome).To(Equal(want))
	},
		Entry("as broken if there is none with no stop", 0*ms, period, 0, false, judge.Broken),
		Entry("as kept if it is a poll that goes on anyway", period, period, 0, false, judge.Kept),
		Entry("as broken if it comes between two polls", period, period/4, 0, false, judge.Broken),
		Entry("as broken if the user then fails", period, period, 1, false, judge.Broken),
		Entry("as broken if its stop sends something else, given the chance", period, period, 0, true, judge.Broken),
	)
})

var _ = DescribeTable("A JVM that ran no shutdown code in any trial was stopped too soon", func(want int, whenWatched ...func(*probes.Trial)) {
	asJVM := func(t *probes.Trial) {
		t.Main().AtSignal, t.Main().Exit = &probes.Process{Handled: takesTERM}, &probes.Status{Code: 143}
	}
	survey := surveyOf(lone)
	watched := history("signal@10", append(whenWatched, asJVM)...)
	watched.Purpose = probes.Watched
	survey.Add(watched)
	survey.Add(history("signal@10", asJVM))
	Expect(survey.DiedTooSoon()).To(HaveLen(want))
},
	Entry("if its hook failed in the launch that was watched", 1, reports(11*ms, probes.JVM, "closed", 0), func(t *probes.Trial) {
		t.Main().Output = []probes.OutputLine{{At: 11 * ms, Text: "closed"}}
	}),
	Entry("but not if it had none then either", 0),
)
