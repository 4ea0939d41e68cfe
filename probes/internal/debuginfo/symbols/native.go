package symbols

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/dwarflines"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/mangled"
)

// How many bytes of DWARF are read. Frames are wanted while the program waits, so beyond their
// limit they make do with symbols. Of a Go program's DWARF only a sliver is about C.
const (
	maxDWARFForLines  = 96 << 20
	maxDWARFForFrames = 48 << 20
	maxDWARFForCgo    = 16 << 20
)

var errSplit = errors.New("its functions are described in .dwo files; build it without -gsplit-dwarf")

// nativeProgram is the code of a module that DWARF describes.
type nativeProgram struct {
	data  *dwarflines.Data
	paths nativePaths
}

func (m *Module) readNative(limit uint64) (*nativeProgram, error) {
	if m.origin() == probes.Standard {
		return nil, ErrNoTable
	}
	if m.file.Damage != nil {
		return nil, m.file.Damage
	}
	data, err := dwarflines.Read(m.file, limit, m.functionAt)
	if errors.Is(err, dwarflines.ErrNone) {
		return nil, ErrNoTable
	}
	if err != nil {
		return nil, err
	}
	program := &nativeProgram{data: data}
	if goProgram, err := m.goProgram(); err == nil {
		program.paths.root = goProgram.paths.root
	} else {
		main, _ := m.Symbol("main")
		program.paths.root = compileFolder(data.Units(), main)
	}
	return program, nil
}

func (m *Module) readNativeForFrames() (*nativeProgram, error) {
	limit := uint64(maxDWARFForFrames)
	if m.Kind() == Go {
		limit = maxDWARFForCgo
	}
	program, err := m.readNative(limit)
	if err == nil {
		m.weight.Add(program.data.Weight())
	}
	return program, err
}

// nativeFrames returns none for an address that DWARF does not cover.
func (m *Module) nativeFrames(address uint64) []probes.Frame {
	program, err := m.native()
	if err != nil {
		return nil
	}
	var frames []probes.Frame
	for _, call := range program.data.Calls(address) {
		frame := probes.Frame{Location: probes.Location{Function: call.Function}, Origin: m.origin()}
		if call.File.Path != "" {
			file := m.nativeFile(program, call.File)
			frame.Origin = file.origin
			if call.Line > 0 && file.name != "" {
				frame.File = file.name
				frame.Line = call.Line
			}
		}
		frames = append(frames, frame)
	}
	return frames
}

// nativeFile names the C files of a Go program as its Go files are named, and cgo's own not at all.
func (m *Module) nativeFile(program *nativeProgram, file dwarflines.File) sourceFile {
	named := program.paths.file(file)
	if goProgram, err := m.goProgram(); err == nil && named.origin != probes.Standard {
		return goProgram.paths.cFile(file.Path)
	}
	return named
}

func (m *Module) nativeLines() (*Table, error) {
	program, err := m.native()
	if errors.Is(err, elffile.ErrTooBig) {
		program, err = m.readNative(maxDWARFForLines)
	}
	if err != nil {
		return nil, err
	}
	var lines builder
	if err := m.addNativeLines(&lines, program); err != nil {
		return nil, err
	}
	table, err := lines.build(m.file, program.paths.root)
	if err == nil {
		table.Lacks = m.undescribed(program)
	}
	return table, err
}

// addNativeLines adds none if it fails.
func (m *Module) addNativeLines(lines *builder, program *nativeProgram) error {
	before := len(lines.starts)
	var files memo[dwarflines.File, sourceFile]
	named := func(file dwarflines.File) sourceFile { return m.nativeFile(program, file) }
	isWanted := func(file dwarflines.File) bool { return files.get(file, named).origin != probes.Standard }
	err := program.data.Starts(isWanted, func(start dwarflines.Start) error {
		return lines.add(lineStart{
			address:    start.Address,
			function:   lines.function(start.Function),
			file:       lines.source(files.get(start.File, named)),
			line:       int32(start.Line),
			isFallback: start.IsOpening,
		})
	})
	switch {
	case err != nil:
		lines.starts = lines.starts[:before]
		return err
	case len(lines.starts) > before:
		return nil
	case program.data.IsSplit():
		return errSplit
	default: // without -g there may still be DWARF, from the language's library
		return ErrNoTable
	}
}

// undescribed words the functions that were compiled without -g, among others that were not.
func (m *Module) undescribed(program *nativeProgram) string {
	isDescribed := program.data.Coverage()
	var first string
	count := 0
	for name, address := range m.linked().Functions() {
		if !isDescribed(address) && !mayBeOfToolchain(name) {
			first = cmp.Or(first, mangled.Readable(name))
			count++
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("there is no line table for %d of its functions, such as %s", count, first)
}

// mayBeOfToolchain takes a linker's name. Rust's library brings crates along that have no lines,
// and a main that only hands over to the program's. On arm64, glibc's start-up has call_weak_fn.
func mayBeOfToolchain(name string) bool {
	isReserved := strings.HasPrefix(name, "_") && mangled.Readable(name) == name
	isStartUp := name == "main" || name == "call_weak_fn"
	return isReserved || isStartUp || mangled.IsStandard(name) || mangled.IsRust(name)
}
