package harness_test

import (
	"context"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// counter stops well, if it gets its signal. Until then it keeps calling the cache.
const counter = `import signal, socket, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
print("up", flush=True)
while True:
    with socket.socket() as s: s.connect_ex(("cache", 6379))
    time.sleep(0.02)
`

const cache = `import signal, socket, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
listener = socket.create_server(("", 6379))
print("up", flush=True)
while True: listener.accept()[0].close()
`

// auditUpTo audits a scenario until a check has found a fault.
func auditUpTo(check, file string, overrides ...string) *reports.Summary {
	ctx, enough := context.WithCancel(context.Background())
	defer enough()
	options := harness.Options{Runtime: harness.Local, Out: asuser.New(nil).Path("out"), Found: func(c reports.Check) {
		if string(c.Name) == check {
			enough()
		}
	}}
	summary, _ := harness.Audit(ctx, options, asuser.Must(scenarios.Load(file, overrides...))) // which is cancelled
	return summary
}

var _ = Describe("An audit", Label("local"), func() {
	BeforeEach(func() { asuser.Need("local") })

	It("finds a fault that lies behind another, and tells each as it comes, with its place", long, func(spec SpecContext) {
		p := asuser.New(asuser.Files{
			"api.py": counter, "cache.py": cache, "start.sh": "echo starting\n/usr/bin/python3 api.py\n",
			"racewindow.yaml": `programs:
  api: {command: sh start.sh, ready: {line: up}}
  worker: {command: "sh -c 'echo up; exec sleep 600'", ready: {line: up}}
  cache: {command: /usr/bin/python3 cache.py, ready: {line: up}}
`,
		})
		ctx, enough := context.WithCancel(spec)
		defer enough()
		var told []string
		options := harness.Options{Runtime: harness.Local, Out: p.Path("out"), Found: func(c reports.Check) {
			if told = append(told, string(c.Name)+" "+c.Program); c.Name == "order" {
				enough()
			}
		}}
		summary, err := harness.Audit(ctx, options, asuser.Must(scenarios.Find(p.Dir)))
		Expect(err).To(MatchError(context.Canceled))
		Expect(told).To(ConsistOf("stop api", "stop worker", "order api"))
		Expect(summary).To(FailCheck("order"))
		Expect(summary.Checks).To(ContainElement(And(
			HaveField("Cure", HaveSuffix("exec /usr/bin/python3 api.py")), HaveField("Fault.At.Line", 2))))
		Expect(asuser.Must(reports.Open(p.Path("out"))).Checks).To(Equal(summary.Checks))
	})

	It("finds the file that a tool tears, and leaves a command that shows it again", long, func() {
		p := asuser.New(asuser.Files{"notes": "old\n", "edit.sh": "exec 3>notes; sleep 0.1; echo new >&3"})
		audit := p.Run("audit", "--runtime", "local", "--", "sh", "edit.sh")
		Expect(audit.Status).To(Equal(1))
		Expect(strings.Count(audit.Stdout, "✗")).To(Equal(1), audit.Stdout)
		found := audit.Summary().Checks[0]
		Expect(found).To(And(HaveField("Name", BeEquivalentTo("files")), HaveField("Headline", ContainSubstring("notes was left empty"))))
		Expect(p.Finish(asuser.Start(p.Program("sh", "-c", found.Command))).Summary()).To(Violate("intact"))
		Expect(os.ReadFile(p.Path("notes"))).To(BeEquivalentTo("old\n"))
	})

	// untilRaces ends an audit where its sweep would begin, and returns its faults.
	untilRaces := func(spec SpecContext, files asuser.Files) (faults []reports.Check) {
		p := asuser.New(files)
		ctx, enough := context.WithCancel(spec)
		defer enough()
		summary, err := harness.Audit(ctx, harness.Options{Runtime: harness.Local, Out: p.Path("out"), Progress: func(p harness.Progress) {
			if strings.HasPrefix(p.Stage, "start-up") || strings.HasPrefix(p.Stage, "races") {
				enough()
			}
		}}, asuser.Must(scenarios.Find(p.Dir)))
		Expect(err).To(MatchError(context.Canceled))
		return slices.DeleteFunc(summary.Checks, func(c reports.Check) bool { return c.Verdict != reports.CheckViolated })
	}
	const python = "target: {command: /usr/bin/python3 app.py}\nready: {line: up}\n"

	DescribeTable("follows the jobs in a JSON log", func(spec SpecContext, onTerm string, faults int) {
		found := untilRaces(spec, asuser.Files{"racewindow.yaml": python, "app.py": `import itertools, json, signal, sys, time
def log(msg): print(json.dumps({"time": time.time(), "msg": msg, "job_id": n}), flush=True)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("up", flush=True)
for n in itertools.count(1):
    log("job received")
    if signal.sigtimedwait([signal.SIGTERM], 0.02): ` + onTerm + `
    log("mail sent")
`})
		Expect(found).To(HaveLen(faults))
		for _, c := range found {
			Expect(c.Fault.Rule).To(BeEquivalentTo("unfinished"))
		}
	},
		Entry("and finds the one that is lost", long, "sys.exit()", 1),
		Entry("and does not miss one that is put back", long, `log("job requeued"); sys.exit()`, 0),
	)

	It("sets a new file that it is told of against a whole run of the tool", long, func(spec SpecContext) {
		found := untilRaces(spec, asuser.Files{"racewindow.yaml": "target: {command: sh out.sh}\nexpect: {intact: [out]}", "out.sh": "echo 1 >out; sleep 0.1; echo 2 >>out"})
		Expect(found).To(ContainElement(HaveField("Headline", ContainSubstring("out had only the beginning"))))
	})

	It("does not signal the filter behind a program, when it works around a pipeline", long, func(spec SpecContext) {
		found := untilRaces(spec, asuser.Files{
			"racewindow.yaml": "target: {command: bash start.sh}\nready: {line: up}\nstop: {as: docker}", "start.sh": "exec /usr/bin/python3 app.py 2>&1 | tee log\n",
			"app.py": "import signal, sys, time\nsignal.signal(15, lambda *_: (time.sleep(0.05), print('bye', flush=True), sys.exit()))\nprint('up', flush=True)\nsignal.pause()",
		})
		Expect(found).To(ConsistOf(HaveField("Cure", HaveSuffix("exec /usr/bin/python3 app.py > >(tee log) 2>&1"))))
	})

	It("tells a torn file once, though the restart fails on it", long, func(spec SpecContext) {
		found := untilRaces(spec, asuser.Files{"racewindow.yaml": python, "state.json": "{}", "app.py": `import json, os, signal
json.load(open("state.json"))
signal.signal(15, lambda *_: (open("state.json", "w"), os._exit(0)))
print("up", flush=True)
signal.pause()
`})
		Expect(found).To(ConsistOf(HaveField("Fault.Rule", BeEquivalentTo("intact"))))
	})

	It("says what its budget has left out, and does not hold", func() {
		audit := script(idle, "").Run("audit", "s.yaml", "--runtime", "local", "--budget", "1ms")
		Expect(audit.Status).To(Equal(3))
		Expect(audit.Stdout).To(MatchRegexp(`\? [a-z-]+ +.*raise --budget`))
	})

	It("says why a program that cannot start was not judged", func() {
		audit := asuser.New(nil).Run("audit", "--runtime", "local", "--", "sh", "-c", "echo no DATABASE_URL >&2; exit 1")
		Expect(audit.Status).To(BeElementOf(2, 3))
		Expect(audit.Stdout + audit.Stderr).To(ContainSubstring("no DATABASE_URL"))
	})

	DescribeTable("does not blame the stop for a failure that comes without one", func(scenario string, status int) {
		p := asuser.New(asuser.Files{"racewindow.yaml": scenario, "api.sh": "trap '' TERM; sleep 0.5; echo no route to db; exit 4"})
		audit := p.Run("audit", "--runtime", "local")
		Expect(audit.Status).To(Equal(status))
		Expect(audit.Stdout + audit.Stderr).To(And(
			MatchRegexp(`(?i)left alone`), ContainSubstring("exit status 4"), ContainSubstring("no route to db"), Not(ContainSubstring("✗"))))
	},
		Entry("of a lone program", "target: {command: sh api.sh}", 3),
		Entry("of one of several", "programs: {api: {command: sh api.sh}, db: {command: sleep 600}}", 2),
	)
})

var _ = Describe("A run with no number of trials", Label("local"), func() {
	It("ends with its budget, and says so", func() {
		asuser.Need("local")
		summary := script(idle, "").Run("run", "s.yaml", "--runtime", "local", "--budget", "1ms").Summary()
		Expect(summary).To(And(Hold(), HaveField("Trials", 1), HaveField("NotCovered", ContainElement(HaveField("Code", gap.TrialsSpared)))))
	})
})

var _ = Describe("A comparison of two files", Label("docker"), func() {
	It("needs no scenario", func() {
		compose := func(status string) string {
			return `services: {app: {image: IMAGE, command: [sh, -c, "trap 'exit ` + status + `' TERM; echo up; sleep 60 & wait"]}}`
		}
		p, _ := withImage(asuser.Files{"old.yaml": compose("1"), "new.yaml": compose("0")})
		compared := p.Run("compare", "--before", "old.yaml", "--after", "new.yaml", "-n", "6", "--set", "programs.app.ready.line=up")
		Expect(compared.Summary()).To(BeFixed())
	})
})
