package pylines_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/pylines"
)

func TestPylines(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/internal/debuginfo/stacks/pylines")
}

// everyForm has an entry of each form, for a code object whose first line is 10.
var everyForm = []byte{
	0x81, 0x04, // two units on that line
	0xd8, 0x00, 0x04, // one on the next
	0xf8,       // one with no line
	0xe8, 0x05, // two lines back
	0xf0, 0x48, 0x03, 0x00, 0x01, 0x01, // a hundred lines on
}

// linesOf has 0 for a unit that has no line.
func linesOf(table []byte, firstLine, units int) []int {
	lines := make([]int, units)
	for i := range lines {
		lines[i], _ = pylines.Line(table, firstLine, i)
	}
	return lines
}

var _ = Describe("A line table", func() {
	It("has the line of each unit, and none beyond", func() {
		Expect(linesOf(everyForm, 10, 7)).To(Equal([]int{10, 10, 11, 0, 9, 109, 0}))
	})

	DescribeTable("has no line", func(table []byte, index int) {
		_, found := pylines.Line(table, 1, index)
		Expect(found).To(BeFalse())
	},
		Entry("before the first unit", everyForm, -1),
		Entry("if it begins within an entry", everyForm[1:], 0),
		Entry("after an entry that is too long", []byte{0x80, 0x00, 0x00, 0x80, 0x00}, 1),
		Entry("of a number that is cut short", []byte{0xe8, 0x48}, 0),
		Entry("before the first of the file", []byte{0xe8, 0x05}, 0),
	)

	It("is read as Python reads it, in all of a module of its library", func() {
		const python = "/usr/bin/python3"
		if _, err := os.Stat(python); err != nil && os.Getenv("CI") != "true" {
			Skip("needs " + python)
		}
		output, err := exec.Command(python, "testdata/tables.py").Output()
		Expect(err).NotTo(HaveOccurred())
		var codes []struct {
			Name  string
			First int
			Table []byte
			Lines []int
		}
		Expect(json.Unmarshal(output, &codes)).To(Succeed())
		Expect(len(codes)).To(BeNumerically(">", 50))
		for _, code := range codes {
			lines := linesOf(code.Table, code.First, len(code.Lines))
			Expect(lines).To(Equal(code.Lines), code.Name)
		}
	})
})

func FuzzLine(f *testing.F) {
	for index := range 7 {
		f.Add(everyForm, int32(10), index)
	}
	f.Fuzz(func(t *testing.T, table []byte, firstLine int32, index int) {
		line, found := pylines.Line(table, int(firstLine), index)
		if found != (line > 0) || found && (index < 0 || index >= 8*len(table)) {
			t.Errorf("unit %d of %d bytes has line %d, found %t", index, len(table), line, found)
		}
		longer := slices.Concat(table, everyForm)
		if again, _ := pylines.Line(longer, int(firstLine), index); found && again != line {
			t.Errorf("later entries move unit %d from line %d to %d", index, line, again)
		}
	})
}
