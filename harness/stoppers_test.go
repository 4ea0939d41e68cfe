package harness_test

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

// family prints who got which signal: the target, a child in its group, and one in another session.
const family = `
signals = [signal.SIGTERM, signal.SIGINT, signal.SIGCONT, signal.SIGUSR1]
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
def report(who):
    got = sorted(signal.Signals(s).name[3:] for s in signal.sigpending() - {signal.SIGUSR1} | first)
    say(who + "=" + "+".join(got))
children, first = [], set()
for who in "child", "detached":
    up, tell = os.pipe()
    pid = os.fork()
    if pid == 0:
        if who == "detached": os.setsid()
        os.write(tell, b"x"); signal.sigwait([signal.SIGUSR1]); report(who); os._exit(0)
    os.read(up, 1); children.append(pid)
touch("ready"); first = {signal.sigwait(signals[:2])}; time.sleep(0.1)
report("pid%d" % os.getpid())
for pid in children: os.kill(pid, signal.SIGUSR1); os.waitpid(pid, 0)
`

var _ = onBothRuntimes("Stopping", func(runtime string) {
	It("sends what each real stopper sends, and prints one matrix", func() {
		want := map[string]string{
			"docker": "pid1=TERM child= detached=", "docker-init": "pid2=TERM child= detached=", "kubernetes": "pid1=TERM child= detached=",
			"systemd": "pid2=CONT+TERM child=CONT+TERM detached=CONT+TERM", "systemd-mixed": "pid2=CONT+TERM child= detached=",
			"ctrl-c": "pid2=INT child=INT detached=", "supervisord": "pid2=TERM child= detached=",
		}
		result := run(pythonScript(family, "stop: {as: [docker, docker-init, kubernetes, systemd, systemd-mixed, ctrl-c, supervisord]}"), runtime, 1)
		summary := result.Summary()
		Expect(summary).To(And(Hold(), HaveField("Kind", BeEquivalentTo("suite")), HaveField("Runs", HaveLen(len(want)))))
		Expect(result.Stdout).To(MatchRegexp(`s.yaml as docker +│ held `))
		Expect(filepath.Join(result.Dir(), "junit.xml")).To(BeARegularFile())
		for _, each := range summary.Runs {
			result.Stderr = "saved in " + each.Dirs[0]
			stopper := strings.TrimPrefix(each.Name, "s.yaml as ")
			Expect(strings.Fields(result.Outputs()[0])).To(Equal(strings.Fields(want[stopper])), stopper)
		}
	})

	It("signals only the shell of a step, as GitHub's runner does, unless that has made way by exec", func() {
		// The second signal is the runner's own TERM, only sooner.
		p := pythonScript(`signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]); touch("ready"); signal.sigwait([signal.SIGINT])`,
			"stop: {as: github-actions, again_signal: TERM, again: 50ms}")
		Expect(run(p, runtime, 1).Summary()).To(And(Violate("orphans"), HaveDiagnosis("step-not-signalled")))
		Expect(run(p, runtime, 1, "--set", "target.command=sh -c 'exec python3 app.py'").Summary()).To(Hold())
	})

	It("runs the hook before the signal, and sends the second signal after the first", func() {
		result := run(pythonScript(`
touch("ready"); signal.sigwait([signal.SIGTERM]); say("hooked" if os.path.exists("hooked") else "not hooked")
signal.sigwait([signal.SIGTERM])
`, "stop: {pre_stop: ': >hooked', again: 300ms}\nexpect: {order: [pre_stop, signal, again], exit: 0}"), runtime, 1)
		Expect(result.Summary()).To(Hold())
		Expect(result.Outputs()).To(ConsistOf("hooked"))
	})

	It("stops by a command that can see the target, and is no orphan of it", func() {
		Expect(run(script(`echo $$ >pid; trap 'exit 4' QUIT`+idle,
			"stop: {command: 'kill -QUIT $(cat pid); sleep 600'}\nexpect: {exit: 4}"), runtime, 2).Summary()).To(Hold())
	})

	It("tells exit 143 from death by TERM", func() {
		Expect(run(script(`trap 'exit 143' TERM`+idle, "expect: {exit: [0, TERM]}"), runtime, 1).Summary()).To(Violate("exit"))
	})

	DescribeTable("kills a target that does not take the signal, and says why", func(body, why string) {
		result := run(pythonScript(body+"; touch('ready'); time.sleep(600)", "stop: {grace: 100ms}"), runtime, 1)
		Expect(result.Summary()).To(And(Violate("exit_within"), HaveDiagnosis("no-handler")))
		Expect(result.Stdout).To(ContainSubstring(why))
		Expect(result.Trials()[0].Main().Exit.Signal).To(Equal(probes.Signal("KILL")))
	},
		Entry("ignored", "signal.signal(signal.SIGTERM, signal.SIG_IGN)", "ignores TERM"),
		Entry("blocked", "pass", "blocks TERM"),
	)

	It("does not say that the kernel dropped a signal that PID 1 took with sigwait", func() {
		result := run(pythonScript(`
touch("ready"); signal.sigwait([signal.SIGTERM]); say("taken"); signal.sigwait([signal.SIGTERM])
`, "stop: {pid1: true, delay: 50ms, grace: 500ms}"), runtime, 2)
		Expect(result.Summary()).To(And(Violate("exit_within"), Not(HaveDiagnosis("no-handler"))))
		Expect(result.Stdout).NotTo(ContainSubstring("no handler"))
		Expect(result.Trials()).To(HaveEach(HaveField("Main().AtSignal.Blocked", WithTransform(func(s probes.SignalSet) bool { return s.Has("TERM") }, BeTrue()))))
	})

	It("pins, crowds and pauses the target", func() {
		result := run(pythonScript(`
thawed = []
signal.signal(signal.SIGCONT, lambda *_: thawed.append(1))
say("cores %d" % len(os.sched_getaffinity(0))); touch("ready"); signal.sigwait([signal.SIGTERM])
while not thawed: time.sleep(0.001)
`, "chaos: {cpu: 1, cpus: 1, pause: 1ms..3ms}"), runtime, 2)
		Expect(result.Summary()).To(Hold())
		Expect(result.Outputs()).To(HaveEach("cores 1"))
		Expect(result.Trials()).To(HaveEach(HaveField("Pauses()", Not(BeEmpty()))))
	})
})
