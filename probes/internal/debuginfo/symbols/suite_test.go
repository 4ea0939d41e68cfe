package symbols_test

import (
	"debug/elf"
	"encoding/binary"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/toolchains"
)

// These specs compile the programs in testdata, and hold what is read from them against their
// source and against other readers.

func TestSymbols(t *testing.T) {
	RegisterFailHandler(Fail)
	suite, reporter := GinkgoConfiguration()
	suite.LabelFilter = toolchains.OnRequest(suite.LabelFilter)
	RunSpecs(t, "probes/internal/debuginfo/symbols", suite, reporter)
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// need skips a spec whose tool is missing; with CI=true it fails instead.
func need(tool string) {
	GinkgoHelper()
	_, err := exec.LookPath(tool)
	if err != nil && os.Getenv("CI") == "true" {
		Fail("needs " + tool + ": " + err.Error())
	} else if err != nil {
		Skip("needs " + tool)
	}
}

// run runs a tool in a folder, and returns what it printed.
func run(folder, tool string, args ...string) string {
	GinkgoHelper()
	need(tool)
	command := exec.Command(tool, args...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%v: %s", command.Args, output)
	return string(output)
}

// copyOf returns a copy of a folder in testdata, so that the path of the checkout plays no part.
func copyOf(name string) string {
	GinkgoHelper()
	folder := must(filepath.EvalSymlinks(GinkgoT().TempDir()))
	Expect(os.CopyFS(folder, os.DirFS(filepath.Join("testdata", name)))).To(Succeed())
	return folder
}

func open(path string) *symbols.Module {
	GinkgoHelper()
	return must(symbols.Open(must(os.Open(path)), path))
}

// source is a file in testdata, and the name that a Location is to give it.
type source struct{ path, name string }

// at returns the location of the line that ends in a comment.
func (s source) at(comment, function string) probes.Location {
	GinkgoHelper()
	text := string(must(os.ReadFile(filepath.Join("testdata", s.path))))
	before, _, found := strings.Cut(text, "// "+comment+"\n")
	Expect(found).To(BeTrue(), "%s has no comment %q", s.path, comment)
	return probes.Location{File: s.name, Line: 1 + strings.Count(before, "\n"), Function: function}
}

func locationsOf(lines []symbols.Line) []probes.Location {
	var locations []probes.Location
	for _, line := range lines {
		locations = append(locations, line.Location)
	}
	return locations
}

// lineAt returns a line that a table must have.
func lineAt(table *symbols.Table, location probes.Location) symbols.Line {
	GinkgoHelper()
	for _, line := range table.Function(location.Function) {
		if line.Location == location {
			return line
		}
	}
	Expect(locationsOf(table.Lines)).To(ContainElement(location))
	Fail("Function does not return " + location.String())
	return symbols.Line{}
}

// stacksAt returns the frames at each copy of a line, less the standard library's.
func stacksAt(module *symbols.Module, line symbols.Line) [][]probes.Location {
	var stacks [][]probes.Location
	for _, address := range line.Addresses {
		stacks = append(stacks, stackAt(module, address))
	}
	return stacks
}

func stackAt(module *symbols.Module, address uint64) []probes.Location {
	var stack []probes.Location
	for _, frame := range module.Frames(address) {
		if frame.Origin != probes.Standard {
			stack = append(stack, frame.Location)
		}
	}
	return stack
}

func filesOf(table *symbols.Table) []string {
	files := map[string]bool{}
	for _, line := range table.Lines {
		files[line.File] = true
	}
	return slices.Sorted(maps.Keys(files))
}

func addressOf(module *symbols.Module, symbol string) uint64 {
	GinkgoHelper()
	address, found := module.Symbol(symbol)
	Expect(found).To(BeTrue(), "there is no symbol %s", symbol)
	return address
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// changed returns the path of a copy of a file, with a change.
func changed(path string, change func(content []byte) []byte) string {
	GinkgoHelper()
	copied := filepath.Join(GinkgoT().TempDir(), filepath.Base(path))
	Expect(os.WriteFile(copied, change(must(os.ReadFile(path))), 0o644)).To(Succeed())
	return copied
}

// withoutSectionHeaders does what sstrip does.
func withoutSectionHeaders(path string) string {
	GinkgoHelper()
	return changed(path, func(content []byte) []byte {
		var header elf.Header64
		must(binary.Decode(content, binary.LittleEndian, &header))
		header.Shoff = 0
		header.Shnum = 0
		header.Shstrndx = 0
		must(binary.Encode(content, binary.LittleEndian, header))
		return content
	})
}
