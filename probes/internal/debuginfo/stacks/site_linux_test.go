package stacks_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

var _ = Describe("The site of a call", func() {
	DescribeTable("is the line of a Go program, not of its library", func(build goBuild) {
		readings := build.start("calls").trace(unix.SYS_CHDIR)
		Expect(sites(readings)).To(HaveExactElements(inGo("calls.go", "chdir", "inlined")))
		Expect(own(readings[0].stack)).To(HaveExactElements(
			inGo("calls.go", "chdir", "inlined"),
			inGo("calls.go", "outer", "outer"),
			inGo("calls.go", "calls", "calls"),
			inGo("main.go", "main", "main"),
		))
	},
		Entry("as it is built by default", plainGo),
		Entry("stripped and position-independent", strippedGo),
		Entry("linked with the C library", withCgo),
	)

	It("is the line of a C program, not of the C library", func() {
		t := startC(compileC("-g", "-O2", "-fomit-frame-pointer"), "block")
		Expect(sites(t.trace(unix.SYS_CHDIR))).To(HaveExactElements(inC("chdir", "outer")))
	})

	It("is a module and an offset in a stripped program", func() {
		t := startC(compileC("-O1", "-s"), "block")
		Expect(sites(t.trace(unix.SYS_CHDIR))).To(HaveExactElements(
			MatchRegexp(`^program\+0x[0-9a-f]+$`)))
	})

	It("is the innermost line of a bash script", func() {
		t := start("bash", bashProgram, "app.sh", "calls")
		t.hear()
		Expect(sites(t.trace(unix.SYS_CHDIR))).To(Equal(
			inBash("cd main", "lib/lib.sh through through", "eval-cd main")))
	})

	It("has no line where bash makes a pipe, for which it has that of the command around", func() {
		t := start("bash", bashProgram, "app.sh", "calls")
		t.hear()
		Expect(sites(t.trace(unix.SYS_FCNTL, unix.SYS_PIPE2, unix.SYS_CLONE))).To(And(
			HaveEach(BeElementOf(inBash("main", "pipe main"))),
			ContainElements(inBash("main", "pipe main", "pipe main")),
		))
	})
})
