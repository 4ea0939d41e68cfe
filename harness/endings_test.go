package harness_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/reports"
)

// plainly runs a project with no scenario.
func plainly(files asuser.Files, args ...string) asuser.Result {
	return asuser.New(files).Run(append([]string{"run", "--runtime", "local", "-n", "2"}, args...)...)
}

// worker ends a Python script: its child takes TERM, and then does as `then` says.
func worker(then string) string {
	return `
up, down = os.pipe()
child = os.fork()
if child == 0:
    os.write(down, b"x"); signal.sigwait([signal.SIGTERM]); ` + then + `; os._exit(0)
os.read(up, 1)
while open(f"/proc/{child}/stat").read().split()[2] != "S": pass
touch("ready"); signal.sigwait([signal.SIGTERM]); os.kill(child, signal.SIGTERM)
`
}

var _ = Describe("With no rule asked for, a Python program", func() {
	const waits = `; touch("ready"); signal.sigwait([signal.SIGTERM])`
	DescribeTable("is judged", func(body, rest string, want OmegaMatcher) {
		Expect(run(pythonScript(body, rest), "local", 1).Summary()).To(want)
	},
		Entry("by a child's crash", worker("os.kill(os.getpid(), signal.SIGSEGV)")+"os.wait()", "", Violate("crashes")),
		Entry("by it under a tracer too", worker("os.kill(os.getpid(), signal.SIGSEGV)")+"os.wait()",
			"events: {ran: {exec: python}}", Violate("crashes")),
		Entry("by a child's exception", worker("missing()")+"os.wait()", "", Violate("crashes")),
		Entry("by a child that is cut off with PID 1", worker("time.sleep(600)"), "stop: {as: docker}", Violate("orphans")),
		Entry("but not if it waits for that", worker("pass")+"os.wait()", "stop: {as: docker}", Hold()),
		Entry("nor for a bare sleep", `import subprocess
subprocess.Popen(["sleep", "600"], preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, []))`+waits, "stop: {as: docker}", Hold()),
		Entry("by an exception in a thread", "import threading"+waits+"; threading.Thread(target=lambda: missing()).start()", "",
			And(Violate("crashes"), HaveField("PanicTrace", ContainElement(HavePrefix("NameError"))))),
		Entry("by one in a hook", "import atexit; atexit.register(lambda: missing())"+waits, "", Violate("crashes")),
		Entry("but not by one that it logs", "import logging"+waits+"\ntry: missing()\nexcept NameError: logging.exception('no')", "", Hold()),
	)
})

var _ = Describe("A program that does not say when it is up", func() {
	const hangsOnceUp = `import signal, sys, threading, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
time.sleep(0.2)
threading.Thread(target=time.sleep, args=[600]).start()
time.sleep(600)
`
	const handlesLate = `import signal, sys, time
time.sleep(0.2)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
`
	// Nothing outside shows when Node gets its handler, or a JVM its hook.
	const node = "setInterval(() => {}, 1000); setTimeout(() => process.on('SIGTERM', () => %s), 200)"
	const java = `public class App {
  public static void main(String[] args) throws Exception {
    Thread.sleep(300);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> { throw new IllegalStateException("closed"); }));
    Thread.sleep(600_000);
  }
}`

	It("is stopped once it has its threads", func() {
		Expect(plainly(asuser.Files{"app.py": hangsOnceUp}, "--grace", "200ms", "--", "python3", "app.py").Summary()).
			To(And(Violate("exit_within"), HaveField("Violated", 2)))
	})

	It("is stopped once it has its handler, as one of several", func() {
		p := asuser.New(asuser.Files{"app.py": handlesLate + "time.sleep(600)", "s.yaml": "programs: {app: {command: python3 app.py}}"})
		Expect(run(p, "local", 2).Summary()).To(And(Hold(), HaveField("Endings", HaveKeyWithValue("exit status 0", 2))))
	})

	It("is stopped once Node has a handler of the program's", func() {
		asuser.Need("node")
		Expect(plainly(asuser.Files{"app.js": fmt.Sprintf(node, "missing()")}, "--", "node", "app.js").Summary()).To(Violate("crashes"))
	})

	It("is stopped once a JVM has its hook", Label("slow"), func() {
		asuser.Need("javac")
		Expect(plainly(asuser.Files{"App.java": java}, "--", "java", "App.java").Summary()).To(Violate("crashes"))
	})

	DescribeTable("is tested even if it is never idle", Label("slow"), func(work string) {
		Expect(plainly(asuser.Files{"app.py": handlesLate + work}, "--", "python3", "app.py").Summary()).
			To(And(Hold(), HaveField("Endings", HaveKeyWithValue("exit status 0", 2))))
	},
		Entry("as it never sleeps", "while True: pass"),
		// On whichever core racewindow looks, a thread is due between two looks.
		Entry("as it sleeps for only a moment at a time", `import os, threading
def poll(core):
    os.sched_setaffinity(0, {core})
    while True: time.sleep(0.0003)
for core in os.sched_getaffinity(0): threading.Thread(target=poll, args=[core], daemon=True).start()
time.sleep(600)
`),
	)
})

var _ = Describe("A comparison with a program that hung", func() {
	const up = "; setInterval(() => {}, 1000); console.log('up')"
	DescribeTable("shows a fix only if shutdown code still runs", func(after string, want reports.Change, status int) {
		asuser.Need("node")
		result := asuser.New(asuser.Files{"before/app.js": "process.on('SIGTERM', () => {})" + up, "after/app.js": after + up}).Run(
			"compare", "--runtime", "local", "-n", "6", "--before", "before", "--after", "after", "--ready", "line:up", "--grace", "300ms", "--", "node", "app.js")
		Expect(result.Summary().Change).To(Equal(want))
		Expect(result.Status).To(Equal(status))
	},
		Entry("and Node's own handler is none", "process.on('TERM', () => process.exit(0))", reports.Unproven, 3),
		Entry("as in one that raises the signal again", Label("slow"), "process.once('SIGTERM', () => process.kill(process.pid))", reports.Fixed, 0),
	)
})
