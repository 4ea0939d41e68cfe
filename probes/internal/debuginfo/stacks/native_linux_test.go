package stacks_test

import (
	"debug/elf"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
)

func compileC(flags ...string) (program string) {
	GinkgoHelper()
	return compile("c", nil, slices.Concat([]string{"gcc", "main.c"}, flags, []string{"-o"})...)
}

func startC(program, mode string) *target {
	GinkgoHelper()
	t := start("c", program, mode)
	Expect(t.hear()).To(Equal("up"))
	asleep(t.pid)
	return t
}

func stackOfC(program, mode string) []probes.Frame {
	GinkgoHelper()
	t := startC(program, mode)
	threads := t.blocked(t.pid)
	Expect(threads).To(HaveLen(1))
	return threads[0].Stack
}

func inC(mark, function string) string {
	GinkgoHelper()
	return marked("c", "main.c", mark) + " in " + function
}

// withLines words the frames that are lines of the program.
func withLines(stack []probes.Frame) []string {
	hasNone := func(f probes.Frame) bool { return f.Line == 0 }
	return own(slices.DeleteFunc(slices.Clone(stack), hasNone))
}

var _ = Describe("The stack of a native program", func() {
	DescribeTable("has its lines, and its inlined calls", func(flags ...string) {
		Expect(withLines(stackOfC(compileC(flags...), "block"))).To(HaveExactElements(
			inC("read", "block"), inC("inlined", "inlined"),
			inC("outer", "outer"), inC("main", "main")))
	},
		Entry("with frame pointers", "-g", "-O0", "-fno-omit-frame-pointer"),
		Entry("without frame pointers", "-g", "-O2", "-fomit-frame-pointer"),
		Entry("linked statically", "-g", "-O2", "-static"),
	)

	It("goes on from a signal's handler to what was interrupted", func() {
		stack := stackOfC(compileC("-g", "-O2", "-fomit-frame-pointer"), "signal")
		Expect(withLines(stack)).To(HaveExactElements(
			inC("read", "block"), inC("handle", "handle"), inC("raise", "main")))
	})

	It("has functions where there is no line table", func() {
		stack := stackOfC(compileC("-O1"), "block")
		Expect(own(stack)).To(HaveExactElements("block", "outer", "main", "_start"))
		Expect(withLines(stack)).To(BeEmpty())
	})

	It("has the module and the offsets of a stripped one", func() {
		unstripped := must(elf.Open(compileC("-O1")))
		defer unstripped.Close()
		symbols := must(unstripped.Symbols())
		var functions []string
		for _, f := range stackOfC(compileC("-O1", "-s"), "block") {
			if f.Module != "program" {
				continue
			}
			Expect(f.Location).To(BeZero())
			for _, symbol := range symbols {
				if f.Offset-symbol.Value < symbol.Size {
					functions = append(functions, symbol.Name)
				}
			}
		}
		Expect(functions).To(HaveExactElements("block", "outer", "main", "_start"))
	})

	It("ends at a function that has no call frame information", func() {
		program := compileC("-O1", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
		Expect(own(stackOfC(program, "block"))).To(HaveExactElements("block"))
	})
})
