package harness_test

import (
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/probes"
)

// inLanguage makes a project that runs a command, and is ready at its line "ready".
func inLanguage(command string, files asuser.Files, rest string) *asuser.Project {
	files["s.yaml"] = "target: {command: " + command + "}\nready: {line: ^ready}\n" + rest
	p := asuser.New(files)
	if _, isJava := files["App.java"]; isJava {
		asuser.Need("javac")
		asuser.Sh(p.Dir, "LC_ALL=C.UTF-8 javac App.java")
	} else if strings.Contains(command, "node") {
		asuser.Need("node")
	}
	return p
}

// allOutput returns the lines that the target wrote in all trials, each once.
func allOutput(result asuser.Result) (lines []string) {
	for _, trial := range result.Trials() {
		for _, line := range trial.Main().Output {
			lines = append(lines, line.Text)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

// sweptLines returns those that trials came to.
func sweptLines(result asuser.Result) (points []string) {
	for _, trial := range result.Trials() {
		if trial.Aim.IsLine() && trial.Trace().Hit != nil {
			points = append(points, trial.Aim.Words())
		}
	}
	return points
}

const briefly = "stop: {delay: 100ms, grace: 5s}\n"

// tornInPython has a state that only one of its points can show, and others that no handler can see.
const tornInPython = `import os, signal, time
taken = given = 0
def stop(*_):
    os._exit(taken - given)
def move():
    global taken, given
    taken += 1
    given += 1
    taken += 1
    abs(taken)
    given += 1
signal.signal(signal.SIGTERM, stop)
print("ready", flush=True)
move()
while True: time.sleep(0.2)
`

var _ = Describe("The lines of a language", long, func() {
	DescribeTable("show each twin's fault, and none in the fixed twin", func(name, runtime, rule, file string, line OmegaMatcher, more ...string) {
		asuser.Need(runtime, "node", "javac")
		summary := compareTwins(checkout(), name, runtime, append(more, "--sweep", "--points", "lines")...).Summary()
		Expect(summary.Before.Findings).To(HaveExactElements(And(
			HaveField("Rule", BeEquivalentTo(rule)), HaveField("Reproduced", BeNumerically(">=", 10)),
			HaveField("Stack", ContainElement(And(HaveField("File", file), HaveField("Line", line)))))))
		Expect(summary.After.Findings).To(BeEmpty())
		Expect(summary.After.Points.LinesReached).NotTo(BeZero())
	},
		func(name, runtime, _, _ string, _ OmegaMatcher, _ ...string) string { return name + " on " + runtime },
		Entry(nil, "closed-executor", "docker", "crashes", "Feeder.java", Equal(12), "--only", "Feeder.feed", "--hold", "500ms"),
		Entry(nil, Label("slow"), "racing-hooks", "local", "crashes", "Journal.java", Equal(14), "--only", "writeSummary", "--hold", "500ms"),
		Entry(nil, "handler-lock", "docker", "exit_within", "meter.py", Equal(15), "--only", "record"),
		Entry(nil, "closed-outbox", "local", "crashes", "outbox.py", Equal(16), "--only", "Outbox.add", "--hold", "200ms"),
		Entry(nil, Label("slow"), "lost-cancel", "local", "exit_within", "consumer.py", BeNumerically(">", 0)),
		Entry(nil, "claimed-job", "docker", "leftovers", "worker.js", Equal(23), "--only", "claim", "--hold", "200ms"),
	)

	Describe("in Python", func() {
		It("are only where it can run a handler, and follow a case into another version", func() {
			p := inLanguage("python3 -S app.py", asuser.Files{"app.py": tornInPython, "moved/app.py": "\n\n" + tornInPython}, briefly)
			result := sweep(p, "--points", "lines")
			Expect(sweptLines(result)).To(ContainElement("app.py:14 in <module>, as it calls move"))
			Expect(result.Summary().Findings).To(HaveExactElements(And(
				HaveField("Reproduced", 20), HaveField("Aim.Detail", "after abs"),
				HaveField("At.Location", probes.Location{File: "app.py", Line: 10, Function: "move"}),
				HaveField("Handler.At.Location", probes.Location{File: "app.py", Line: 3, Function: "stop"}))))
			moved := p.Run("replay", filepath.Join(result.Dir(), "cases/1.json"), "--runtime", "local", "-n", "1", "--dir", "moved")
			Expect(moved.Summary()).To(Violate("exit"))
			Expect(moved.Trials()[0].Aim.Site.Line).To(Equal(12))
			p.Write(asuser.Files{"fixed/app.py": strings.Replace(tornInPython, "    taken += 1\n    abs(taken)\n", "    abs(taken)\n    taken += 1\n", 1)})
			Expect(p.Run("replay", filepath.Join(result.Dir(), "cases/1.json"), "--runtime", "local", "-n", "1", "--dir", "fixed").Summary()).To(Hold())
		})

		It("let C code take the signal, and invent no place between two plain statements", func() {
			formatting := strings.Replace(tornInPython, "abs(taken)", `"%d" % taken`, 1)
			Expect(sweep(inLanguage("python3 app.py", asuser.Files{"app.py": formatting}, briefly), "--points", "lines").Summary()).To(Violate("exit"))
			plain := strings.Replace(tornInPython, "abs(taken)", "taken * 2", 1)
			Expect(sweep(inLanguage("python3 app.py", asuser.Files{"app.py": plain}, briefly), "--points", "lines").Summary()).To(Hold())
		})

		It("include a finaliser, which swallows the handler's exit", func() {
			p := inLanguage("python3 app.py", asuser.Files{"app.py": `import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
class Job:
    def __del__(self): pass
print("ready", flush=True)
while True:
    time.sleep(0.02)
    Job()
`}, "stop: {delay: 30ms, grace: 500ms}")
			Expect(sweep(p, "--points", "lines", "--only", "as it calls __del__").Summary().Faults).To(
				HaveExactElements(HaveField("Cure", ContainSubstring("finaliser"))))
		})

		It("lie in the standard library, whose passes count for each caller", func() {
			p := inLanguage("python3 -I app.py", asuser.Files{"app.py": `import signal, threading, time
stop = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stop.set())
print("ready", flush=True)
for _ in range(3): threading.Event().wait(0)
stop.wait(0)
while not stop.is_set(): time.sleep(0.2)
`}, "stop: {delay: 100ms, grace: 1s}")
			result := sweep(p, "--points", "lines", "--only", "Condition.__enter__")
			Expect(result.Summary().Findings).To(HaveExactElements(HaveField("Caller.At.Line", 6)))
			Expect(result.Stdout).To(And(ContainSubstring("Event.set"), ContainSubstring("plain variable")))
		})

		It("are found in a forked worker behind an entry script", func() {
			forking := strings.Replace(tornInPython, "signal.signal(", `if child := os.fork():
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    print("ready", flush=True)
    open("go", "w").close()
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
while not os.path.exists("go"): time.sleep(0.001)
signal.signal(`, 1)
			p := inLanguage("sh entry.sh", asuser.Files{"app.py": forking, "entry.sh": "exec python3 app.py"}, briefly)
			Expect(sweep(p, "--points", "lines", "--only", "after abs", "--hold", "500ms", "--jobs", "8").Summary().Findings).To(HaveExactElements(
				And(HaveField("Aim.Process", "python*>fork"), HaveField("At.Line", 10))))
		})

		It("leave no trace in a traceback, in __main__ or in the environment, and let sitecustomize run", func() {
			p := inLanguage("env PYTHONPATH=site python3 app.py", asuser.Files{"site/sitecustomize.py": "import sys; sys.customized = 1", "app.py": `import os, sys, time, traceback
def step(): return len("")
try:
    print("ready", sys.customized, [n for n in globals() if n[0] != "_"], __builtins__.__name__, sorted({*os.environ} - {"PATH", "HOME", "LC_CTYPE"}), flush=True)
    for _ in range(2):
        step()
    while True: time.sleep(0.2)
except KeyboardInterrupt as e:
    print({os.path.basename(frame.filename) for frame in traceback.extract_tb(e.__traceback__)})
`}, briefly)
			result := sweep(p, "--as", "ctrl-c", "--points", "lines", "--only", "step", "--only", "loop turns")
			Expect(sweptLines(result)).To(ContainElements(HaveSuffix("as it calls step"), HaveSuffix("after len"), HaveSuffix("as its loop turns")))
			Expect(allOutput(result)).To(ConsistOf("ready 1 ['os', 'sys', 'time', 'traceback', 'step'] builtins ['PYTHONPATH']", "{'app.py'}"))
		})

		It("are counted in memory that outlives the interpreter, as the tracer may write to it at any time", func() {
			p := inLanguage("env MALLOC_PERTURB_=1 python3 app.py", asuser.Files{"app.py": `import ctypes, signal, sys
libc = ctypes.CDLL(None)
def print_at_exit(state):
    state[-6:-1] = b"whole"
    getattr(libc, "__cxa_atexit")(libc.puts, ctypes.byref(ctypes.c_char.from_buffer(state, len(state) - 6)), None)
if sys.gettrace(): print_at_exit(sys.gettrace().__globals__["state"])
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("ready", flush=True)
signal.sigwait([signal.SIGTERM])
`}, briefly)
			Expect(allOutput(sweep(p, "--points", "lines"))).To(ConsistOf("ready", "whole"))
		})

		It("show the tasks of a hang in a plain run", func() {
			p := inLanguage("python3 app.py", asuser.Files{"app.py": `import asyncio, signal
async def stubborn():
    while True:
        try: await asyncio.sleep(60)
        except asyncio.CancelledError: pass
async def main():
    task = asyncio.create_task(stubborn(), name="stubborn")
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    await asyncio.sleep(0)
    print("ready", flush=True)
    await asyncio.wait([task])
asyncio.run(main())
`}, "stop: {grace: 500ms}")
			Expect(run(p, "local", 1).Summary().Blocked).To(HaveExactElements(
				And(HaveField("Name", "stubborn"), HaveField("Stack", ContainElement(HaveField("Location.Line", 4)))),
				HaveField("WaitsFor", `task "stubborn"`),
				HaveField("Kind", probes.Thread)))
		})
	})

	Describe("in Node", func() {
		It("make a reply late, so that the signal comes first, and are named by a source map", func() {
			// Line 6 of the script is line 60 of its source.
			p := inLanguage("node app.js", asuser.Files{"app.js.map": `{"version":3,"sources":["src/app.ts"],"mappings":"AAAA;AACA;AACA;AACA;AACA;AAuDA;AACA;AACA;AACA;AACA"}`,
				"app.js": `const net = require('net'), { once } = require('events');
let asking = 0;
process.on('SIGTERM', () => setTimeout(() => process.exit(asking), 50));
async function ask(socket) {
  asking = 1; socket.write('?');
  await once(socket, 'data');
  asking = 0;
}
const echo = net.createServer((s) => s.pipe(s)).listen(0, () => { const s = net.connect(echo.address().port, () => { console.log('ready'); ask(s); }); });
//# sourceMappingURL=app.js.map
`}, briefly)
			Expect(sweep(p, "--points", "lines", "--hold", "2s", "--jobs", "8").Summary().Findings).To(HaveExactElements(And(
				HaveField("At.Location", probes.Location{File: "src/app.ts", Line: 60, Function: "ask"}), HaveField("Reproduced", 20))))
		})

		It("leave no trace in its options, its promises or its children, and let its own preload run", func() {
			p := inLanguage("env NODE_OPTIONS=--require=./first.js node --no-warnings app.js", asuser.Files{"first.js": "global.first = 1", "app.js": `
console.log('ready', first, process.execArgv, Promise.resolve(1), require('child_process').execSync('cat /proc/$PPID/cmdline; env').includes('racewindow.cjs'));
setInterval(() => {}, 10);
`}, briefly)
			result := sweep(p, "--points", "lines")
			Expect(sweptLines(result)).To(ContainElement("app.js:3 in <anonymous>, as it waits"))
			Expect(allOutput(result)).To(ConsistOf("ready 1 [ '--no-warnings' ] Promise { 1 } false"))
		})

		It("show what keeps the loop alive in a plain run", func() {
			asuser.Need("node")
			summary := compareTwins(checkout(), "live-interval", "local", "-n", "1").Summary()
			Expect(summary.Before.Blocked).To(HaveExactElements(And(
				HaveField("Kind", BeEquivalentTo("timer")), HaveField("State", "every 60000 ms"),
				HaveField("Stack", ContainElement(HaveField("Location", probes.Location{File: "reporter.js", Line: 8, Function: "startReports"}))))))
			Expect(summary.After).To(Hold())
		})
	})

	Describe("in a JVM", func() {
		// The exit cuts off its writer, which no hook waits for.
		const daemon = `public class App {
    static void write() {
        System.out.println("start 1");
        System.out.println("done 1");
    }
    public static void main(String[] args) throws Exception {
        Thread writer = new Thread(App::write, "writer");
        writer.setDaemon(true);
        System.out.println("ready " + System.getenv("JAVA_TOOL_OPTIONS"));
        writer.start();
        Thread.sleep(60_000);
    }
}`
		const jobs = briefly + "workers: {start: {line: '^start (?P<id>1)'}, done: {line: '^done (?P<id>1)'}}\nexpect: {unfinished: 0}"

		It("keep a thread held through the exit, tell of the other threads, and print nothing", func() {
			p := inLanguage("java -jar app.jar", asuser.Files{"App.java": daemon}, jobs)
			asuser.Sh(p.Dir, "LC_ALL=C.UTF-8 jar cfe app.jar App App.class && rm App.class")
			result := sweep(p, "--only", "App.java:4", "--points", "lines", "--hold", "5s")
			Expect(result.Summary().Findings).To(HaveExactElements(And(
				HaveField("At.Location", probes.Location{File: "App.java", Line: 4, Function: "App.write"}), HaveField("At.Origin", probes.Own),
				HaveField("Reproduced", 20), HaveField("Others", ContainElement(HaveField("Name", "main"))))))
			Expect(allOutput(result)).To(ConsistOf("ready null", "start 1"))
		})

		It("leave no agent to a child that copies the JVM's options", func() {
			p := inLanguage("java App", asuser.Files{"App.java": `public class App {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) return;
        var command = new java.util.ArrayList<>(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.add(0, "java");
        command.addAll(java.util.List.of("App", "child"));
        System.out.println("ready " + new ProcessBuilder(command).inheritIO().start().waitFor());
        Thread.sleep(60_000);
    }
}`}, briefly)
			Expect(allOutput(sweep(p, "--only", "exit_group"))).To(ConsistOf("ready 0"))
		})

		It("are a shortfall if it has a debugger of its own", func() {
			p := inLanguage(`[java, "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:5005", App]`, asuser.Files{"App.java": daemon}, briefly)
			Expect(sweep(p, "--only", "exit_group").Summary()).To(And(BeInconclusive(), HaveField("NotCovered", ContainElement(
				And(HaveField("Code", gap.LinesUnseen), HaveField("Shortfall", true))))))
		})

		It("show who holds the lock that a hook waits for, in a plain run", func() {
			p := inLanguage("java App", asuser.Files{"App.java": `public class App {
    public static void main(String[] args) throws Exception {
        var lock = new java.util.concurrent.locks.ReentrantLock();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> lock.lock(), "hook"));
        lock.lock();
        System.out.println("ready");
        Thread.sleep(60_000);
    }
}`}, "stop: {grace: 1s}")
			Expect(run(p, "local", 1).Summary().Blocked).To(ContainElement(And(HaveField("Name", "hook"), HaveField("HeldBy", "main"))))
		})
	})
})
