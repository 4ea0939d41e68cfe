package stacks_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
)

// goBuild is one way to build testdata/goprogram.
type goBuild struct {
	cgo   bool
	flags []string
}

var (
	plainGo    = goBuild{}
	strippedGo = goBuild{flags: []string{"-ldflags=-s -w", "-buildmode=pie"}}
	withCgo    = goBuild{cgo: true, flags: []string{"-ldflags=-w -linkmode=external"}}
)

func (b goBuild) start(mode string) *target {
	GinkgoHelper()
	env := []string{"GOWORK=off", "CGO_ENABLED=0"}
	if b.cgo {
		need("gcc")
		env[1] = "CGO_ENABLED=1"
	}
	command := append(append([]string{"go", "build"}, b.flags...), "-o")
	t := start("goprogram", compile("goprogram", env, command...), mode)
	Expect(t.hear()).To(Equal("up"))
	return t
}

func inGo(file, mark, function string) string {
	GinkgoHelper()
	return marked("goprogram", file, mark) + " in main." + function
}

var _ = Describe("The goroutines of a Go program that hangs", func() {
	DescribeTable("are all there with their reasons, but for the runtime's own", func(build goBuild) {
		t := build.start("hang")
		asleep(t.pid)
		folded, omitted := stacks.Fold(t.blocked(t.pid))
		Expect(omitted).To(BeZero())
		Expect(summaries(folded)).To(ConsistOf(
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
	},
		Entry("as it is built by default", plainGo),
		Entry("stripped and position-independent", strippedGo),
	)
})
