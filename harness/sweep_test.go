package harness_test

import (
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// forbidPtrace runs its arguments under a seccomp filter that refuses ptrace.
const forbidPtrace = `#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
  struct sock_filter f[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),
    BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  struct sock_fprog program = {4, f};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) return 99;
  return execv(argv[1], argv + 1);
}`

var _ = Describe("A sweep", asuser.Raced, func() {
	It("saves a case that replays, holds on a fixed version, and is inconclusive where its point is gone", func() {
		const unblock = "signal.pthread_sigmask(signal.SIG_SETMASK, []); touch('ready')\n"
		const work = "touch('app.lock'); os.unlink('app.lock'); signal.sigwait([signal.SIGTERM])"
		p := pythonScript(unblock+work, "stop: {delay: 100ms}\nexpect: {leftovers: app.lock}")
		p.Write(asuser.Files{"../fixed/app.py": python + "touch('ready')\n" + work, "../other/app.py": python + unblock + "time.sleep(600)"})
		result := sweep(p, "--out", "my run", "--points", "calls")
		finding := result.Summary().Findings[0]
		Expect(result.Status).To(Equal(1))
		Expect(finding).To(And(HaveField("Case", "cases/1.json"), HaveField("Reproduced", 20), HaveField("Aim.Hold", BeZero())))
		Expect(finding.Explanation[0]).To(HavePrefix("TERM came after `openat app.lock` returned, before `close app.lock`"))

		pasted := func(more string) asuser.Result {
			return p.Finish(asuser.Start(p.Program("sh", "-c", finding.Replay+" --runtime local -n 2 "+more)))
		}
		Expect(pasted("").Summary()).To(HaveField("Violated", 2))
		Expect(pasted("--dir ../fixed").Summary()).To(Hold())
		gone := pasted("--dir ../other")
		Expect(gone.Status).To(Equal(3))
		Expect(gone.Stdout).To(ContainSubstring("The point was not reached"))
	})

	It("holds a step of the shutdown, and reports the window as it was", func() {
		const hold = 30 * time.Millisecond
		// With a child about, every notable step of the shutdown is also tried with a hold.
		result := sweep(pythonScript(`
go, tell = os.pipe()
if os.fork() == 0: os.read(go, 1); os._exit(0)
touch("ready"); signal.sigwait([signal.SIGTERM]); touch("stopping"); os.write(tell, b"x"); os.wait(); os._exit(0)
`, "stop: {delay: 10ms}\nsentinel: stopping"), "--hold", hold.String())
		trials := result.Trials()
		i := slices.IndexFunc(trials, func(t *probes.Trial) bool {
			aim := t.Aim
			return aim.Phase == probes.Shutdown && aim.Name == "openat" && aim.Detail == "stopping" && aim.Edge == probes.Entry
		})
		Expect(i).To(BeNumerically(">=", 0))
		signal, _ := trials[i].First(probes.Stopped)
		sentinel, _ := trials[i].First(probes.Sentinel)
		Expect(trials[i].Pauses()).To(HaveLen(1))
		held := trials[i].Pauses()[0].To - trials[i].Pauses()[0].From
		Expect(held).To(BeNumerically(">=", hold))

		side := asuser.Must(analysis.Analyse(asuser.Must(store.OpenAlone(result.Dir()))))[0]
		Expect(side.Rows[i].Window).To(HaveValue(Equal(sentinel.At - signal.At)))
	})

	It("counts, and saves as cases, only what its report calls violated", func() {
		// Each trial alone lacks its sentinel. Only the diagnostic one shows the line to be buffered.
		p := pythonScript(`touch("ready"); signal.sigwait([signal.SIGTERM]); print("stopping"); os._exit(0)`,
			"stop: {delay: 50ms}\nsentinel: {line: stopping}")
		result := sweep(p, "--hold", "0")
		Expect(result.Summary()).To(And(BeInconclusive(), HaveDiagnosis("output-buffered"), HaveField("Findings", BeEmpty())))
		// A long run also tells its count so far. The last one is the run's.
		Expect(result.Stderr).To(MatchRegexp(`points: \d+ of \d+\nsaved in`))
		Expect(result.Stderr).NotTo(ContainSubstring("replays of"))
		Expect(filepath.Join(result.Dir(), "cases")).NotTo(BeAnExistingFile())
	})

	It("finds its points again though names are random, and folds a loop", func() {
		summary := sweep(pythonScript(`
import tempfile
tempfile.mkdtemp(); touch("ready")
for i in range(50): os.rmdir(tempfile.mkdtemp())
signal.sigwait([signal.SIGTERM])`, "stop: {delay: 500ms}"), "--shard", "1/3").Summary()
		Expect(summary).To(Hold())
		Expect(summary.Points).To(And(HaveField("Unreached", 0), HaveField("Unstable", 0), HaveField("Folded", BeNumerically(">", 80))))
	})

	DescribeTable("reaches a race", func(body, stop string) {
		asuser.Need("cc")
		p := asuser.New(asuser.Files{"s.yaml": "target: {command: ./app}\nready: ready\nexpect: {leftovers: lock}\nstop: " + stop, "app.c": `
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>
void race(sigset_t *term) { sigprocmask(SIG_UNBLOCK, term, 0); creat("lock", 0644); unlink("lock"); }
int main() { sigset_t term; int got; sigemptyset(&term); sigaddset(&term, SIGTERM); ` + body + ` }`})
		asuser.Sh(p.Dir, "cc -o app app.c")
		summary := sweep(p, "--hold", "0", "--jobs", "20").Summary()
		Expect(summary).To(And(Violate("leftovers"), lacks("span"), Not(lacks("profile-cut"))))
		Expect(summary.Headline).To(MatchRegexp(`\d+ of \d+ points were reached`))
	},
		Entry("behind a long loop", `creat("ready", 0644); for (int i = 0; i < 5000; i++) getppid(); race(&term); pause();`, "{delay: 20ms}"),
		Entry("late in a long shutdown", `sigprocmask(SIG_BLOCK, &term, 0); creat("ready", 0644); sigwait(&term, &got); usleep(2100000); race(&term);`,
			"{delay: 10ms, again: 1ms}"),
	)

	It("does not pass on a budget that leaves no time for a profile", func() {
		result := sweep(script(idle, "stop: {delay: 50ms}"), "--budget", "1ms")
		Expect(result.Summary()).To(And(BeInconclusive(), lacks("profile-cut")))
		Expect(result.Stdout).To(ContainSubstring("raise --budget"))
	})

	It("does not pass with a trial that is still under way when its budget ends", func() {
		// Between the two calls TERM is lost, and the grace outlasts any budget.
		p := cProgram(`int main(void) { signal(SIGTERM, SIG_IGN); creat("ready", 0644); signal(SIGTERM, SIG_DFL); pause(); }`,
			"stop: {delay: 10ms, grace: 1h}")
		summary := sweep(p, "--budget", "4s", "--hold", "0", "--points", "calls").Summary()
		Expect(summary).To(And(BeInconclusive(), lacks("trials-abandoned"), lacks("points-left")))
	})

	It("does not pass with a trial that spun on a traced call until it was killed", func() {
		// Only a TERM between the two assignments makes it spin, on the kind of call that was aimed at.
		p := cProgram(`volatile int busy;
void stop(int signal) { while (busy) chdir("."); _exit(0); }
int main(void) {
  signal(SIGTERM, stop); creat("ready", 0644);
  char name[] = "a";
  for (; name[0] <= 'z'; name[0]++) mkdir(name, 0755);
  busy = 1; chdir("."); busy = 0;
  pause();
}`, "stop: {delay: 20ms, grace: 300ms}")
		result := sweep(p, "--hold", "0", "--points", "calls")
		Expect(result.Status).NotTo(BeZero())
		trials := result.Trials()
		spun := slices.DeleteFunc(slices.Clone(trials), func(t *probes.Trial) bool { return t.Main().AtKill == nil })
		Expect(spun).To(And(Not(BeEmpty()), HaveEach(HaveField("Trace().Slowed", Not(BeEmpty())))))

		// Tracing is charged by the call, and how many calls fit in the grace is up to the machine.
		// So the stored trials are given each of the two extremes.
		charged := func(slowed []time.Duration) *reports.Summary {
			for _, trial := range spun {
				trial.Trace().Slowed = slowed
			}
			result.Rewrite(trials)
			return asuser.Must(reports.Open(result.Dir()))
		}
		allOfEachStretch := slices.Repeat([]time.Duration{time.Hour}, 20)
		Expect(charged(allOfEachStretch)).To(And(BeInconclusive(), lacks("killed-while-traced")))
		Expect(charged(nil)).To(Violate("exit_within"))
	})

	It("splits into shards that merge into the whole", func() {
		p := pythonScript(`touch("ready"); [touch(n) for n in "abc"]; signal.sigwait([signal.SIGTERM])`, "stop: {delay: 200ms}")
		whole := sweep(p).Summary().Points
		merged := asuser.Must(reports.Open(sweep(p, "--shard", "1/2").Dir(), sweep(p, "--shard", "2/2").Dir()))
		Expect(merged).To(And(Hold(), HaveField("Points", whole)))
	})

	It("says so where ptrace is forbidden, and needs none to watch a new folder", func() {
		asuser.Need("cc")
		p := script("mkdir state"+idle, "sentinel: state/stopping")
		p.Write(asuser.Files{"../forbid.c": forbidPtrace})
		asuser.Sh(filepath.Dir(p.Dir), "cc -o forbid forbid.c")
		p.Wrap = []string{p.Path("../forbid")}
		Expect(sweep(p)).To(refusal("ptrace is forbidden", "seccomp"))
		Expect(run(p, "local", 1).Summary()).To(And(Violate("window"), HaveField("Window.Missing", 1), HaveField("Inconclusive", 0)))
	})
})
