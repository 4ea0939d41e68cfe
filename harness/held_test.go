package harness_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/reports"
)

// lacks matches a summary that names a gap.
func lacks(code string) OmegaMatcher {
	return HaveField("NotCovered", ContainElement(HaveField("Code", BeEquivalentTo(code))))
}

const (
	noLateStart = "workers: {start: 'start-{id}'}\nexpect: {late_starts: 0}"
	inLog       = "workers: {start: {line: start, in: app.log}}\nexpect: {late_starts: 0}"
	firstInLog  = `log = os.open("app.log", os.O_CREAT | os.O_RDWR); os.write(log, b"start 1\n"); taken(); stopped()` + "\n"
	listening   = `import socket; server = socket.create_server(("127.0.0.1", 8080), backlog=4096)` + "\n"
)

var _ = Describe("A broken program", func() {
	DescribeTable("does not hold", func(body, rest string, want OmegaMatcher, said ...string) {
		result := run(pythonScript(body, rest), "local", 1)
		Expect(result.Summary()).To(want)
		for _, words := range said {
			Expect(strings.Join(strings.Fields(result.Verbose()), " ")).To(ContainSubstring(words))
		}
	},
		Entry("if it crashes in its shutdown", `stopped(); os.kill(os.getpid(), signal.SIGSEGV)`, "",
			And(Violate("crashes"), HaveField("Endings", HaveKeyWithValue("death by SEGV", 1))), "died of SEGV"),
		Entry("with more orphans than are listed", `
for _ in range(60):
    if os.fork() == 0: time.sleep(600)
stopped()`, "expect: {orphans: 50}", Violate("orphans"), "60 processes"),
		Entry("if a check that cannot run follows its wrong status", `stopped(); os._exit(9)`,
			"expect: {exit: 0, check: ./never-made}", Violate("exit")),
		Entry("if a service has died", `
while not os.path.exists("gone"): time.sleep(0.001)
stopped()`, "services: [{command: \"sh -c 'echo no disk; : >gone; exit 3'\"}]\nexpect: {check: sleep 0.1}",
			BeInconclusive(), "exit status 3", "no disk"),
		Entry("if a slot is written again", `
def job():
    with open("slot-a", "a") as f: f.write("x")
job(); stopped(); job()`, "workers: {start: {changed: 'slot-{id}'}}\nexpect: {late_starts: 0}", Violate("late_starts")),
		Entry("if a marker is written again", `touch("start-1"); stopped(); touch("start-1")`, noLateStart,
			And(BeInconclusive(), lacks("rule-suspect"))),
		Entry("if a marker's folder is replaced", `
os.mkdir("s"); touch("s/start-1"); stopped(); os.rename("s", "old"); os.mkdir("s"); touch("s/start-2"); os.unlink("s/start-2")`,
			"workers: {start: 's/start-{id}'}\nexpect: {late_starts: 0}", Violate("late_starts")),
		Entry("if a line is written through a mapping", firstInLog+`
import mmap
os.ftruncate(log, 4096); taken(); mmap.mmap(log, 4096)[8:16] = b"start 2\n"`, inLog, Violate("late_starts")),
		Entry("if a line is written through a link", `os.mkdir("far"); touch("app.log"); os.link("app.log", "far/log")`+"\n"+firstInLog+
			`taken(); open("far/log", "ab", 0).write(b"start 2\n")`, inLog, Violate("late_starts")),
		Entry("if a line is written over another", firstInLog+`os.pwrite(log, b"start 1\n", 0)`, inLog, BeInconclusive()),
		Entry("if a worker that was forked early gets its job late", `
job, give = os.pipe()
if os.fork() == 0: os.read(job, 1); touch("start-1"); os._exit(0)
stopped(); os.write(give, b"x"); os.wait()`, "workers: {start: 'start-{id}', dated_by: fork}\nexpect: {late_starts: 0}",
			And(BeInconclusive(), lacks("rule-suspect")), "waited before it wrote its marker"),
		Entry("if its listener closes a microsecond too soon", listening+`stopped(); server.close(); touch("draining")`,
			"sentinel: draining\nevents: {deaf: {closed: 8080}}\nexpect: {order: [sentinel, deaf]}", Violate("order")),
		Entry("if it writes much at once, unbuffered", `os.write(1, b"start 1\n" + b"filler\n" * 900); stopped(); say("start 2")`,
			"workers: {start: {line: start}}\nexpect: {late_starts: 0}", And(Violate("late_starts"), HaveField("Diagnoses", BeEmpty()))),
		Entry("if its one line waits for the exit in a buffer", `stopped(); print("stopping"); touch("cleaned")`,
			"sentinel: {line: stopping}", And(BeInconclusive(), HaveDiagnosis("output-buffered"))),
		Entry("if only its late start dies in the buffer", `say("start 1"); stopped(); print("start 2"); os._exit(0)`,
			"workers: {start: {line: start}}\nexpect: {late_starts: 0}", And(BeInconclusive(), HaveDiagnosis("output-buffered"))),
		Entry("if its panic goes to a file", `os.dup2(os.open("err", os.O_CREAT | os.O_WRONLY), 2); stopped(); os.write(2, b"panic: oh\n"); os._exit(2)`,
			"", Violate("crashes"), "panic: oh"),
		Entry("if it ends as after a panic that cannot be read", `os.dup2(os.open(os.devnull, os.O_WRONLY), 2); stopped(); os._exit(2)`,
			"", And(Violate("exit"), HaveField("Rules", ContainElement(HaveField("Untested", ContainSubstring("as after a panic")))))),
		Entry("if it is only ever stopped before it has its handler", `
signal.pthread_sigmask(signal.SIG_SETMASK, []); touch("ready")
until = time.process_time() + 0.2
while time.process_time() < until: pass
signal.signal(signal.SIGTERM, lambda *_: os._exit(0)); time.sleep(600)`, "stop: {delay: 0}",
			And(BeInconclusive(), lacks("died-too-soon"))),
	)

	It("is not told to hide a worker that really takes its job late", func() {
		summary := run(pythonScript(`
job, give = os.pipe()
if os.fork() == 0: os.read(job, 1); touch("start-1"); os._exit(0)
stopped(); touch("stopping"); os.write(give, b"x"); os.wait()`,
			"sentinel: stopping\nworkers: {start: 'start-{id}'}\nexpect: {starts_after_sentinel: 0}"), "local", 1).Summary()
		Expect(summary).To(And(Violate("starts_after_sentinel"), HaveField("Diagnoses", BeEmpty())))
	})

	It("is not said to lack a handler that has run", func() {
		p := script(`trap 'trap "" TERM; : >stopping; sleep 600' TERM`+idle, "sentinel: stopping\nstop: {grace: 1s}")
		Expect(run(p, "local", 1).Summary()).To(And(Violate("exit_within"), Not(HaveDiagnosis("no-handler"))))
	})

	It("is not fixed by a check that only the after side has", func() {
		p := script(idle, "expect: {check: sh verify.sh}")
		p.Write(asuser.Files{"verify.sh": "true", "../before/app.sh": patient + idle})
		compare := func(more ...string) *reports.Summary {
			return p.Run(append([]string{"compare", "s.yaml", "--before", "../before", "--runtime", "local", "-n", "6"}, more...)...).Summary()
		}
		Expect(compare()).To(And(HaveField("Change", reports.Unproven), lacks("sides-unlike")))
		Expect(compare("--set", "target.shared=[verify.sh]")).To(And(ShowChange(reports.Clean), Not(lacks("sides-unlike"))))
	})
})
