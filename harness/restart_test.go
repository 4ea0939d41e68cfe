package harness_test

import (
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// twoLives makes a project whose script does one thing in its first life and another in its
// second. There, up says that it is ready, and rest waits for the signal.
func twoLives(first, second, rest string) *asuser.Project {
	const helpers = "up() { echo up; }; rest() { read -r <> <(:); }\n"
	return asuser.New(asuser.Files{
		"app.sh": helpers + "if [ ! -e once ]; then : >once; " + first + "\nelse " + second + "\nfi\n",
		"s.yaml": "target: {command: bash app.sh, finishes: false}\nready: {line: ^up}\n" + rest,
	})
}

func breaks(rule, reason string) OmegaMatcher {
	return HaveField("Rules", ContainElement(And(
		HaveField("Rule", BeEquivalentTo(rule)), HaveField("Worst", ContainSubstring(reason)))))
}

func isUnsure(cause string) OmegaMatcher {
	return And(BeInconclusive(), HaveField("Causes", HaveKey(ContainSubstring(cause))))
}

var _ = Describe("A second life", func() {
	const (
		restart   = "restart: {watch: 0s}\n"
		byDefault = "restart: true\n"
		briefly   = "restart: {within: 300ms}\n"
		untilDone = "restart: {until: {line: ^done}}\n"
	)

	DescribeTable("is judged by recovers", func(second, rest string, want OmegaMatcher) {
		Expect(run(twoLives("up; rest", second, rest), "local", 1).Summary()).To(want)
	},
		Entry("ready, and stopped", "up; rest", restart, And(Hold(), HaveField("Restarts.Recovered", 1))),
		Entry("ends by itself once it has caught up", "up; echo done; exit 3", untilDone, Hold()),
		Entry("refuses to start", "echo locked >&2; exit 1", restart, breaks("recovers", "before it was ready; its last line was `locked`")),
		Entry("refuses to start, with status 0", "exit 0", restart, breaks("recovers", "exit status 0")),
		Entry("gives up once it is ready, with status 0", "up; exit 0", restart, breaks("recovers", "not known to finish")),
		Entry("fails once it is ready", "up; exit 1", restart, breaks("recovers", "ended with exit status 1")),
		Entry("fails a while later", "up; sleep 0.3; exit 1", byDefault, breaks("recovers", "ended with exit status 1")),
		Entry("ends before it has caught up", "up; exit 0", untilDone, breaks("recovers", "before line ^done was seen")),
		Entry("hangs", "rest", briefly, And(breaks("recovers", "line ^up was not seen"), HaveField("Blocked", Not(BeEmpty())))),
		Entry("loops", "while :; do echo again; done", briefly, breaks("recovers", "was not ready after")),
		Entry("never catches up", "rest", "restart: {until: {line: ^done}, within: 300ms}", Violate("recovers")),
		Entry("is not judged, if the scenario says so", "exit 1", restart+"expect: {recovers: false}", Hold()),
		Entry("does not find the stop file", "[ -e stop ] && exit 1; up; until [ -e stop ]; do sleep 0.01; done",
			restart+"stop: {file: stop, grace: 100ms}\nexpect: {exit: KILL}", Hold()),
	)

	It("does not recover if, with no ready, it stops short of the handler that a first life has", func() {
		app := asuser.Files{"app.py": `import os, signal, time
while os.path.exists("lock"): time.sleep(600)
open("lock", "w").close()
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
time.sleep(600)`}
		result := plainly(app, "--signal", "KILL", "--set", "restart={within: 300ms}", "--", "python3", "app.py")
		Expect(result.Summary()).To(breaks("recovers", "did not handle TERM"))
	})

	It("may end as a first life does that is left alone", func() {
		const idlesOut = "up; sleep 0.2"
		Expect(run(twoLives(idlesOut, idlesOut, byDefault+"stop: {signal: KILL, delay: 0s}"), "local", 1).Summary()).To(Hold())
	})

	DescribeTable("gets the load again", func(status int, want OmegaMatcher) {
		const server = `import http.server
status = %d if os.path.exists("once") else 200
class Orders(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print(self.path[1:], file=open("kept", "a"), flush=True)
        self.send_response(status); self.send_header("Content-Length", "0"); self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", 8080), Orders); touch("once"); open("ready", "w").close(); server.serve_forever()`
		p := pythonScript(fmt.Sprintf(server, status), `load: {http: "http://127.0.0.1:8080/{id}", concurrency: 1}
stop: {signal: KILL}
restart: {watch: 0s, within: 2s}
work: {kept: {command: cat kept}}`)
		summary := run(p, "local", 1, "--set", "target.setup=seq 1000 >kept").Summary()
		Expect(summary.Rules).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("recovers")), want)))
		Expect(summary.Rules).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("lost")), HaveField("Tested", 1))))
		Expect(summary.Work.Doubled.Total).To(BeZero())
		Expect(summary.Work.Kept).To(BeNumerically(">=", 1000+summary.Work.Accepted))
	},
		Entry("with ids that neither the test data nor the first life had", 200, And(HaveField("Tested", 1), HaveField("Broken", 0))),
		Entry("and must serve it", 500, HaveField("Worst", ContainSubstring("was answered with 500"))),
	)

	DescribeTable("has a command of the load run again", func(second string, want OmegaMatcher) {
		p := twoLives(": >open; up; rest", second+"; up; rest", `load: {command: sh -c 'test -e open && exec sleep 600'}
restart: {watch: 0s, within: 1s}`)
		Expect(run(p, "local", 1).Summary()).To(want)
	},
		Entry("which goes on", ":", Hold()),
		Entry("which keeps failing", Label("slow"), "rm open", isUnsure("load.command kept failing")),
	)

	It("shows no until that only the first life did", func() {
		p := twoLives("echo done; up; rest", "up; exit", untilDone)
		Expect(run(p, "local", 1).Summary()).To(Violate("recovers"))
	})

	DescribeTable("takes a ready file that the first life left", func(second, within string, want OmegaMatcher) {
		p := twoLives("echo 1 >ready; rest", second, "restart: {watch: 0s, within: "+within+"}")
		Expect(run(p, "local", 1, "--ready", "ready").Summary()).To(want)
	},
		Entry("once it is written again", ": >ready; rest", "1m", Hold()),
		Entry("once it is touched", "touch ready; rest", "1m", Hold()),
		Entry("not when it is only opened", ": <>ready; rest", "300ms", breaks("recovers", "had not written anew the ready")),
	)

	It("is no part of the first life's stop", func() {
		p := twoLives("echo start 1; up; rest", "up; echo stopping; echo start 2; echo 'panic: x' >&2; echo done; rest",
			untilDone+"sentinel: {line: ^stopping}\nworkers: {start: {line: ^start}}\nexpect: {late_starts: 0, starts: 1}")
		result := run(p, "local", 1)
		Expect(rulesBroken(result.Summary())).To(ConsistOf("window"))
		Expect(result.Summary()).To(breaks("window", "the sentinel never came"))
		Expect(result.Trials()[0].Main().Panic).To(BeEmpty())
		Expect(result.Verbose()).To(MatchRegexp(`(?s)exit +death by TERM.*restart +the second life.*until +done.*signal +TERM`))
	})

	DescribeTable("is spanned by duplicates and unfinished", func(second string, broken ...string) {
		p := twoLives(": >start-1; : >done-1; : >start-2; up; rest", "up; "+second+"; echo done; rest",
			untilDone+"workers: {start: 'start-{id}', done: 'done-{id}'}\nexpect: {duplicates: 0, unfinished: 0}")
		summary := run(p, "local", 1).Summary()
		Expect(rulesBroken(summary)).To(ConsistOf(broken))
		Expect(summary.Inconclusive).To(BeZero())
	},
		Entry("which finishes what was begun", ": >done-2"),
		Entry("which leaves it", ":", "unfinished"),
		Entry("which begins it again, by the same marker", "touch start-2 done-2", "duplicates"),
		Entry("which leaves one of its own", ": >done-2; : >start-3", "unfinished"),
	)

	onBothRuntimes("has", func(runtime string) {
		It("folders that it can rename in one step, as they were", func() {
			p := twoLives("up; rest", `python3 -S -c 'import os; os.rename("data", "old")' && old/link && up; rest`, restart)
			p.Write(asuser.Files{"data/tool": "#!/bin/sh\n[ \"$(date -r old/tool +%Y)\" = 2001 ]"})
			asuser.Sh(p.Dir, "ln -s tool data/link; touch -d 2001-06-01 data/tool")
			Expect(run(p, runtime, 1).Summary()).To(Hold())
		})

		It("other process ids than the first, so an old pid file names nobody", func() {
			p := twoLives("echo $$ >pid; up; rest", `kill -0 "$(<pid)" && exit 1; up; rest`, restart)
			Expect(run(p, runtime, 1).Summary()).To(Hold())
		})
	})
})

var _ = Describe("KILL", func() {
	It("as the stop ends every process, and cuts off no sentinel that was due", func() {
		p := twoLives("sleep 600 & up; wait", ":", "stop: {signal: KILL}\nsentinel: stopping\nexpect: {order: [signal, sentinel]}")
		summary := run(p, "local", 1, "--set", "expect.order=null").Summary()
		Expect(summary).To(And(BeInconclusive(), HaveField("NotCovered", ConsistOf(HaveField("Code", BeEquivalentTo("nothing-tested")))),
			HaveField("Diagnoses", BeEmpty()), HaveField("NoHandler", 0), HaveField("Endings", HaveKey("death by KILL"))))
		Expect(run(p, "local", 1).Summary()).To(And(BeInconclusive(), lacks("rule-untested")))
	})

	It("is never blamed on a wrapper", func() {
		p := twoLives("sleep 600 & up; wait", ":", "stop: {signal: KILL}\nexpect: {check: 'false'}")
		Expect(run(p, "local", 1).Summary()).To(And(Violate("check"), HaveField("Diagnoses", BeEmpty())))
	})

	It("goes to the target alone if the scenario asks about orphans", func() {
		p := twoLives("sleep 600 & up; wait", ":", "stop: {signal: KILL}\nexpect: {orphans: 0}")
		Expect(run(p, "local", 1).Summary()).To(Violate("orphans"))
	})
})

var _ = DescribeTable("A file that matches leftovers at the launch", func(first string, want OmegaMatcher) {
	p := twoLives(first+"; up; rest", ":", "expect: {leftovers: '*.lock'}")
	Expect(run(p, "local", 1, "--set", "target.setup=echo 1 >old.lock").Summary()).To(want)
},
	Entry("is not left behind", ":", Hold()),
	Entry("unless it is written again", "echo 1 >old.lock", breaks("leftovers", "old.lock")),
)

var _ = Describe("Work", func() {
	const (
		accepted = "work: {accepted: {command: seq 3}, "
		byLines  = accepted + "kept: {command: cat kept}}\n"
	)

	DescribeTable("is judged by lost and doubled", func(first, rest string, want OmegaMatcher) {
		Expect(run(twoLives(first+"; up; rest", ":", rest), "local", 1).Summary()).To(want)
	},
		Entry("all kept, and one more", `printf ' 1\r\n\n2\n3\n4' >kept`, byLines, And(Hold(), HaveField("Work.Kept", 4))),
		Entry("one lost", "seq 2 >kept", byLines, breaks("lost", "1 of 3 accepted ids was not kept (3)")),
		Entry("one lost, within the limit", "seq 2 >kept", byLines+"expect: {lost: 1}", Hold()),
		Entry("all lost", ": >kept", byLines, breaks("lost", "3 of 3")),
		Entry("one doubled", "{ seq 3; echo 2; } >kept", byLines, breaks("doubled", "1 of 3 ids was kept more than once (2)")),
		Entry("written in another way", "seq -f job-%g 2 >kept", byLines, isUnsure(`such as "job-1"`)),
		Entry("numbered in another way", "seq 11 13 >kept", byLines, isUnsure(`such as "11"`)),
		Entry("all lost, and something else kept", "echo job >kept", byLines,
			HaveField("Details", HaveKeyWithValue(BeEquivalentTo("lost"), ContainElement(ContainSubstring(`such as "job"`))))),
		Entry("kept fails", ":", byLines, And(isUnsure("work.kept.command failed with exit status 1"), lacks("rule-suspect"))),
		Entry("doubled cannot show in files", ": >out-1", "work: {kept: 'out-{id}'}\nexpect: {doubled: 0}", lacks("rule-not-applicable")),
		Entry("kept fails within a pipeline", ":", accepted+"kept: {command: cat kept | sort}}", isUnsure("complained")),
		Entry("nothing accepted", "seq 3 >kept", "work: {accepted: {command: 'true'}, kept: {command: cat kept}}",
			And(BeInconclusive(), lacks("rule-untested"))),
		Entry("nothing accepted, for a check that reads that", ":", `expect: {check: 'cat "$RACEWINDOW_ACCEPTED"'}`,
			And(BeInconclusive(), lacks("rule-untested"))),
		Entry("accepted fails, for a check", ":", "work: {accepted: {command: 'false'}}\nexpect: {check: 'true'}", isUnsure("could not be listed")),
		Entry("a file that was removed again", ": >out-1; : >out-2; : >out-3; rm out-2", accepted+"kept: 'out-{id}'}", breaks("lost", "(2)")),
		Entry("a line that was written over", "seq 3 >kept; seq 2 >kept", accepted+`kept: {line: '(?P<id>\d+)', in: kept}}`, breaks("lost", "(3)")),
		Entry("done markers", "echo took 1; echo took 2; echo did 1; echo did 1",
			`workers: {start: {line: 'took (?P<id>.+)'}, done: {line: 'did (?P<id>.+)'}}`+"\nwork: {accepted: {line: 'took (?P<id>.+)'}}",
			And(breaks("lost", "(2)"), breaks("doubled", "(1)"))),
	)

	DescribeTable("stays accepted though the target takes it away", func(source string) {
		p := twoLives("mv in/a out; rm in/b; up; rest", ":", "work: {accepted: "+source+", kept: 'out/{id}'}")
		summary := run(p, "local", 1, "--set", "target.setup=mkdir in out; touch in/a in/b").Summary()
		Expect(summary).To(breaks("lost", "1 of 2 accepted ids was not kept (b)"))
	},
		Entry(nil, "{command: ls in}"),
		Entry(nil, "'in/{id}'"),
	)

	DescribeTable("that was kept before the launch", func(first, rest string, want OmegaMatcher) {
		p := twoLives(first+"; up; rest", "up; rest", rest)
		Expect(run(p, "local", 1, "--set", "target.setup=seq 3 >kept; mkdir out; touch out/1").Summary()).To(want)
	},
		Entry("proves nothing if it is accepted again", "echo took 1", "work: {accepted: {line: 'took (?P<id>.+)'}, kept: {command: cat kept}}",
			isUnsure("kept before the launch")),
		Entry("is not doubled by being kept once more", "echo took 1; echo 1 >>kept",
			"work: {accepted: {line: 'took (?P<id>.+)'}, kept: {command: cat kept}}", Hold()),
		Entry("tests nothing as a marker", ":", "work: {accepted: {command: echo 1}, kept: 'out/{id}'}", And(BeInconclusive(), lacks("rule-untested"))),
		Entry("may be a job that waits, with no restart", ":", byLines, Hold()),
		Entry("can still be lost", "seq 2 >kept", byLines, breaks("lost", "(3)")),
	)

	const overLives = "workers: {start: 'start-{id}', done: 'done-{id}'}\nwork: {accepted: {command: seq 2}}\n" +
		"restart: {until: {line: ^drained}}"

	It("is doubled by a done marker of each life, and tells that id's history", func() {
		p := twoLives(": >start-1; : >done-1; up; rest", "up; : >done-1; : >done-2; echo drained; rest", overLives)
		result := run(p, "local", 1)
		Expect(rulesBroken(result.Summary())).To(ConsistOf("doubled"))
		Expect(result.Verbose()).To(MatchRegexp(
			`id 1:\n.*accepted before the launch.*\n.*start: start-1\n.*done: done-1\n.*done: done-1 \(second life\)\n.*2 times`))
	})

	It("is waited for, in a second life that has no until", func() {
		p := twoLives(": >kept; up; rest", "up; sleep 1.3; seq 3 >kept; rest", byLines+"restart: {watch: 0s}")
		Expect(run(p, "local", 1).Summary()).To(Hold())
	})

	It("is doubled by a second life that does it again a while later", func() {
		p := twoLives("seq 3 >kept; up; rest", "up; sleep 0.3; echo 2 >>kept; rest", byLines+"restart: true")
		Expect(run(p, "local", 1).Summary()).To(Violate("doubled"))
	})

	It("is looked for in every trial, once it was doubled late", Label("slow"), func() {
		p := twoLives("seq 3 >kept; up; rest", "up; sleep 0.3; echo 2 >>kept; rest", byLines+"restart: true")
		Expect(run(p, "local", 6, "--jobs", "1").Summary()).To(HaveField("Violated", 6))
	})

	It("is not called lost for a second life that did not recover", func() {
		summary := run(twoLives(": >start-1; up; rest", "exit 1", overLives), "local", 1).Summary()
		Expect(rulesBroken(summary)).To(ConsistOf("recovers"))
	})

	It("counts 100,000 ids exactly, and stores few", func() {
		p := twoLives("seq 100000 >>log; seq 21 100000 >kept; echo 77 >>kept; up; rest", ":",
			`work: {accepted: {line: '(?P<id>\d+)', in: log}, kept: {command: cat kept}}`)
		trial := run(p, "local", 1, "--set", "target.setup=touch log").Trials()[0]
		Expect(trial.Work).To(And(HaveField("Accepted.Count", 100_000), HaveField("Lost", 20), HaveField("Doubled", 1)))
		Expect(len(trial.Events)).To(BeNumerically("<", 1000))
	})

	It("is every request that was served, for lost and for the check", func() {
		// It keeps all but the third, and gets ready to stop once it has answered five.
		const server = `import http.server
class Orders(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        id = int(self.path[1:])
        if id > 5: touch("enough"); time.sleep(600)
        if id != 3: print(id, file=open("kept", "a"), flush=True)
        self.send_response(500 if id == 4 else 200); self.send_header("Content-Length", "0"); self.end_headers()
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
server = http.server.HTTPServer(("127.0.0.1", 8080), Orders); touch("ready"); server.serve_forever()`
		result := run(pythonScript(server, `load: {http: "http://127.0.0.1:8080/{id}", concurrency: 1}
stop: {pre_stop: 'until [ -e enough ]; do sleep 0.01; done'}
work: {kept: {command: cat kept}}
expect: {check: 'echo $(cat "$RACEWINDOW_ACCEPTED") >&2; false'}`), "local", 1)
		Expect(result.Summary()).To(And(breaks("lost", "1 of 4 accepted ids was not kept (3)"), breaks("check", ": 1 2 3 5")))
		Expect(result.Verbose()).To(ContainSubstring("its request was served, with 200"))
	})
})

var _ = onBothRuntimes("A service's build", func(runtime string) {
	const service = `services:
  - build: 'echo built >> /tmp/data; echo "$WORD" >> here; mkdir /tmp/gone'
    env: {WORD: "${SECRET}", ONLY: its own}
    command: sh -c 'echo "$ONLY" >> /tmp/data; rmdir /tmp/gone; echo up; exec sleep 600'
    ready: {line: up}
`
	It("runs once, and each trial starts from what it left", func() {
		p := script(`cat /tmp/data here; echo "${ONLY-unset}"`+idle, service)
		p.Env = append(p.Env, "SECRET=hunter2")
		const fresh = "built\nits own\n${SECRET}\nunset"
		Expect(run(p, runtime, 2).Outputs()).To(ConsistOf(fresh, fresh))
	})

	It("is refused with its line and its output if it fails", func() {
		p := script(idle, "services: [{command: sleep 600, build: 'echo no room >&2; exit 4'}]")
		Expect(run(p, runtime, 1)).To(refusal("s.yaml:3: services.0.build", "exit status 4", "no room"))
	})
})

var _ = Describe("A service's user", func() {
	const service = `services: [{user: daemon, build: 'id -un > "$HOME/built"', ready: /tmp/who,
  command: sh -c 'cat "$HOME/built" > /tmp/new; id -un >> /tmp/new; mv /tmp/new /tmp/who; exec sleep 600'}]`

	It("runs its build and its command", func() {
		asuser.Need("docker")
		Expect(run(script("cat /tmp/who"+idle, service), "docker", 1).Outputs()).To(ConsistOf("daemon\ndaemon"))
	})

	It("is refused in the local runtime", func() {
		Expect(run(script(idle, service), "local", 1)).To(refusal("services.0.user", "needs the docker runtime"))
	})
})

// Each broken twin is run as a recipe of the manual, which names the rule that it breaks.
var _ = Describe("The twins of a restart", func() {
	DescribeTable("hold once they are fixed", func(name, command, runtime string, flags ...string) {
		asuser.Need(runtime, "redis-server", "psql")
		p := checkout()
		typed := []string{command, "scenarios/examples/" + name + ".yaml", "--runtime", runtime, "--out", filepath.Join(p.Tmp, "out")}
		Expect(p.Run(append(typed, flags...)...).Summary()).To(Hold())
	},
		Entry("early-ack", "early-ack", "run", "docker", "-n", "3", "--delay", "200ms"),
		Entry("lost-job", "lost-job", "sweep", "local", "--only", "sendto", "--delay", "0s..20ms"),
		Entry("doubled-job", "doubled-job", "sweep", "local", "--only", "sendto", "--delay", "0s..20ms"),
		Entry("rewrite-config", "rewrite-config", "sweep", "local", "--only", "config.json"),
	)

	DescribeTable("are told apart by a comparison", func(name, runtime string, flags ...string) {
		asuser.Need(runtime)
		summary := compareTwins(checkout(), name, runtime, flags...).Summary()
		Expect(rulesBroken(summary.Before)).To(ConsistOf("recovers"))
		Expect(summary.After).To(Hold())
	},
		Entry("stale-pid", "stale-pid", "docker", "-n", "1", "--set", "restart={watch: 0s}"),
		Entry("stale-socket", "stale-socket", "local", "--sweep", "--only", "unlink", "--set", "restart={watch: 0s}"),
	)
})
