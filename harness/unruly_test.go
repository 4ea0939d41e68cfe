package harness_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// lookUpCall is the system call behind access(3).
var lookUpCall = map[string]string{"amd64": "access", "arm64": "faccessat"}

var _ = Describe("An unruly target", long, func() {
	DescribeTable("gets a stated outcome, and a small record", func(body, rest string, status int, stated string) {
		result := run(script(body, rest), "local", 1)
		Expect(result.Status).To(Equal(status))
		Expect(result.Stdout).To(ContainSubstring(stated))
		Expect(asuser.Must(os.Stat(filepath.Join(result.Dir(), "trials.jsonl"))).Size()).To(BeNumerically("<", 300<<10))
	},
		Entry("endless output", ": >ready; exec yes", "stop: {delay: 200ms}", 0, "HELD"),
		Entry("one endless line", ": >ready; exec cat /dev/zero", "stop: {delay: 200ms}", 0, "HELD"),
		Entry("endless markers", Label("slow"), "yes start | head -n 300000; yes other | head -n 1000000"+idle, "workers: {start: {line: start}}", 3, "200000"),
		Entry("invalid UTF-8 and escapes", `printf 'a\xff\x1b]0;b\n'; exit 1`, "", 3, "a\uFFFD\\x1b]0;b"),
		Entry("a fork loop", Label("slow"), "exec 3<> <(:); : >ready; for _ in {1..5000}; do read -ru 3 & done; wait", "stop: {delay: 1m}", 3, "more than 2000 processes"),
		Entry("a disk filler", `head -c 2G /dev/zero >big; exit 1`, "", 3, "No space left"),
		Entry("a FIFO for a log", "mkfifo app.log"+idle, "sentinel: {line: x, in: app.log}", 3, "evidence may have been missed"),
		Entry("a link for a log", "ln -s /dev/zero app.log"+idle, "sentinel: {line: x, in: app.log}", 3, "evidence may have been missed"),
		Entry("kill 0", `trap 'trap - TERM; kill 0' TERM; sleep 600 & sleep 0.05`+idle, "expect: {exit: TERM}", 0, "HELD"),
		Entry("kill -9 -1", `trap 'kill -9 -1; kill -9 1; exit 0' TERM; setsid sleep 600 &`+idle, "expect: {exit: 0}", 0, "HELD"),
	)

	It("has 100,000 markers counted exactly, if the kernel's queue holds them", Label("slow"), func() {
		summary := run(pythonScript(`
for i in range(100000):
    touch("/tmp/start-%d" % i)
    if i % 4000 == 0: taken()
stopped()`, `workers: {start: "/tmp/start-{id}"}`), "local", 1).Summary()
		Expect(summary).To(And(Hold(), HaveField("Starts.Total", 100000)))
	})

	// Each program looks for the file "mark" in the midst of its trouble, and is stopped there.
	DescribeTable("never hangs the tracer, or outlives it", func(body string, status int) {
		tag := rand.Text()
		p := pythonScript("import threading\ndef mark(): os.access('mark', 0)\n"+body, "events: {traced: {exec: .}}")
		settings := []string{"--set", "target.command=python3 app.py " + tag}
		if status != 0 {
			settings = append(settings, "--set", "stop.grace=100ms")
		}
		Expect(run(p, "local", 1, settings...).Status).To(Equal(status))

		scenario := asuser.Must(scenarios.Load(p.Path("s.yaml")))
		call := probes.Call{Process: "python*", Name: lookUpCall[runtime.GOARCH], Detail: "mark", N: 1}
		point := probes.Point{Phase: probes.Running, Call: call, Edge: probes.Entry}
		p.Write(asuser.Files{"case.json": string(asuser.Must(json.Marshal(store.Case{
			Format:   probes.Format,
			Rule:     "exit_within",
			Params:   probes.Params{Aim: &probes.Aim{Point: point, Wait: time.Minute}},
			Scenario: string(asuser.Must(scenario.YAML())),
		})))})
		aimed := p.Run(append([]string{"replay", "case.json", "--runtime", "local", "-n", "1"}, settings...)...)
		Expect(aimed.Trials()).To(ConsistOf(HaveField("Trace().Hit", Not(BeNil()))))
		Expect(aimed.Status).To(Equal(status))
		Expect(processesWith(tag)).To(BeEmpty())
	},
		Entry("stopping itself", `touch("ready"); mark(); os.kill(os.getpid(), signal.SIGSTOP); os._exit(0)`, 1),
		Entry("a thousand threads", `
for _ in range(1000): threading.Thread(target=time.sleep, args=[600], daemon=True).start()
touch("ready"); mark(); signal.sigwait([signal.SIGTERM]); os._exit(0)`, 0),
		Entry("an exec from a thread", `
def become(): os.execv(sys.executable, ["python3", "app.py", "again", sys.argv[1]])
if sys.argv[1] != "again": threading.Thread(target=become).start(); time.sleep(600)
touch("ready"); mark(); signal.sigwait([signal.SIGTERM])`, 0),
		Entry("death in the middle of a call", `
pid = os.fork()
if pid == 0: os.read(os.pipe()[0], 1)
touch("ready")
while open("/proc/%d/stat" % pid).read().split()[2] != "S": pass
os.kill(pid, 9); mark(); signal.sigwait([signal.SIGTERM]); os.wait()`, 0),
	)
})
