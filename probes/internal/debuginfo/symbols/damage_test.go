package symbols_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// expectDamaged returns the error, which must not pass for that of a missing table.
func expectDamaged(module *symbols.Module) error {
	GinkgoHelper()
	_, err := module.Lines()
	Expect(err).To(MatchError(HavePrefix("its line table cannot be read: ")))
	Expect(errors.Is(err, symbols.ErrNoTable)).To(BeFalse())
	return err
}

var _ = Describe("A Go table", func() {
	inMain := func(line int, function string) probes.Location {
		return probes.Location{File: "main.go", Line: line, Function: function}
	}

	DescribeTable("is read wherever its release keeps the inline trees",
		func(program tinyGo) {
			module := must(symbols.FromBytes(program.bytes()))
			table := must(module.Lines())
			Expect(locationsOf(table.Lines)).To(HaveExactElements(
				inMain(21, "main.bump"), inMain(11, "main.main"), inMain(12, "main.main"), inMain(13, "main.main")))
			Expect(stackAt(module, tinyText+6)).To(HaveExactElements(inMain(21, "main.bump"), inMain(12, "main.main")))
		},
		Entry("up to Go 1.26", tinyGo126),
		Entry("from Go 1.27", tinyGo{release: "go1.27.0", funcDataWord: 43}),
		Entry("in one that has moved all again", tinyGo{release: "go1.40.0", funcDataWord: 45, addedWords: 3}),
	)

	DescribeTable("is refused",
		func(program tinyGo, reason string) {
			Expect(expectDamaged(must(symbols.FromBytes(program.bytes())))).To(MatchError(ContainSubstring(reason)))
		},
		Entry("if it is too old", tinyGo{release: "go1.19.13", funcDataWord: 40}, "built with go1.19.13"),
		Entry("if nothing points to its inline trees", tinyGo{release: "go1.40.0", funcDataWord: 59}, "not known"),
	)

	DescribeTable("is damaged",
		func(offset int, word uint64) {
			content := tinyGo126.bytes()
			binary.LittleEndian.PutUint64(content[offset:], word)
			module := must(symbols.FromBytes(content))
			Expect(expectDamaged(module)).To(HaveOccurred())
			Expect(module.Frames(tinyText)).To(HaveExactElements(HaveField("Line", 0)))
		},
		Entry("with no magic number", tinyTable, uint64(0)),
		Entry("with more functions than bytes", tinyTable+1*8, uint64(1<<40)),
		Entry("with its parts out of order", tinyTable+6*8, uint64(1)),
		Entry("with a size beyond the file", tinyModule+14*8, uint64(1<<40)),
		Entry("with its code in another place", tinyModule+22*8, uint64(tinyText+1)),
		Entry("with a call whose name begins within another", tinyTree, uint64(3<<32)),
	)
})

var _ = Describe("DWARF", func() {
	// overwrite changes the start of a section, as it is in the file.
	overwrite := func(command, section string, with []byte) *symbols.Module {
		GinkgoHelper()
		return open(changed(cMain.compile(command), func(content []byte) []byte {
			copy(content[must(elf.NewFile(bytes.NewReader(content))).Section(section).Offset:], with)
			return content
		}))
	}

	DescribeTable("that is damaged leaves frames their symbols",
		func(section string) {
			module := overwrite("gcc -g", section, bytes.Repeat([]byte{0xfe}, 64))
			Expect(expectDamaged(module)).To(HaveOccurred())
			Expect(stackAt(module, addressOf(module, "work"))).To(HaveExactElements(probes.Location{Function: "work"}))
		},
		Entry("in its lines", ".debug_line"),
		Entry("in its entries", ".debug_info"),
	)

	It("is not believed if a line table counts more folders than memory could hold", func() {
		const version, addressSize, path, asString = 5, 8, 1, 8
		fields := binary.AppendUvarint([]byte{1, 1, 1, 0xfb, 14, 1, 1, path, asString}, 1<<40)
		table := encode(uint32(8+len(fields)), []uint16{version, addressSize}, uint32(len(fields)), fields)
		Expect(expectDamaged(overwrite("gcc -g", ".debug_line", table))).To(MatchError(HaveSuffix("it is damaged")))
	})

	It("is not unpacked if it says that it is huge", func() {
		header := encode(elf.Chdr64{Type: uint32(elf.COMPRESS_ZLIB), Size: 1 << 40})
		Expect(expectDamaged(overwrite("gcc -g -gz", ".debug_info", header))).To(MatchError(elffile.ErrTooBig))
	})

	It("is damaged, not missing, in a file that is cut short", func() {
		cut := changed(cMain.compile("gcc -g"), func(content []byte) []byte { return content[:len(content)-100] })
		Expect(expectDamaged(open(cut))).To(MatchError(ContainSubstring("section headers")))
	})
})
