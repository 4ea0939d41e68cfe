package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
)

var _ = onBothRuntimes("Evidence", func(runtime string) {
	It("orders markers against the signal and the sentinel, and brackets the window by the poll", func() {
		result := run(pythonScript(`
touch("start-1"); stopped()
touch("start-2"); touch("start-3"); touch("stopping"); touch("start-4")
`, `
sentinel: stopping
workers: {start: "start-{id}"}
expect: {late_starts: 2, starts_after_sentinel: 0}`), runtime, 4)
		summary := result.Summary()
		Expect(result.Status).To(Equal(1))
		Expect(summary.Runtime).To(Equal(runtime))
		Expect(summary.LateStarts).To(Equal(analysis.Count{Trials: 4, Total: 12}))
		Expect(summary.StartsAfterSentinel).To(Equal(analysis.Count{Trials: 4, Total: 4}))
		Expect(summary).To(And(Violate("late_starts"), Violate("starts_after_sentinel")))
		Expect(result.Verbose()).To(ContainSubstring("start-4  ← after the sentinel"))
		for _, trial := range result.Trials() {
			sentinel, _ := trial.First(probes.Sentinel)
			Expect(trial.Poll.LastMiss).To(And(BeNumerically("<", sentinel.At), BeNumerically("<", trial.Poll.FirstHit)))
		}
	})

	It("misses nothing that lived for microseconds, in a random folder made a moment earlier", func() {
		summary := run(pythonScript(`
def blink(name):
    folder = "/tmp/run-" + os.urandom(6).hex()
    os.makedirs(folder + "/deep"); touch(folder + "/deep/" + name); os.unlink(folder + "/deep/" + name); os.removedirs(folder + "/deep")
touch("/tmp/keep"); stopped()
for i in range(40): blink("start-%d" % i)
blink("stopping")
`, `
sentinel: /tmp/run-*/deep/stopping
workers: {start: "/tmp/**/start-{id}"}
expect: {starts_after_sentinel: 0}`), runtime, 3).Summary()
		Expect(summary).To(Hold())
		Expect(summary.Window.N).To(Equal(3))
		Expect(summary.LateStarts.Total).To(Equal(120))
	})

	It("sees every way that a path appears, changes or goes", func() {
		p := pythonScript(`
import shutil
os.mkdir("new"); touch("new/inner"); touch("x.tmp"); stopped()
os.rename("x.tmp", "renamed"); os.link("app.py", "linked"); os.symlink("nowhere", "symlinked"); os.mkdir("folder")
os.rename("new", "moved")
shutil.rmtree("remade"); os.mkdir("remade"); touch("remade/blink"); os.unlink("remade/blink")
with open("status", "a") as f: f.write("x")
os.unlink("app.lock")
touch("start-7.tmp"); os.rename("start-7.tmp", "start-7")
`, `
workers: {start: "start-{id}"}
events: {a: renamed, b: linked, c: symlinked, d: folder, e: moved/inner, f: remade/blink, g: {changed: status}, h: {gone: app.lock}}
expect: {order: [signal, a, b, c, d, e, f, g, h, start, exit], starts: 1}`)
		p.Write(asuser.Files{"status": "", "app.lock": "", "remade/old": ""})
		result := run(p, runtime, 2)
		Expect(result.Summary()).To(Hold())
		Expect(result.Trials()[0].Named(probes.Start)).To(ConsistOf(HaveField("ID", "7")))
	})

	It("orders lines against files, and within a stream", func() {
		summary := run(pythonScript(`
say("start 1"); stopped()
say("start 2"); touch("stopping"); say("start 3"); os.write(1, b"start 4\nstart 5")
`, `
sentinel: stopping
workers: {start: {line: 'start (?P<id>\d)'}}`), runtime, 10).Summary()
		Expect(summary.LateStarts.Total).To(Equal(40))
		Expect(summary.StartsAfterSentinel.Total + summary.Ties.Total).To(BeNumerically(">=", 30))
		Expect(summary.StartsAfterSentinel.Total).To(And(BeNumerically("<=", 30), BeNumerically(">", 0)))
	})

	It("follows a log from its end, through truncation and rotation", func() {
		p := pythonScript(`
def log(text, mode="a"):
    with open("app.log", mode) as f: f.write(text + "\n")
    taken()
log("start 1"); stopped()
log("start 2, in a line longer than all that was there", "w"); os.rename("app.log", "app.log.1"); log("stopping\nstart 3")
`, `
sentinel: {line: stopping, in: "app.log*"}
workers: {start: {line: 'start (?P<id>\d)', in: "app.log*"}}`)
		p.Write(asuser.Files{"app.log": "start 0\nstopping\n"})
		summary := run(p, runtime, 1).Summary()
		Expect([]int{summary.Starts.Total, summary.LateStarts.Total, summary.StartsAfterSentinel.Total}).To(Equal([]int{3, 2, 1}))
	})

	It("sees programs run, and labels those windows traced", func() {
		summary := run(script(`trap : TERM; trap 'env true job 2; : >stopping; exit' CONT; env true job 1`+idle, thenCONT+`
sentinel: stopping
workers: {start: {exec: '^true job (?P<id>\d)'}}`), runtime, 2).Summary()
		Expect([]int{summary.Starts.Total, summary.LateStarts.Total}).To(Equal([]int{4, 2}))
		Expect(summary.Window.Traced).To(BeTrue())
	})

	DescribeTable("dates a worker by its fork, where its marker would lag", func(marker, evidence string) {
		p := pythonScript(`
import mmap
go = mmap.mmap(-1, 1)
if os.fork() == 0:
    while not go[0]: pass  # it is only slow, and waits for nothing
    `+marker+`; os._exit(0)
stopped(); touch("stopping"); go[0] = 1; os.wait()
`, "sentinel: stopping\nworkers: {start: "+evidence+"}\nexpect: {starts_after_sentinel: 0, late_starts: 0}")
		Expect(run(p, runtime, 1).Summary()).To(And(Violate("starts_after_sentinel"), HaveDiagnosis("marker-lags")))
		Expect(run(p, runtime, 2, "--set", "workers.dated_by=fork").Summary()).To(Hold())
	},
		Entry("a file", `touch("start-1")`, `"start-{id}"`),
		Entry("a line", `say("start 1")`, `{line: start}`),
	)

	It("does not undercount when a marker of an earlier run is written again", func() {
		p := pythonScript(`touch("started/new"); stopped(); "AGAIN" in os.environ and open("started/old", "w")`, "workers: {start: 'started/{id}'}\nexpect: {late_starts: 0}")
		p.Write(asuser.Files{"started/old": ""})
		Expect(run(p, runtime, 1).Summary()).To(Hold())
		Expect(run(p, runtime, 1, "--set", "target.env.AGAIN=1").Summary()).To(BeInconclusive())
	})

	It("counts a missing sentinel, and never as zero", func() {
		result := run(pythonScript(`signal.pthread_sigmask(signal.SIG_SETMASK, []); touch("ready"); time.sleep(600)`, "sentinel: stopping"), runtime, 3)
		summary := result.Summary()
		Expect(summary.Window).To(Equal(analysis.Window{Missing: 3}))
		Expect(summary).To(Violate("window"))
		Expect(summary.NoHandler).To(Equal(3))
	})

	DescribeTable("is inconclusive, with the cause and the output", func(body, rest, cause string) {
		result := run(script("echo my last words\n"+body, rest), runtime, 2)
		Expect(result.Status).To(Equal(3))
		Expect(result.Stdout).To(ContainSubstring(cause))
		if result.Summary().Inconclusive > 0 {
			Expect(result.Verbose()).To(ContainSubstring("my last words"))
		}
	},
		Entry("an early exit", "exit 7", "", "ended before it was ready, with exit status 7"),
		Entry("no marker in any trial", idle, "workers: {start: none}\nexpect: {late_starts: 0}", "late_starts was never tested"),
		Entry("a sentinel before the signal", ": >stopping"+idle, "sentinel: stopping", "came before the signal"),
		Entry("no request in flight", idle, "load: {http: 'http://localhost:1/'}\nexpect: {dropped_requests: 0}", "no request was in flight"),
	)
})
