package cfi_test

import (
	"bytes"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/cfi"
)

var (
	// prologue pushes rbp in one byte of code, and copies rsp into it in three.
	prologue = []byte{0x41, 0x0e, 16, 0x80 | rbp, 2, 0x43, 0x0d, rbp}
	// earlyReturn is a prologue, then at 0x104 a return that the code at 0x105 has not made.
	earlyReturn = append(bytes.Clone(prologue),
		0x03, 0, 1, 0x0a, 0x0c, rsp, 8, 0xc0|rbp, 0x41, 0x0b)
	// realigned has the address of its frame at rbp-8.
	realigned = []byte{0x0f, 3, 0x70 + rbp, 0x78, 0x06}
)

func ruleAt(offset uint64, program ...byte) *cfi.Rule {
	m := load(image("zR", program...), true)
	return m.Rule(m.file, functionStart+offset)
}

// callerWith is the caller whose stack pointer is sp, and whose return address lies just below.
func callerWith(sp, bp uint64) map[uint64]uint64 {
	return map[uint64]uint64{rip: savedAt(sp - 8), rsp: sp, rbp: bp}
}

var _ = Describe("A rule", func() {
	atEntry := callerWith(stackTop+8, frameBase)
	inBody := callerWith(frameBase+16, savedAt(frameBase))

	DescribeTable("gives the caller", func(offset int, program []byte, want map[uint64]uint64) {
		caller, ok := unwind(ruleAt(uint64(offset), program...))
		Expect(ok).To(BeTrue())
		Expect(caller).To(Equal(want))
	},
		Entry("at the first instruction", 0, prologue, atEntry),
		Entry("after a push", 1, prologue, callerWith(stackTop+16, savedAt(stackTop))),
		Entry("up to the next change", 3, prologue, callerWith(stackTop+16, savedAt(stackTop))),
		Entry("by the frame pointer", 4, prologue, inBody),
		Entry("at an early return", 0x104, earlyReturn, atEntry),
		Entry("after an early return", 0x105, earlyReturn, inBody),
		Entry("by an expression", 0,
			[]byte{0x0f, 6, 0x70 + rsp, 8, 0x30 + 2, 0x30 + 3, 0x24, 0x22},
			callerWith(stackTop+8+2<<3, frameBase)),
		Entry("with a register that was moved", 0, []byte{0x09, rbx, rbp, 0x07, rbp},
			map[uint64]uint64{rip: savedAt(stackTop), rsp: stackTop + 8, rbx: frameBase}),
		Entry("whatever became of a vector register", 0, []byte{0x05, 70, 2}, atEntry),
	)

	DescribeTable("gives no caller", func(program []byte) {
		_, ok := unwind(ruleAt(0, program...))
		Expect(ok).To(BeFalse())
	},
		Entry("at the outermost frame", []byte{0x07, rip}),
		Entry("by a register that is not known", []byte{0x0d, rbx}),
		Entry("from memory that cannot be read", realigned),
		Entry("by an expression that lacks an operand", []byte{0x0f, 2, 0x30, 0x22}),
		Entry("by an expression that jumps", []byte{0x0f, 5, 0x70 + rsp, 8, 0x2f, 0, 0}),
	)

	DescribeTable("is not made", func(program []byte) {
		Expect(ruleAt(0, program...)).To(BeNil())
	},
		Entry("of an instruction that is not known", []byte{0x3f, 0}),
		Entry("of one that is cut short", []byte{0x0c, rsp}),
		Entry("of a state that was never remembered", []byte{0x0b}),
		Entry("of states without end", bytes.Repeat([]byte{0x0a}, 100)),
	)

	It("says whether its function is a signal's trampoline", func() {
		m := load(image("zRS"), true)
		Expect(m.Rule(m.file, functionStart).Signal).To(BeTrue())
		Expect(ruleAt(0).Signal).To(BeFalse())
	})
})

var _ = DescribeTableSubtree("A table", func(hasIndex bool) {
	It("has a function from its first byte to its last", func() {
		m := load(image("zR", prologue...), hasIndex)
		const last = functionStart + functionSize - 1
		Expect(m.Rule(m.file, functionStart-1)).To(BeNil())
		Expect(m.Rule(m.file, functionStart)).NotTo(BeNil())
		Expect(m.Rule(m.file, last).Entry).To(BeEquivalentTo(functionStart))
		Expect(m.Rule(m.file, last+1)).To(BeNil())
		start, size, found := m.Function(m.file, last)
		Expect(found).To(BeTrue())
		Expect([]uint64{start, size}).To(Equal([]uint64{functionStart, functionSize}))
	})

	It("has none whose augmentation is not known", func() {
		m := load(image("zRX"), hasIndex)
		Expect(m.Rule(m.file, functionStart)).To(BeNil())
	})

	It("has none whose record is cut short", func() {
		whole := image("zR", prologue...)
		for size := range whole {
			m := load(whole[:size], hasIndex)
			Expect(m.Rule(m.file, functionStart)).To(BeNil(), "with %d bytes", size)
		}
	})
},
	Entry("from the linker's index", true),
	Entry("from the records alone", false),
)

func FuzzTable(f *testing.F) {
	for _, program := range [][]byte{prologue, earlyReturn, realigned} {
		f.Add(image("zR", program...), true, uint16(4))
		f.Add(image("zRS", program...), false, uint16(0x105))
	}
	f.Fuzz(func(t *testing.T, image []byte, hasIndex bool, offset uint16) {
		m := load(image, hasIndex)
		address := functionStart + uint64(offset)
		rule := m.Rule(m.file, address)
		if rule == nil {
			return
		}
		start, size, found := m.Function(m.file, address)
		if !found || start != rule.Entry || address-start >= size {
			t.Errorf("%#x has the rule of the %d bytes at %#x", address, size, start)
		}
		first, _ := unwind(rule)
		if second, _ := unwind(rule); first[rip] != second[rip] {
			t.Errorf("one rule gives the callers %#x and %#x", first[rip], second[rip])
		}
	})
}
