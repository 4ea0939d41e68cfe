package harness_test

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

var _ = Describe("The calls of a sweep", func() {
	It("include the real wait of a threaded program", func() {
		p := cProgram(`volatile int stopped;
void stop(int signal) { stopped = 1; }
void *idle(void *none) { for (;;) pause(); }
int main(void) {
  pthread_t other; struct epoll_event event; int events = epoll_create1(0);
  sigblock(sigmask(SIGTERM)); pthread_create(&other, 0, idle, 0); sigsetmask(0);
  signal(SIGTERM, stop); creat("ready", 0644);
  while (!stopped) epoll_wait(events, &event, 1, -1);
}`, "stop: {delay: 10ms, grace: 300ms}")
		finding := sweep(p, "--points", "calls", "--only", "epoll", "--hold", "0").Summary().Findings[0]
		Expect(finding).To(And(HaveField("Rule", BeEquivalentTo("exit_within")), HaveField("At.Line", 9), HaveField("Reproduced", 20)))
		Expect(finding.Blocked).To(ContainElements(
			HaveField("Stack", ContainElement(HaveField("Location", probes.Location{File: "app.c", Line: 9, Function: "main"}))),
			HaveField("Stack", ContainElement(HaveField("Function", "idle")))))
	})

	It("leave a hung parent where it was, though stopping its child sends it CHLD", func() {
		p := cProgram(`void reap(int signal) {}
int main(void) {
  signal(SIGTERM, SIG_IGN); signal(SIGCHLD, reap);
  if (fork() > 0) creat("ready", 0644);
  for (;;) pause();
}`, "stop: {delay: 20ms, grace: 50ms}")
		trials := run(p, "local", 10).Trials()
		Expect(trials).To(HaveEach(HaveField("Main().Hang.Blocked", HaveEach(HaveField("Stack", And(
			ContainElement(HaveField("Function", "main")),
			Not(ContainElement(HaveField("Function", "reap")))))))))
	})

	It("tell the messages on one socket apart, and show them without their secrets", func() {
		p := pythonScript(`import socket
server = socket.create_server(("127.0.0.1", 7001))
client = socket.create_connection(("127.0.0.1", 7001))
taken = False
signal.signal(signal.SIGTERM, lambda *_: os._exit(taken)); signal.pthread_sigmask(signal.SIG_SETMASK, [])
touch("ready")
client.send(b"*2\r\n$4\r\nAUTH\r\n$10\r\nshutsesame\r\n")
for command in "PING SELECT WATCH LLEN TAKE GIVE".split():
    taken = command == "GIVE"
    client.send(f"{command} {os.environ['TOKEN']}\r\n".encode())
taken = False
time.sleep(600)`, exitsWell)
		p.Env = []string{"RW_TOKEN=opensesame"}
		result := sweep(p, "--only", "7001", "--set", "target.env.TOKEN=${RW_TOKEN}")
		finding := result.Summary().Findings[0]
		Expect(finding.Aim.Call).To(And(HaveField("Peer", "127.0.0.1:7001"), HaveField("Sent", HavePrefix("GIVE"))))
		Expect(finding.At).To(HaveField("File", "app.py"))
		Expect(asuser.Sh(result.Dir(), "grep -rl opensesame . || true") + result.Stdout).NotTo(ContainSubstring("opensesame"))
		Expect(asuser.Sh(result.Dir(), "cat points.jsonl trials.jsonl")).To(
			And(ContainSubstring("AUTH"), Not(ContainSubstring("shutsesame"))))
	})

	It("are named by the line of a script", func() {
		p := script(": >ready\n: >lock\nrm lock\nwhile true; do sleep 0.01; done", "stop: {delay: 20ms}\nexpect: {leftovers: lock}")
		finding := sweep(p, "--only", "openat lock", "--hold", "0").Summary().Findings[0]
		Expect(finding.At).To(And(HaveField("File", "app.sh"), HaveField("Line", 2)))
	})

	It("get a long hold where a short one ended while another thread was about to wake", func() {
		p := cProgram(`volatile int closed, stopped;
void *closer(void *none) { int got; sigset_t term; sigemptyset(&term); sigaddset(&term, SIGTERM); sigwait(&term, &got);
  usleep(100000); closed = 1; return 0; }
int main(void) {
  pthread_t other; sigblock(sigmask(SIGTERM)); pthread_create(&other, 0, closer, 0);
  creat("ready", 0644); mkdir("work", 0755); int late = closed;
  pthread_join(other, 0); return late;
}`, exitsWell)
		result := sweep(p, "--only", "mkdir", "--jobs", "10")
		Expect(result.Summary()).To(Violate("exit"))
		Expect(result.Trials()).To(ContainElement(And(HaveField("Aim.Hold", 200*time.Millisecond), HaveField("Main().Exit.Code", 1))))
	})

	It("get no blame for a rule that any stop breaks", func() {
		p := pythonScript(`touch("lock"); touch("ready"); touch("a"); signal.sigwait([signal.SIGTERM])`,
			"stop: {delay: 10ms}\nexpect: {leftovers: lock}")
		result := sweep(p, "--only", "openat", "--jobs", "4")
		Expect(result.Summary().Findings).To(HaveExactElements(And(HaveField("Everywhere", true), HaveField("At", BeNil()))))
		Expect(result.Stdout).To(ContainSubstring("no narrow race"))
	})
})

var _ = Describe("A sweep that is interrupted", asuser.Raced, func() {
	It("has saved the case of what it had found", func() {
		// The first point breaks a rule, and each one after it waits out the grace.
		p := cProgram(`int main(void) { creat("ready", 0644); signal(SIGTERM, SIG_IGN); mkdir("a", 0755); pause(); }`,
			"stop: {delay: 10ms, grace: 1h}\nexpect: {exit: 0}")
		session := asuser.Start(p.Command("sweep", "s.yaml", "--runtime", "local", "--out", "out", "--hold", "0", "--points", "calls"))
		Eventually(session.Err).Should(gbytes.Say("found after"))
		session.Signal(syscall.SIGINT)
		result := p.Finish(session)
		Expect(result.Summary().Findings).To(HaveLen(1))
		Expect(os.Stat(filepath.Join(result.Dir(), "cases/1.json"))).Error().NotTo(HaveOccurred())
		Expect(p.Run("replay", "out/cases/1.json", "--runtime", "local", "-n", "1").Summary()).To(Violate("exit"))
	})
})
