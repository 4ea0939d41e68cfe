package stacks_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/toolchains"
)

// goBuild is one way to build testdata/goprogram.
type goBuild struct {
	release string // such as go1.20.14, if it is not the one at hand
	cgo     bool
	flags   []string
	// edit is some bytes of the program, and as many that take their place.
	edit [2]string
}

var (
	plainGo    = goBuild{}
	strippedGo = goBuild{flags: []string{"-ldflags=-s -w", "-buildmode=pie"}}
	withCgo    = goBuild{cgo: true, flags: []string{"-ldflags=-w -linkmode=external"}}
)

func (b goBuild) start(mode string) *target {
	GinkgoHelper()
	env := []string{"CGO_ENABLED=0", "GOWORK=off", "GOROOT=", "GOTOOLCHAIN=local"}
	if b.cgo {
		need("gcc")
		env[0] = "CGO_ENABLED=1"
	}
	tool := filepath.Join(goRoot(b.release), "bin", "go")
	program := compile("goprogram", env, slices.Concat([]string{tool, "build"}, b.flags, []string{"-o"})...)
	if b.edit[0] != "" {
		program = edited(program, b.edit[0], b.edit[1])
	}
	// No signal of the runtime's then takes a thread out of its call.
	t := start("goprogram", "env", "GODEBUG=asyncpreemptoff=1", program, mode)
	Expect(t.hear()).To(Equal("up"))
	return t
}

// goRoot returns the folder of a release, which the go command downloads if need be.
func goRoot(release string) string {
	GinkgoHelper()
	ask := exec.Command("go", "env", "GOROOT")
	if release != "" {
		ask.Dir = "/" // in a module, it would refuse an older one
		ask.Env = append(os.Environ(), "GOTOOLCHAIN="+release)
	}
	return strings.TrimSpace(string(must(ask.Output())))
}

func inGo(file, mark, function string) string {
	GinkgoHelper()
	return marked("goprogram", file, mark) + " in main." + function
}

// edited returns the path of a copy of a file, with some text replaced.
func edited(file, text, with string) string {
	GinkgoHelper()
	content := must(os.ReadFile(file))
	Expect(bytes.Contains(content, []byte(text))).To(BeTrue(), "%s has no %q", file, text)
	copied := filepath.Join(GinkgoT().TempDir(), filepath.Base(file))
	Expect(os.WriteFile(copied, bytes.ReplaceAll(content, []byte(text), []byte(with)), 0o755)).To(Succeed())
	return copied
}

func expectGoroutines(build goBuild) {
	t := build.start("hang")
	asleep(t.pid)
	folded, omitted := stacks.Fold(t.blocked(t.pid))
	Expect(omitted).To(BeZero())
	lines := summaries(folded)
	if build.release != "" && version.Compare(build.release, "go1.22") < 0 {
		for i, line := range lines { // what the compiler makes of a go statement was named as a closure
			lines[i] = regexp.MustCompile(` < \S+ in main\.hang\.func\d$`).ReplaceAllString(line, "")
		}
	}
	Expect(lines).To(ConsistOf(
		"1 goroutine [chan receive] "+inGo("hang.go", "receive", "hang")+" < "+inGo("main.go", "main", "main"),
		"3 goroutine [chan send] "+inGo("hang.go", "send", "send"),
		"1 goroutine [sync.Mutex.Lock] "+inGo("hang.go", "lock", "lock"),
		"1 goroutine [sleep] "+inGo("hang.go", "sleep", "sleep"),
		"1 goroutine [IO wait] "+inGo("hang.go", "poll", "poll"),
		"1 goroutine [syscall] "+inGo("hang.go", "read", "read"),
		"1 goroutine [select (no cases)] "+inGo("hang.go", "finalize", "finalize"),
	))
	Expect(folded[0].Stack).To(HaveExactElements(
		HaveField("Function", "main.hang"), HaveField("Function", "main.main")))

	By("finding them when the main one has ended, and following one that runs")
	t = build.start("outlive")
	asleep(t.pid)
	Expect(summaries(t.blocked(t.pid))).To(ConsistOf(
		"1 goroutine [sleep] "+inGo("hang.go", "sleep", "sleep"),
		"1 goroutine [running] "+inGo("hang.go", "raw", "heir"),
	))
}

var _ = Describe("The goroutines of a Go program that hangs", func() {
	DescribeTable("are all there with their reasons, but for the runtime's own", expectGoroutines,
		Entry("as it is built by default", plainGo),
		Entry("stripped and position-independent", strippedGo),
	)

	for _, release := range toolchains.Releases {
		DescribeTable("are read of "+cmp.Or(release, runtime.Version()), Label(toolchains.Label),
			func(build goBuild) {
				build.release = release
				expectGoroutines(build)
			},
			Entry("as it is built by default", plainGo),
			Entry("stripped and position-independent", strippedGo),
			Entry("linked with the C library", withCgo),
		)
	}

	It("are read of a release that has moved the runtime's fields", Label(toolchains.Label), func() {
		source := filepath.Join(goRoot(""), "src/runtime/runtime2.go")
		moved := source
		for _, field := range []string{"_defer ", "ctxt ", "syscallbp ", "goid ", "procid ", "mstartfn "} {
			moved = edited(moved, "\n\t"+field, "\n\t_ [2]uintptr\n\t"+field)
		}
		overlay := filepath.Join(GinkgoT().TempDir(), "overlay.json")
		content := must(json.Marshal(map[string]map[string]string{"Replace": {source: moved}}))
		Expect(os.WriteFile(overlay, content, 0o644)).To(Succeed())
		expectGoroutines(goBuild{flags: append([]string{"-overlay=" + overlay}, strippedGo.flags...)})
	})

	It("are said to be missing if a field is, and its threads are still read", func() {
		t := goBuild{edit: [2]string{"\x09syscallsp", "\x09elsewhere"}}.start("calls")
		asleep(t.pid)
		all, lack := t.read(t.pid)
		Expect(lack).To(MatchError(And(ContainSubstring("goroutines cannot be read"), HaveSuffix("no field syscallsp"))))
		Expect(summaries(all)).To(And(HaveEach(HavePrefix("1 thread ")), ContainElement(ContainSubstring("in main.calls"))))
	})
})

var _ = DescribeTable("A Go program with no line table that can be read has no frames, and a reason",
	func(build goBuild, reason string) {
		t := build.start("calls")
		asleep(t.pid)
		all, lack := t.read(t.pid)
		Expect(lack).To(MatchError(ContainSubstring(reason)))
		Expect(all).To(HaveEach(HaveField("Stack", BeEmpty())))

		readings := build.start("calls").trace(unix.SYS_CHDIR)
		Expect(readings).To(HaveLen(1))
		Expect(readings[0].stack).To(BeEmpty())
		Expect(readings[0].lack).To(MatchError(lack.Error()))
	},
	Entry("if it says that it is old", goBuild{edit: [2]string{runtime.Version()[:len("go1.19")], "go1.19"}}, "built with go1.19"),
	Entry("if it is old", Label(toolchains.Label), goBuild{release: "go1.19.13"}, "built with go1.19.13"),
)
