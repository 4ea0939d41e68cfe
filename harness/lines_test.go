package harness_test

import (
	"os"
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

// cHeader begins a C program, in one line, so that the next is line 2.
const cHeader = `#include "all.h"` + "\n"

const allHeaders = `#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
`

// cProgram makes a project whose app.c is built with its line table, and is ready at the
// file "ready".
func cProgram(body, rest string) *asuser.Project {
	asuser.Need("cc")
	p := asuser.New(asuser.Files{"s.yaml": "target: {command: ./app}\nready: ready\n" + rest})
	buildC(p, ".", body)
	return p
}

func buildC(p *asuser.Project, dir, body string) {
	p.Write(asuser.Files{dir + "/all.h": allHeaders, dir + "/app.c": cHeader + body})
	asuser.Sh(p.Path(dir), "cc -g -pthread -o app app.c")
}

// halfDone is torn by a TERM before line 6. No system call lies near that.
const halfDone = `volatile int taken, given;
void stop(int signal) { _exit(taken != given); }
void move(void) {
  taken++;
  given++;
}
int main(void) {
  signal(SIGTERM, stop); creat("ready", 0644);
  move();
  pause();
}`

const exitsWell = "stop: {delay: 10ms, grace: 5s}\nexpect: {exit: 0}"

var _ = Describe("Line points", func() {
	It("find a race that no system call is near, and say so of a program with no line table", func() {
		p := cProgram(halfDone, exitsWell)
		result := sweep(p)
		Expect(result.Summary().Findings).To(HaveExactElements(And(
			HaveField("At.Location", probes.Location{File: "app.c", Line: 6, Function: "move"}),
			HaveField("Stack", ContainElement(HaveField("Location", probes.Location{File: "app.c", Line: 10, Function: "main"}))),
			HaveField("Reproduced", 20))))
		Expect(result.Stdout).To(ContainSubstring("given++;"))

		Expect(sweep(p, "--points", "calls").Summary()).To(And(Hold(), lacks("point-kinds")))
		Expect(sweep(p, "--only", "main").Summary()).To(And(Hold(), lacks("only")))
		asuser.Sh(p.Dir, "strip app")
		Expect(sweep(p).Summary()).To(And(Hold(), lacks("no-line-table")))
	})

	DescribeTable("are missing from code that was built without -g, which is said", func(build, said string) {
		p := cProgram(halfDone, exitsWell)
		p.Write(asuser.Files{"part.c": "int part(void) { return 1; }"})
		asuser.Sh(p.Dir, build)
		Expect(sweep(p, "--only", "main", "--points", "lines").Summary().NotCovered).To(ContainElement(And(
			HaveField("Code", gap.NoLineTable), HaveField("Message", ContainSubstring(said)))))
	},
		Entry("in the program", "cc -c part.c && cc -g -o app app.c part.o", "1 of its functions, such as part"),
		Entry("in a library", `cc -shared -o libpart.so part.c && cc -g -o app app.c -Wl,--no-as-needed ./libpart.so`, "libpart.so"),
	)

	It("follow a case's line into another version", func() {
		p := cProgram(halfDone, exitsWell)
		saved := filepath.Join(sweep(p, "--only", "app.c:6").Dir(), "cases/1.json")
		replayOn := func(edits ...string) asuser.Result {
			buildC(p, "../other", strings.NewReplacer(edits...).Replace(halfDone))
			return p.Run("replay", saved, "--runtime", "local", "-n", "1", "--dir", "../other")
		}
		moved := replayOn("void move", "\n\n\nvoid move")
		Expect(moved.Summary()).To(Violate("exit"))
		Expect(moved.Trials()[0].Aim.Site.Line).To(Equal(9))
		Expect(replayOn("taken++;", "getpid();\n getpid();\n taken++;").Summary()).To(Violate("exit"))
		Expect(replayOn("taken++;", "sigblock(sigmask(SIGTERM));\n taken++;", "given++;", "given++;\n sigsetmask(0);").Summary()).To(Hold())
		inHelper := replayOn("void move", "void shift", "int main", "void move(void) {\n shift();\n}\nint main")
		Expect(inHelper.Summary()).To(Violate("exit"))
		Expect(inHelper.Trials()[0].Aim.Site.Function).To(Equal("shift"))
		Expect(replayOn("move", "shift").Summary()).To(Violate("exit"))
		Expect(replayOn("move", "shift", "taken != given", "0").Summary()).To(BeInconclusive())
	})

	It("include the first pass of each kind of work, where threads share a helper", func() {
		p := cProgram(`volatile int stopping, begun, ticks;
void note(volatile int *count) {
  if (!stopping)
    ++*count;
}
void *tick(void *none) { creat("ready", 0644); for (;;) { note(&ticks); usleep(1000); } }
void *work(void *none) { while (ticks < 9 && !stopping) usleep(1000); note(&begun); return 0; }
int main(void) {
  sigset_t term; int got, before; pthread_t other; sigemptyset(&term); sigaddset(&term, SIGTERM); sigprocmask(SIG_BLOCK, &term, 0);
  pthread_create(&other, 0, tick, 0); pthread_create(&other, 0, work, 0);
  sigwait(&term, &got); stopping = 1; before = begun; pthread_join(other, 0); return begun != before;
}`, exitsWell)
		result := sweep(p, "--only", "app.c:5", "--delay", "200ms", "--hold", "100ms")
		Expect(result.Summary().Findings).To(HaveExactElements(And(HaveField("Rule", BeEquivalentTo("exit")), HaveField("Aim.Within", "work"))))
	})

	It("come first in a comparison, where the change touched them", func() {
		p := cProgram(strings.Replace(halfDone, "  pause();", "  for (;;) pause();", 1), exitsWell)
		buildC(p, "../before", halfDone)
		result := p.Run("compare", "s.yaml", "--runtime", "local", "--before", "../before", "--sweep", "--only", "main")
		firsts := slices.DeleteFunc(result.Trials(), func(t *probes.Trial) bool { return t.Index > 0 })
		Expect(firsts).To(HaveExactElements(HaveField("Aim.Site.Line", 11), HaveField("Aim.Site.Line", 11)))
	})

	// Each child runs lines that have breakpoints in its parent, which passes its status on.
	DescribeTable("do no harm to a child", func(fork string) {
		p := cProgram(`volatile int runs;
int work(void) { return runs++ < 0; }
int main(void) {
  sigblock(sigmask(SIGTERM)); creat("ready", 0644);
  int status, child = `+fork+`;
  if (child == 0) _exit(work());
  waitpid(child, &status, __WALL);
  if (status || work()) return 1;
  sigset_t term; sigemptyset(&term); sigaddset(&term, SIGTERM); sigwait(&term, &status);
}`, exitsWell)
		result := sweep(p, "--points", "lines", "--hold", "0")
		Expect(result.Summary()).To(And(Hold(), HaveField("Points.Unreached", 0)))
		Expect(result.Trials()).To(ContainElement(And(HaveField("Aim.Site.Function", "work"), HaveField("Aim.Process", "app"))))
	},
		Entry("of a fork", "fork()"),
		Entry("that shares its memory", "vfork()"),
		Entry("that asks not to be traced", "syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0)"),
	)

	// A breakpoint in the handler would have the kernel reset it, so that the second TRAP kills.
	DescribeTable("leave alone a program that uses SIGTRAP", func(before, after string) {
		p := cProgram(`volatile int traps;
void count(int signal) { traps++; }
int main(void) {
  sigblock(sigmask(SIGTERM)); `+before+`
  creat("ready", 0644);
  `+after+`
  raise(SIGTRAP); raise(SIGTRAP);
  sigset_t term; int got; sigemptyset(&term); sigaddset(&term, SIGTERM); sigwait(&term, &got);
  return traps != 2;
}`, exitsWell)
		Expect(sweep(p, "--only", "kill", "--only", "main").Summary()).To(And(Hold(), lacks("no-line-table")))
	},
		Entry("from its start", "signal(SIGTRAP, count);", ""),
		// The sleep is for ready to be seen, which sets them.
		Entry("once it has breakpoints", "", "usleep(5000); signal(SIGTRAP, count);"),
	)

	Describe("in a Go program", func() {
		built := func(twin, build string) *asuser.Project {
			source := asuser.Must(os.ReadFile(filepath.Join(asuser.Root(), "fixtures/closed-channel", twin, "main.go")))
			p := asuser.New(asuser.Files{
				"main.go": string(source),
				"go.mod":  "module example.com/queue\ngo 1.20\n",
				"s.yaml":  "target: {command: ./queue}\nready: {line: ^ready}\nstop: {delay: 10ms}\nexpect: {crashes: 0}",
			})
			asuser.Sh(p.Dir, build)
			return p
		}

		It("are found though it is stripped, position-independent and has C in it", func() {
			asuser.Need("docker", "cc")
			p := built("before", `printf 'package main\nimport "C"\n' >c.go; CGO_ENABLED=1 go build -buildmode=pie -ldflags='-s -w' -o queue`)
			result := p.Run("sweep", "s.yaml", "--runtime", "docker", "--only", "main.go:32", "--hold", "200ms", "--jobs", "8")
			Expect(result.Summary().Findings).To(HaveExactElements(And(
				HaveField("At.Location", probes.Location{File: "main.go", Line: 32, Function: "main.(*queue).submit"}),
				HaveField("Stack", ContainElement(HaveField("Function", "main.main"))))))
			Expect(result.Stdout).To(And(ContainSubstring("q.jobs <- job"), ContainSubstring("panic: send on closed channel")))
		})

		It("include those of its C, or it is said that they are missing", func() {
			asuser.Need("cc")
			p := cProgram(halfDone, exitsWell)
			p.Write(asuser.Files{
				"go.mod":  "module example.com/app\ngo 1.20\n",
				"app.c":   cHeader + strings.Replace(halfDone, "int main", "void begin", 1),
				"main.go": "package main\n// void begin(void);\nimport \"C\"\nfunc main() { C.begin() }\n",
			})
			asuser.Sh(p.Dir, "CGO_ENABLED=1 go build -o app")
			Expect(sweep(p, "--only", "app.c:6", "--hold", "200ms", "--jobs", "8").Summary().Findings).To(HaveExactElements(
				HaveField("At.Location", probes.Location{File: "app.c", Line: 6, Function: "move"})))
			asuser.Sh(p.Dir, "CGO_ENABLED=1 go build -ldflags=-w -o app")
			Expect(sweep(p, "--only", "app.c").Summary()).To(lacks("no-line-table"))
		})

		// The broken twin would not do: once it is let go, it may lose its race with no help.
		It("do not hold where the held thread keeps all goroutines from running", func() {
			p := built("after", "CGO_ENABLED=0 go build -o queue")
			Expect(sweep(p, "--only", "main.go:26", "--set", "target.env.GOMAXPROCS=1").Summary()).To(BeInconclusive())
		})
	})
})
