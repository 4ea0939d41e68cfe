package stacks_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// Debian links the interpreter into this program. Those of pyenv, like those of the official
// images, have it in a library.
const systemPython = "/usr/bin/python3"

// pythons has an entry for each interpreter that is given, or that the variable lists.
func pythons(variable string, always ...string) (entries []TableEntry) {
	for _, program := range append(always, strings.Fields(os.Getenv(variable))...) {
		entries = append(entries, Entry(program, program))
	}
	return entries
}

func inPython(mark, function string) string {
	GinkgoHelper()
	return marked("python", "app.py", mark) + " in " + function
}

func inShelf(mark string) string {
	GinkgoHelper()
	return marked("python/env/site-packages", "shelf/__init__.py", mark) + " in " + mark
}

func frame(place string, origin probes.Origin) OmegaMatcher {
	return And(HaveField("String()", place), HaveField("Origin", origin))
}

var _ = DescribeTableSubtree("The stack of Python", func(python string) {
	launch := func(mode string) *target {
		GinkgoHelper()
		return start("python", python, "-S", "app.py", mode)
	}

	It("has each call, through a dependency, a generator and a constructor", func() {
		Expect(launch("nested").announced()).To(ConsistOf(HaveField("Stack", HaveExactElements(
			frame(inPython("block", "block"), probes.Own),
			frame(inPython("init", "Café.__init__"), probes.Own),
			frame(inPython("generator", "生成"), probes.Own),
			frame(inPython("nested", "nested.<locals>.<lambda>"), probes.Own),
			frame(inShelf("call"), probes.Dependency),
			frame(inPython("nested", "nested"), probes.Own),
			frame(inPython("main", "<module>"), probes.Own),
		))))
	})

	It("is each thread's own", func() {
		t := launch("threads")
		t.hear()
		t.hear()
		t.hear()
		// A thread that waits for the interpreter's lock sleeps too, but with a time limit.
		Eventually(waitsWithNoLimit).WithArguments(t.pid).Should(Equal(3))
		threads := t.blocked(t.pid)
		Expect(summaries(threads)).To(ConsistOf(
			"1 thread [read] "+strings.Join([]string{
				inPython("block", "block"),
				inPython("threads", "threads"),
				inPython("main", "<module>"),
			}, " < "),
			"1 thread [futex] "+inPython("wait", "wait"),
			"1 thread [futex] "+inPython("wait", "wait"),
		))
		Expect(threads).To(ContainElement(HaveField("Stack", ContainElement(And(
			HaveField("File", MatchRegexp(`^python3\.\d+/threading\.py$`)),
			HaveField("Function", "Thread.run"),
			HaveField("Origin", probes.Standard),
		)))))
	})

	It("is found in a forked child", func() {
		Expect(own(launch("fork").announced()[0].Stack)).To(HaveExactElements(
			inPython("block", "block"), inPython("fork", "fork"), inPython("main", "<module>")))
	})

	It("gives as a site the innermost line outside the standard library", func() {
		t := launch("calls")
		t.hear()
		Expect(sites(t.trace(unix.SYS_CHDIR, unix.SYS_GETCWD))).To(HaveExactElements(
			inPython("chdir", "calls"), inShelf("enter"), inPython("library", "calls")))
	})
}, pythons("PYTHONS", systemPython))

var _ = DescribeTable("A Python before 3.11 has native frames", func(python string) {
	stack := start("python", python, "-S", "app.py", "nested").announced()[0].Stack
	Expect(stack).To(ContainElement(HaveField("Function", "_PyEval_EvalFrameDefault")))
	Expect(stack).NotTo(ContainElement(HaveField("File", HaveSuffix(".py"))))
}, pythons("OLD_PYTHONS"))

// waitsWithNoLimit counts the threads that are in a read, or on a futex that has no timeout.
func waitsWithNoLimit(pid int) (threads int) {
	const timeout = 3 // among the arguments
	for _, tid := range procs.Threads(pid) {
		number, args, blocked := procs.Waiting(tid)
		isOnLock := number == unix.SYS_FUTEX && args[timeout] == 0
		if blocked && (number == unix.SYS_READ || isOnLock) {
			threads++
		}
	}
	return threads
}
