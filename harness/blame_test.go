package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// opensByRing makes a file through io_uring, or with an argument asks it for nothing. It ends with 9 if it may not.
const opensByRing = `#include <linux/io_uring.h>
#include <sys/mman.h>
int main(int count, char **words) {
  struct io_uring_params p = {0};
  int ring = syscall(SYS_io_uring_setup, 1, &p);
  if (ring < 0) return 9;
  char *queue = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  struct io_uring_sqe *request = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
  creat("ready", 0644);
  if (count == 1) *request = (struct io_uring_sqe){.opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (long)"made", .open_flags = O_CREAT};
  *(unsigned *)(queue + p.sq_off.tail) = 1;
  syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, 0, 0);
  return count > 2 ? 0 : pause();
}`

var _ = Describe("A sweep blames", func() {
	It("no PID 1 that blocks its signal before it does anything else", func() {
		p := cProgram(`int main(void) {
  sigset_t term; int got;
  sigemptyset(&term); sigaddset(&term, SIGTERM);
  sigprocmask(SIG_BLOCK, &term, 0);
  return sigwait(&term, &got);
}`, "")
		Expect(p.Run("sweep", "--runtime", "local", "--as", "docker", "--delay", "20ms", "--points", "all", "--", "./app").Summary()).To(Hold())
	})

	It("the package behind a launcher, whose file --only can name", func() {
		p := asuser.New(asuser.Files{
			"bin/serve": "import sys; sys.path.insert(0, 'lib/site-packages')\nimport server\nserver.main()\n",
			"lib/site-packages/server.py": python + `def main():
    signal.pthread_sigmask(signal.SIG_SETMASK, []); touch("ready")
    os.mkdir("lock"); os.rmdir("lock"); time.sleep(600)`,
			"s.yaml": "target: {command: python3 bin/serve}\nready: ready\nstop: {delay: 20ms}\nexpect: {leftovers: lock}",
		})
		Expect(sweep(p, "--only", "server.py").Summary().Findings).To(HaveExactElements(
			HaveField("At", And(HaveField("File", "server.py"), HaveField("Origin", BeEquivalentTo("dependency"))))))
	})

	It("a program whose handler raises its own signal for ever, and not the tracing", func() {
		p := cProgram(`volatile int busy;
void stop(int got) { if (!busy) _exit(0); signal(SIGTERM, stop); raise(SIGTERM); }
int main(void) { signal(SIGTERM, stop); creat("ready", 0644); busy = 1; chdir("."); busy = 0; pause(); }`, "stop: {delay: 10ms, grace: 3s}")
		result := sweep(p, "--only", "chdir", "--budget", "15s")
		Expect(result.Summary()).To(Violate("exit_within"))
		Expect(said(result)).To(ContainSubstring("app itself was going round in circles: it took TERM"))
	})

	It("a server that drops the request whose handler is held, though others are busy at the signal", func() {
		p := asuser.New(asuser.Files{"go.mod": "module app\ngo 1.22", "main.go": `package main

import ("context"; "net/http"; "os/signal"; "syscall"; "time")

func main() {
	running, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	jobs := make(chan int, 1<<16)
	server := &http.Server{Addr: ":8080", Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		time.Sleep(time.Millisecond)
		jobs <- 1
	})}
	go server.ListenAndServe()
	<-running.Done()
	close(jobs)
	server.Shutdown(context.Background())
}`, "s.yaml": "target: {command: ./app}\nload: {http: 'http://localhost:8080/'}"})
		asuser.Sh(p.Dir, "CGO_ENABLED=0 go build -o app .")
		result := sweep(p, "--only", "main.go:10", "--hold", "200ms", "--points", "lines")
		Expect(result.Summary()).To(Violate("dropped_requests"))
		Expect(said(result)).To(ContainSubstring("It panicked at main.go:10 in main.main.func1."))
	})
})

var _ = Describe("A sweep does not hold", func() {
	It("where the target acts through io_uring", func() {
		p := cProgram(opensByRing, "stop: {delay: 10ms}")
		if asuser.Sh(p.Dir, "./app only once; echo $?; rm -f ready") == "9" {
			Skip("needs a kernel that allows io_uring")
		}
		Expect(sweep(p, "--points", "calls").Summary()).To(And(BeInconclusive(), lacks("io-uring")))
		Expect(sweep(p, "--points", "calls", "--set", "target.command=./app nothing").Summary()).To(Hold())
	})

	It("where a tool fails only while it is profiled, and sweeps what it saw of that", func() {
		// Only a profile has a breakpoint in a function that never runs.
		p := cProgram(`#include <string.h>
void unused(void) {
  sync();
}
int main(void) { mkdir("a", 0755); return memchr(unused, 0xcc, 5) != 0; }`, "")
		result := p.Run("sweep", "--runtime", "local", "--only", "mkdir", "--", "./app")
		Expect(result.Summary()).To(And(BeInconclusive(), lacks("profile-fault"), HaveField("Points.Reached", BeNumerically(">", 0))))
	})
})

var _ = Describe("A hang of a server that never stopped serving", func() {
	It("is not laid to the line at which it happened to stand", func() {
		p := asuser.New(asuser.Files{"app.py": `import http.server, signal
signal.signal(signal.SIGTERM, lambda *_: None)
http.server.HTTPServer(("127.0.0.1", 8080), http.server.SimpleHTTPRequestHandler).serve_forever()
`, "s.yaml": "target: {command: python3 app.py}\nload: {http: 'http://127.0.0.1:8080/', rate: 100/s}\nstop: {grace: 3s}"})
		Expect(run(p, "local", 1).Summary().Faults).To(ContainElement(And(
			HaveField("Waits", ""), HaveField("Remarks", ContainElement(HavePrefix("It never stopped serving"))))))
	})
})
