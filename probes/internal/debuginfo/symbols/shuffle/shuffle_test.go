package shuffle_test

import (
	"debug/elf"
	"encoding/hex"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/shuffle"
)

func TestShuffle(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "shuffle")
}

var _ = Describe("An instruction", func() {
	check := func(machine elf.Machine) func(string, bool) {
		return func(digits string, isMove bool) {
			code, err := hex.DecodeString(digits)
			Expect(err).NotTo(HaveOccurred())
			length := 0
			if isMove {
				length = len(code)
			}
			Expect(shuffle.Length(machine, append(code, 0xcc, 0xcc, 0xcc, 0xcc))).To(Equal(length))
			Expect(shuffle.Length(machine, code[:len(code)-1])).To(BeZero())
		}
	}

	DescribeTable("of amd64 is a move or not", check(elf.EM_X86_64),
		Entry("a load from the stack", "488b4c2420", true),
		Entry("a store far up the stack", "48898424c8000000", true),
		Entry("a float from the stack", "f20f10442408", true),
		Entry("a byte from the stack", "0fb654240f", true),
		Entry("register to register", "4889c1", true),
		Entry("a constant", "ba01000000", true),
		Entry("a wide constant", "48b8000000000000f03f", true),
		Entry("an address", "488d156f000000", true),
		Entry("an address with an index and no base", "488d04c500000000", true),
		Entry("a long NOP", "660f1f840000000000", true),
		Entry("a load from the heap", "488b4110", false),
		Entry("a load through R12, which is encoded like SP", "498b442408", false),
		Entry("a load of a global", "488b056f000000", false),
		Entry("a locked exchange", "f00fb111", false),
		Entry("a call", "e82934f7ff", false),
	)

	DescribeTable("of arm64 is a move or not", check(elf.EM_AARCH64),
		Entry("a load from the stack", "e01b40f9", true),
		Entry("a pair from the stack", "e00741a9", true),
		Entry("register to register", "e10300aa", true),
		Entry("a constant", "a00080d2", true),
		Entry("a load from the heap", "000840f9", false),
		Entry("the return address, popped", "fe0743f8", false),
		Entry("a call", "01000094", false),
	)
})
