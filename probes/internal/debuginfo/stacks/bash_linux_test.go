package stacks_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// bashProgram lets the specs be run on another release.
var bashProgram = cmp.Or(os.Getenv("RACEWINDOW_TEST_BASH"), "bash")

// inBash turns "mark function" into that frame of app.sh, and "file mark function" into one of
// another file. A single word is a frame with no line.
func inBash(frames ...string) (places []string) {
	GinkgoHelper()
	for _, frame := range frames {
		switch words := strings.Fields(frame); len(words) {
		case 2:
			frame = marked("bash", "app.sh", words[0]) + " in " + words[1]
		case 3:
			frame = marked("bash", words[0], words[1]) + " in " + words[2]
		}
		places = append(places, frame)
	}
	return places
}

// announced returns the threads of the process whose id the target prints, once they are blocked.
func (t *target) announced() []probes.Blocked {
	GinkgoHelper()
	pid := must(strconv.Atoi(t.hear()))
	asleep(pid)
	return t.blocked(pid)
}

var _ = Describe("The stack of bash", func() {
	DescribeTable("has the lines of the script", func(mode string, want ...string) {
		threads := start("bash", bashProgram, "app.sh", mode).announced()
		Expect(threads).To(HaveLen(1))
		Expect(own(threads[0].Stack)).To(Equal(inBash(want...)))
		Expect(threads[0].Stack).To(HaveLen(len(want)))
	},
		Entry("in a builtin", "builtin", "builtin main"),
		Entry("while it waits for a child in a loop", "child", "child main"),
		Entry("while it waits for a pipeline", "pipeline", "pipeline main"),
		Entry("while it waits for the list of a loop", "list", "list main"),
		Entry("in functions", "functions", "block block", "outer outer", "functions main"),
		Entry("in a function of another file", "library",
			"block block", "outer outer", "lib/lib.sh through through", "library main"),
		Entry("in a sourced file", "sourced",
			"block block", "lib/top.sh top source", "sourced main"),
		Entry("after a cd", "moved", "block block", "outer outer", "moved main"),
		Entry("in a forked subshell", "subshell", "block block", "outer outer", "subshell main"),
		Entry("in a substitution", "substitution", "block block", "substitution main"),
		Entry("and of an eval, not of its string", "eval",
			"block block", "evaluate evaluate", "eval main"),
		Entry("but none for a function that an eval has made", "made",
			"block block", "made", "made main"),
		Entry("but none for the string of a trap", "trap-string", "trap"),
		Entry("in what a trap has called", "trap-function", "block block", "outer outer", "trap"),
		Entry("and not of a function that has exited", "exit-trap",
			"block block", "outer outer", "trap"),
		Entry("but none during an ERR trap", "error-trap", "block", "outer", "trap"),
	)

	It("has no line for the redirection of a group, which bash does not note", func() {
		fifo := filepath.Join(GinkgoT().TempDir(), "fifo")
		Expect(unix.Mkfifo(fifo, 0o600)).To(Succeed())
		threads := start("bash", bashProgram, "app.sh", "redirected-group", fifo).announced()
		Expect(summaries(threads)).To(ConsistOf("1 thread [openat] main"))
	})

	It("names a script from the program's folder, wherever bash was started", func() {
		t := start("bash", bashProgram, "app.sh", "builtin")
		t.dir = testdata
		Expect(own(t.announced()[0].Stack)).To(ConsistOf("bash/" + inBash("builtin main")[0]))
	})

	It("does not take another file of that name for a script that has left its folder", func() {
		t := start("bash", bashProgram, "app.sh", "moved")
		t.dir = GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(t.dir, "app.sh"), nil, 0o600)).To(Succeed())
		Expect(t.announced()[0].Stack).To(HaveEach(
			HaveField("File", filepath.Join(testdata, "bash/app.sh"))))
	})

	It("has no line for a function of the command line", func() {
		threads := start("bash", bashProgram, "-c", "f() { echo $$; read; }; f; :").announced()
		Expect(summaries(threads)).To(ConsistOf("1 thread [read] f"))
	})

	It("is native where there is no script", func() {
		stack := start("bash", bashProgram, "-c", "echo $$; read; :").announced()[0].Stack
		Expect(stack).To(ContainElement(HaveField("Function", "read_builtin")))
		Expect(stack).To(HaveEach(HaveField("Origin", probes.Standard)))
	})
})
