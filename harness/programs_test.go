package harness_test

import (
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
)

// part is a program that waits for TERM, and then runs its arguments.
const part = `#!/bin/sh
trap '"$@"; exit' TERM
echo up
sleep 600 & wait
`

// several makes a project whose scenario can use ./part, and x-part for one that only exits.
func several(scenario string, more asuser.Files) *asuser.Project {
	p := asuser.New(asuser.Files{"part": part, "s.yaml": "x-part: &part {command: ./part true, ready: {line: up}}\n" + scenario})
	p.Write(more)
	return p
}

// stopOf lists what happened to the programs' first lives from the first hook or signal on.
func stopOf(t *probes.Trial) (names []string) {
	for _, e := range t.Events {
		if e.Label() != e.Name && e.Life == 0 && (names != nil || e.Name == probes.Stopped || e.Name == probes.PreStop) {
			names = append(names, string(e.Label()))
		}
	}
	return names
}

func at(t *probes.Trial, name probes.Name) time.Duration {
	GinkgoHelper()
	e, happened := t.First(name)
	Expect(happened).To(BeTrue(), string(name))
	return e.At
}

func gapOf(code string) OmegaMatcher {
	return HaveField("NotCovered", ContainElement(HaveField("Code", BeEquivalentTo(code))))
}

var _ = onBothRuntimes("Several programs", func(runtime string) {
	It("start as they need each other, each on its own address, and stop the other way round", func() {
		const listen = `import signal, socket, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
listener = socket.create_server(("", 80))
peers = [socket.create_connection((name, 80)).getpeername()[0] for name in sys.argv[1:]]
print(socket.gethostname(), __import__("os").getpid(), open("migrated").read(), *peers, flush=True)
signal.sigwait([signal.SIGTERM])
`
		result := run(several(`
programs:
  web: {command: python3 listen.py app, needs: [app], ready: {line: web}}
  app: {command: python3 listen.py db, needs: [db], ready: {line: app}, stop: {pre_stop: 'kill -0 1'}}
  db: {command: python3 listen.py, needs: [migrate], ready: {line: db}}
  migrate: {command: sh -c 'printf $TO >migrated', env: {TO: v2}, finishes: true}
expect: {order: [[db.ready, app.ready, web.exit, app.pre_stop, app.exit, db.signal]], exit: 0}
`, asuser.Files{"listen.py": listen}), runtime, 1)
		Expect(result.Summary()).To(Hold())
		Expect(result.Outputs()).To(ConsistOf("db 1 v2\napp 1 v2 10.89.0.4\nweb 1 v2 10.89.0.3"))
		Expect(stopOf(result.Trials()[0])).To(Equal([]string{
			"web.signal", "web.exit", "app.pre_stop", "app.signal", "app.exit", "db.signal", "db.exit",
		}))
		Expect(result.Summary().Uses).To(ConsistOf(
			analysis.Use{From: "app", To: "db", Ports: []int{80}, Trials: 1, Order: analysis.UserFirst},
			analysis.Use{From: "web", To: "app", Ports: []int{80}, Trials: 1, Order: analysis.UserFirst}))
	})
})

var _ = Describe("The stop of several programs", func() {
	It("as kubernetes starts all hooks at once, and stops sidecars last, in reverse", func() {
		// Each hook waits for the other to have begun.
		result := run(several(`
programs:
  first: {<<: *part, sidecar: true, stop: {pre_stop: ': >a; until [ -e b ]; do sleep 0.01; done'}}
  second: {<<: *part, sidecar: true}
  app: {<<: *part, stop: {pre_stop: ': >b; until [ -e a ]; do sleep 0.01; done; exit 1'}}
stop: {as: kubernetes}
`, nil), "local", 1)
		Expect(result.Summary()).To(And(BeInconclusive(), gapOf("helper-failed")))
		stop := stopOf(result.Trials()[0])
		Expect(stop[:2]).To(ConsistOf("first.pre_stop", "app.pre_stop"))
		Expect(stop[2:]).To(Equal([]string{"app.signal", "app.exit", "second.signal", "second.exit", "first.signal", "first.exit"}))
	})

	It("as kubernetes has one grace, after which a sidecar waits no longer and gets two seconds", func() {
		result := run(several(`
programs:
  proxy: {<<: *part, sidecar: true}
  app: {command: ./part sleep 600, ready: {line: up}}
stop: {as: kubernetes, grace: 100ms}
`, nil), "local", 1)
		Expect(result.Summary()).To(Violate("exit_within"))
		Expect(result.Verbose()).To(ContainSubstring("app was still running when its grace"))
		trial := result.Trials()[0]
		Expect(stopOf(trial)).To(Equal([]string{"app.signal", "proxy.signal", "proxy.exit", "app.kill", "app.exit"}))
		Expect(trial.Life("proxy", 0).Deadline - at(trial, "proxy.signal")).To(Equal(2 * time.Second))
	})

	DescribeTable("leaves the whole grace after a hook", func(stopper string) {
		trial := run(several("programs: {app: {<<: *part, stop: {pre_stop: sleep 0.01, grace: 1m}}}\nstop: {as: "+stopper+"}", nil), "local", 1).Trials()[0]
		Expect(trial.Life("app", 0).Deadline - at(trial, "app.signal")).To(Equal(time.Minute))
	}, Entry(nil, "compose"), Entry(nil, "systemd"))

	It("as compose is given up when a hook fails", func() {
		result := run(several("programs: {app: {<<: *part, stop: {pre_stop: 'echo no way; exit 3'}}}", nil), "local", 1)
		Expect(result.Summary()).To(Violate("exit_within"))
		Expect(result.Stdout).To(And(ContainSubstring("Compose would give up its stop"), ContainSubstring("no way")))
	})

	It("as compose is given up when a hook dies with its program", func() {
		result := run(several("programs: {app: {<<: *part, stop: {pre_stop: 'kill 1; exec sleep 600'}}}", nil), "local", 1)
		Expect(result.Summary()).To(Violate("exit_within"))
		Expect(result.Trials()[0].Life("app", 0).HookFault).To(HaveSuffix("was killed with it"))
	})

	It("as kubernetes lets a hook end its program, and judges that ending", func() {
		p := several("programs: {app: {<<: *part, command: ./part exit 0, stop: {pre_stop: 'kill 1; exec sleep 600'}}}\nstop: {as: kubernetes}", nil)
		Expect(run(p, "local", 1).Summary()).To(Hold())
	})

	It("as kubernetes is too slow if a hook uses up the grace", func() {
		p := several("programs: {app: {<<: *part, stop: {pre_stop: 'sleep 600', grace: 1s}}}\nstop: {as: kubernetes}", nil)
		Expect(run(p, "local", 1).Summary()).To(And(Violate("exit_within"), HaveField("Faults", ConsistOf(HaveField("Subject", "app: pre_stop"))), Not(gapOf("helper-failed"))))
	})

	It("is refused if a hook cannot be run", func() {
		result := run(several("programs: {app: {<<: *part, stop: {pre_stop: no-such-command}}}\nstop: {as: kubernetes}", nil), "local", 1)
		Expect(result.Status).To(Equal(2))
		Expect(result.Stderr).To(ContainSubstring("`sh -c no-such-command` could not be run"))
	})

	It("lists a hook that failed under compose, where no rule judges the time of the stop", func() {
		p := several("programs: {app: {<<: *part, stop: {pre_stop: 'exit 3'}}}\nexpect: {exit: [143, KILL]}", nil)
		Expect(run(p, "local", 1).Summary()).To(And(BeInconclusive(), gapOf("helper-failed")))
	})

	It("judges each program for itself, and names it", func() {
		summary := run(several(`
programs:
  good: *part
  crashes: {command: [sh, -c, "trap 'kill -SEGV $$' TERM; echo up; while :; do sleep 0.01; done"], ready: {line: up}, needs: [good], stop: {pid1: false}}
  deaf: {command: sleep 600, needs: [crashes], stop: {grace: 50ms}}
`, nil), "local", 1).Summary()
		Expect(summary.Findings).To(ConsistOf(
			HaveField("Explanation", ContainElement("crashes died of SEGV.")),
			HaveField("Explanation", ContainElement(HavePrefix("deaf was still running when its grace of 50ms ended")))))
		Expect(summary).To(HaveDiagnosis("no-handler"))
	})

	It("measures from the signal of the program whose evidence it is", func() {
		// What app does while web stops comes before its own signal, and so is not late.
		result := run(several(`
programs:
  web: {command: [./part, sh, -c, ': >go; until [ -e started/1 ]; do sleep 0.01; done; : >other'], ready: {line: up}, needs: [app]}
  app: {command: [sh, -c, '(until [ -e go ]; do sleep 0.01; done; : >started/1) & exec ./part touch stopping'], ready: {line: up}, setup: mkdir started}
sentinel: {file: stopping, of: app}
workers: {start: {file: "started/{id}", of: app}}
expect: {late_starts: 0}
`, nil), "local", 1)
		Expect(result.Summary()).To(And(Hold(), HaveField("Starts.Total", 1), HaveField("Window.N", 1)))
		trial := result.Trials()[0]
		Expect(at(trial, "signal")).To(Equal(at(trial, "app.signal")))
	})

	DescribeTable("shows a shutdown that waits for a dependency", func(chaos string, want OmegaMatcher, ending string) {
		const db = "import signal, socket\nsignal.signal(signal.SIGTERM, lambda *_: exit())\nlistener = socket.create_server(('', 5432))\n" +
			"while True: listener.accept()[0].sendall(b'ok')"
		const app = "import signal, socket\nsignal.pthread_sigmask(signal.SIG_BLOCK, [15])\nprint('up', flush=True)\nsignal.sigwait([15])\n" +
			"socket.create_connection(('db', 5432)).recv(2)"
		summary := run(several(`
programs:
  db: {command: python3 db.py, ready: {tcp: 5432}}
  app: {command: python3 app.py, ready: {line: up}, needs: [db]}
expect: {exit: 0}
`+chaos, asuser.Files{"db.py": db, "app.py": app}), "local", 1).Summary()
		Expect(summary).To(want)
		Expect(summary.Programs[0].Endings).To(Equal(map[string]int{ending: 1}))
	},
		Entry("that hangs", "chaos: {freeze: [db]}\nstop: {grace: 300ms}", Violate("exit_within"), "frozen by chaos"),
		Entry("that is gone", "chaos: {kill: db}", HaveField("Violations", And(HaveKey(BeEquivalentTo("exit")), HaveKey(BeEquivalentTo("crashes")), HaveLen(2))), "killed by chaos"),
		Entry("and none while it is there", "", Hold(), "exit status 0"),
	)

	It("is swept in the program that is aimed at", func() {
		p := several(`
programs:
  web: {command: [./part, touch, go], ready: {line: up}, needs: [app]}
  app: {command: [sh, -c, "trap 'exit' TERM; echo up; while :; do : >lock; rm lock; sleep 0.02; done"], ready: {line: up}}
  db: *part
stop: {delay: 0s..50ms}
expect: {leftovers: lock}
`, nil)
		Expect(sweep(p)).To(refusal("name it with --program: web, app, db"))
		result := sweep(p, "--program", "app", "--only", "lock", "--hold", "0")
		Expect(result.Summary().Findings).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("leftovers")), HaveField("Reproduced", 20))))
		for _, trial := range result.Trials() {
			if trial.Trace().Hit != nil {
				Expect(at(trial, "web.exit")).To(BeNumerically("<", at(trial, "app.signal")))
				Expect(at(trial, "app.signal")).To(BeNumerically("<", at(trial, "db.signal")))
			}
		}
		Expect(p.Run("replay", filepath.Join(result.Dir(), "cases/1.json"), "--runtime", "local", "-n", "1").Summary()).To(Violate("leftovers"))
	})

	DescribeTable("is refused once, with the cause", func(scenario string, causes ...string) {
		Expect(run(several(scenario, nil), "local", 5)).To(refusal(causes...))
	},
		Entry("for a cycle", "programs: {a: {<<: *part, needs: b}, b: {<<: *part, needs: a}}", "s.yaml:2", "a → b → a"),
		Entry("for an unknown name", "programs: {app: {<<: *part, needs: bd}, db: *part}", `unknown program "bd"`),
		Entry("for a program that dies while another starts", `programs:
  db: {command: [sh, -c, 'echo up; echo disk full >&2; exit 3'], ready: {line: up}}
  app: {command: sleep 600, ready: {line: never}}`, "s.yaml:3", "db ended with exit status 3 while the programs were starting", "disk full"),
		Entry("for an image with no engine", "programs: {db: {image: redis}}", "programs.db", "needs the docker runtime"),
	)
})

var _ = Describe("A lone target as systemd stops it", func() {
	const flushes = `
taken, tell = os.pipe()
if os.fork() == 0:
    signal.sigwait([signal.SIGTERM]); os.write(tell, b"x")
    signal.sigwait([signal.SIGTERM]); time.sleep(0.2); touch("flushed"); os._exit(0)
touch("ready"); signal.sigwait([signal.SIGTERM]); os.read(taken, 1)
`
	It("has its survivors signalled again, and waited for", func() {
		Expect(run(pythonScript(flushes, "stop: {as: systemd}\nexpect: {check: test -e flushed}"), "local", 1).Summary()).To(Hold())
	})

	It("has them for orphans once their own grace is over", func() {
		Expect(run(pythonScript(`
if os.fork() == 0: time.sleep(600)
touch("ready"); signal.sigwait([signal.SIGTERM])
`, "stop: {as: systemd, grace: 1s}"), "local", 1).Summary()).To(Violate("orphans"))
	})

	It("has its whole grace after a hook that took all of its own", func() {
		Expect(run(script(`trap 'sleep 0.05; exit' TERM`+idle, "stop: {as: systemd, grace: 1s, pre_stop: sleep 600}"), "local", 1).Summary()).To(Hold())
	})
})
