package trace

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
)

var profiling = Options{Level: probes.TraceCalls, Profile: probes.Running, Lines: true}

func aimingAt(step probes.Step, edge probes.Edge) Options {
	point := probes.Point{Phase: probes.Running, Call: step.Call, Edge: edge}
	return Options{Level: probes.TraceCalls, Aim: &probes.Aim{Point: point, Anchor: step.Anchor}}
}

func (r *run) step(words string) probes.Step {
	GinkgoHelper()
	steps := r.tracer.profile.steps
	i := slices.IndexFunc(steps, func(s *probes.Step) bool { return s.Words() == words })
	Expect(i).NotTo(Equal(-1), "no step is %q", words)
	return *steps[i]
}

var _ = Describe("A traced program", func() {
	var program string
	BeforeEach(func() {
		if _, err := exec.LookPath("gcc"); err != nil && os.Getenv("CI") != "true" {
			Skip("needs gcc")
		}
		program = filepath.Join(GinkgoT().TempDir(), "program")
		compiler := exec.Command("gcc", "-g", "-o", program, "program.c")
		compiler.Dir = "testdata"
		Expect(compiler.CombinedOutput()).To(BeEmpty())
	})

	// The handler returns 10 if the folder was not there yet, and else 11.
	DescribeTable("takes the signal at a step of its profile", func(words string, edge probes.Edge, code int) {
		step := new(run).trace(profiling, program).step(words)
		aimed := new(run).trace(aimingAt(step, edge), program)
		Expect(aimed.status).To(Equal(probes.Status{Code: code}))
		Expect(aimed.tracer.injection.stack).To(ContainElement(HaveField("Function", "main")))
	},
		Entry("before a call", "mkdirat made", probes.Entry, 10),
		Entry("after a call", "mkdirat made", probes.Exit, 11),
		Entry("before a line", probes.Location{File: "program.c", Line: 13, Function: "main"}.String(), probes.Entry, 10),
		Entry("before the next line", probes.Location{File: "program.c", Line: 14, Function: "main"}.String(), probes.Entry, 11),
	)

	It("has no step in the loader, nor before it has set up its signal", func() {
		first := new(run).trace(profiling, program).tracer.profile.steps[0]
		Expect(first).To(And(HaveField("Name", "rt_sigaction"), HaveField("ExitOnly", true)))
	})

	It("runs to its own end if the point does not come", func() {
		step := new(run).trace(profiling, program).step("mkdirat made")
		step.N++
		aimed := new(run).trace(aimingAt(step, probes.Entry), program)
		Expect(aimed.status).To(Equal(probes.Status{}))
		Expect(aimed.tracer.injection.hit).To(BeNil())
	})

	It("stays paused for the hold", func() {
		options := aimingAt(new(run).trace(profiling, program).step("mkdirat made"), probes.Exit)
		options.Aim.Hold = time.Millisecond
		injection := new(run).trace(options, program).tracer.injection
		Expect(injection.pauses).To(HaveLen(1))
		Expect(injection.hit).To(HaveField("Last", "`mkdirat made` returned"))
		Expect(injection.hit.Settled).To(BeTrue())
	})

	It("has no wait cut short by a signal that it ignores", func() {
		Expect(new(run).trace(Options{Level: probes.TraceForks}, program, "wait").status).To(Equal(probes.Status{}))
	})
})

var _ = Describe("A traced script", func() {
	It("has its children followed, and their calls named by lineage", func() {
		options := Options{Level: probes.TraceCalls, Profile: probes.Running, Commands: true}
		r := new(run).trace(options, "bash", "-c", "mkdir made; exit 3")
		Expect(r.status).To(Equal(probes.Status{Code: 3}))
		Expect(r.commands).To(HaveExactElements(HavePrefix("bash"), "mkdir made"))
		Expect(r.tracer.profile.steps).To(ContainElement(And(
			HaveField("Process", "bash>mkdir"), HaveField("Class", probes.ChangeCall), HaveField("Detail", "made"))))
	})

	It("makes a call that was put off for the signal, once the handler has run", func() {
		command := []string{"bash", "-c", "trap : TERM; echo once >> log"}
		options := Options{Level: probes.TraceCalls, Profile: probes.Running}
		aimed := new(run).trace(aimingAt(new(run).trace(options, command...).step("write log"), probes.Entry), command...)
		Expect(aimed.tracer.injection.hit).To(HaveField("Next", "write log"))
		Expect(aimed.file("log")).To(Equal("once\n"))
	})

	It("has the changes to a wanted file told, but for those that fail", func() {
		r := new(run)
		r.trace(Options{Level: probes.TraceForks, Files: r}, "bash", "-c",
			"unlink kept 2>&-; : > other; : > kept; : < kept; : >> kept; mv other kept; unlink kept")
		Expect(r.changes).To(HaveExactElements(
			HaveField("Call", "openat kept, O_TRUNC"), HaveField("Kind", probes.Opened),
			HaveField("Kind", probes.RenamedOver), HaveField("Kind", probes.Unlinked)))
	})

	It("has its writes to a file added up, in a diagnosis", func() {
		r := new(run).trace(Options{Level: probes.TraceCalls, Activity: true}, "bash", "-c", "echo a > log; echo bc >> log")
		Expect(r.tracer.activity.report().Touches).To(ContainElement(And(
			HaveField("Action", probes.Wrote), HaveField("Path", r.tracer.Dir+"/log"),
			HaveField("Count", 2), HaveField("Bytes", int64(5)))))
	})
})
