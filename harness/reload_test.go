package harness_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/reports"
)

// reloading makes a project whose server answers one request at a time, and runs some lines between two, on HUP.
// The first of them is line 23 of app.py.
func reloading(lines string) *asuser.Project {
	return asuser.New(asuser.Files{"app.py": `import os, select, signal, socket, subprocess, sys, time
signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGHUP])
def listen(): return socket.create_server(("127.0.0.1", 8080))
def arrived(): return select.select([listener], [], [])
def accepted():
    connection = listener.accept()[0]
    select.select([connection], [], [])
    return connection
def serve():
    while not signal.sigtimedwait([signal.SIGHUP], 0):
        if select.select([listener], [], [], 0.01)[0]:
            with accepted() as connection:
                if connection.recv(4096): connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")
def successor(code):
    os.set_inheritable(listener.fileno(), True)
    return subprocess.Popen([sys.executable, "app.py", str(listener.fileno()), code], close_fds=False)
if sys.argv[1:]:
    listener = socket.socket(fileno=int(sys.argv[1]))
    exec(sys.argv[2])
else: listener = listen()
while True:
    serve()
    ` + lines + "\n", "s.yaml": `target: {command: python3 app.py}
load: {http: "http://127.0.0.1:8080/", rate: 200/s}
reload: {signal: HUP, watch: 300ms}
stop: {grace: 2s}
`})
}

func haveFault(rule, subject string) types.GomegaMatcher {
	return HaveField("Faults", ContainElement(And(HaveField("Rule", BeEquivalentTo(rule)), HaveField("Subject", subject))))
}

func haveGap(code string) types.GomegaMatcher {
	return HaveField("NotCovered", ContainElement(HaveField("Code", BeEquivalentTo(code))))
}

const untilItSaysSo = "reload.until={line: reloaded}"

var _ = onBothRuntimes("A reload", func(runtime string) {
	It("holds if a successor takes the listener over, and not if it opens one of its own", func() {
		summary := compareTwins(checkout(), "hand-over", runtime, "-n", "2").Summary()
		Expect(summary.Before).To(haveFault("keeps_serving", "queue lost"))
		Expect(summary.After).To(And(Hold(), HaveField("Deploy.TookMedian", Not(BeNil()))))
	})

	It("is asked for by a command, which is told whom to ask", func() {
		result := run(reloading(`print("reloaded", flush=True)`), runtime, 1, "--reload", "kill -HUP $MAINPID", "--set", untilItSaysSo)
		Expect(result.Summary()).To(Hold())
	})
})

var _ = Describe("A reload", func() {
	DescribeTable("that goes wrong is told by its cause, with a cure", func(lines, rule, subject, cure string, more ...string) {
		summary := run(reloading(lines), "local", 1, more...).Summary()
		Expect(summary).To(And(haveFault(rule, subject), HaveField("Diagnoses", BeEmpty())))
		Expect(summary.Faults).To(ContainElement(HaveField("Cure", ContainSubstring(cure))))
	},
		Entry("a gap in the listener", `listener.close(); time.sleep(0.25); listener = listen()`, "keeps_serving", "listener gap", "listener open"),
		Entry("a connection that was accepted", `accepted().close()`, "keeps_serving", "closed after accept", "stop accepting first"),
		Entry("a request that was read", `c = accepted(); c.recv(4096); c.close()`, "keeps_serving", "dropped in hand", "answered"),
		Entry("a successor that never comes up", `successor("sys.exit(3)").wait(); print("reloaded", flush=True)`,
			"reloads", "successor died", "say that it is up", "--set", untilItSaysSo),
		Entry("a successor that dies once the first has left", `successor(f"while os.getppid() == {os.getpid()}: time.sleep(0.01)\ntime.sleep(0.1); sys.exit(3)"); break`,
			"reloads", "successor died", "say that it is up", "--set", untilItSaysSo),
		Entry("a first process that never leaves", `successor(""); time.sleep(600)`, "reloads", "old process stays", "leave once", "--grace", "1s"),
		Entry("an exit", `sys.exit(1)`, "reloads", "ended", "go on serving"),
		Entry("a signal with no handler", `pass`, "reloads", "no handler", "USR1", "--reload", "USR1"),
		Entry("evidence that never comes", `pass`, "reloads", "until", "flag", "--set", untilItSaysSo, "--grace", "200ms"),
	)

	It("has a TERM in its middle act, or says that it was lost", func() {
		interrupted := []string{"--set", "reload.interrupted_by=TERM", "--set", "stop.again=500ms", "--grace", "500ms", "--set", "load=null", "--ready", "tcp:8080"}
		lost := run(reloading(`signal.signal(signal.SIGTERM, signal.SIG_IGN)`), "local", 1, interrupted...).Summary()
		Expect(lost.Faults).To(HaveExactElements(HaveField("Cause", ContainSubstring("into the reload and was lost"))))
		Expect(run(reloading(`time.sleep(600)`), "local", 1, interrupted...).Summary()).To(Hold())
	})

	It("comes only once a master has started all its workers", func() {
		p := script("trap : HUP; mkfifo idle; sleep 600 & : >ready; read -rt 0.05 <>idle; sleep 600 & while true; do wait; done", "reload: {signal: HUP, watch: 200ms}\nstop: {delay: 0s, grace: 500ms}")
		Expect(run(p, "local", 2).Summary()).To(Hold())
	})

	It("that ends the script in front of the program says so", func() {
		Expect(run(script("trap : HUP; sleep 600 & : >ready; wait $!", "reload: HUP\nstop: {delay: 200ms}"), "local", 1).Summary()).To(haveFault("reloads", "wrapper"))
	})

	It("names an old worker that never leaves, and waits for one that does", func() {
		const master = `worker() { sleep 600 & old=$new new=$!; }; worker; trap 'worker; eval "$LEAVE"' HUP; : >ready; while true; do wait; done`
		p := script(master, "reload: {signal: HUP, watch: 200ms}\n")
		Expect(run(p, "local", 1, "--grace", "500ms").Summary()).To(haveFault("reloads", "old worker stays"))
		result := run(p, "local", 1, "--set", "target.env.LEAVE=read -rt 0.6 <> <(:); kill $old")
		Expect(result.Summary()).To(And(Hold(), haveGap("deploy-unloaded")))
		Expect(result.Trials()[0].Main().Reloading.Processes).To(ContainElement(And(HaveField("Began", BeZero()), HaveField("Ended", Not(BeZero())))))
	})

	It("that begins later than its watch would end is waited for, in every trial", func() {
		p := reloading("signal.signal(signal.SIGALRM, lambda *_: sys.exit(1)); signal.alarm(1)")
		Expect(run(p, "local", 2, "--grace", "10s").Summary()).To(And(haveFault("reloads", "ended"), HaveField("Violated", 2)))
	})

	It("is followed until a successor that is slow to start has taken over", func() {
		p := reloading(`successor("listener.close(); time.sleep(1.5); os.kill(os.getppid(), signal.SIGHUP); sys.exit()"); serve(); c = accepted(); c.recv(4096); c.close()`)
		Expect(run(p, "local", 1, "--grace", "20s").Summary()).To(haveFault("keeps_serving", "dropped in hand"))
	})

	It("that ends its streams politely breaks only the rule that forbids it", func() {
		asuser.Need("node")
		summary := compareTwins(checkout(), "reload-streams", "local", "-n", "1").Summary()
		Expect(rulesBroken(summary.Before)).To(ConsistOf("ended_streams"))
		Expect(summary.After).To(Hold())
	})

	It("that nothing takes up does not hold", func() {
		Expect(run(reloading(`pass`), "local", 1, "--reload", "WINCH").Summary()).To(BeInconclusive())
		Expect(run(reloading(`pass`), "local", 1, "--reload", "exit 4").Summary()).To(BeInconclusive())
	})

	It("is swept step by step, and its case replays", func() {
		// A request may fall into the gap by chance. Only the harmless steps after it show that its own are to blame.
		p := reloading("listener.close()\n    listener = listen(); [os.mkdir(name) for name in 'abc']; print('reloaded', flush=True)")
		result := sweep(p, "--only", "bind", "--only", "mkdir", "--hold", "200ms", "--set", "load.rate=20/s", "--set", untilItSaysSo, "--set", "reload.watch=10ms")
		var gap []reports.Finding
		Expect(result.Summary().Findings).To(ContainElement(And(HaveField("Rule", BeEquivalentTo("keeps_serving")),
			HaveField("Stack", ContainElements(HaveField("Line", 3), HaveField("Line", 24))), HaveField("Reproduced", BeNumerically(">=", 10))), &gap))
		Expect(p.Run("replay", filepath.Join(result.Dir(), gap[0].Case), "--runtime", "local", "-n", "2").Summary()).To(Violate("keeps_serving"))
	})

	It("is a check of the audit", func() {
		Expect(auditUpTo("reload", reloading(`sys.exit(1)`).Path("s.yaml"), "target.command=/usr/bin/python3 app.py")).To(FailCheck("reload"))
	})
})
