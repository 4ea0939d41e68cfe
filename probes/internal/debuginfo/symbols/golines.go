package symbols

import (
	"bytes"
	"debug/elf"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/pclntab"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/shuffle"
)

// goLineReader finds where the lines of Go functions begin.
type goLineReader struct {
	*goProgram
	builder
	code          *elffile.Window
	machine       elf.Machine
	fileRoles     map[pclntab.FileID]goFileRole
	functionNames map[pclntab.NameID]uint32
	meetings      meetings

	// These are of the function at hand.
	callers []pclntab.Position // for each scope, the line that its borrowed code belongs to
	starts  map[pclntab.Position]goStart
	meets   map[pclntab.Position]bool
}

// goStart is where one copy of a line begins: at its first instruction that is no mere move or,
// if it has none, at a move. Package shuffle says why.
type goStart struct {
	address uint64
	isMove  bool
}

// goFileRole is what becomes of a file's lines.
type goFileRole struct {
	isSwept  bool
	isAtomic bool   // it is of sync/atomic, whose loads look like any other
	number   uint32 // in the builder
}

func (m *Module) goLines() (*Table, error) {
	program, err := m.goProgram()
	if err != nil {
		return nil, err
	}
	reader := &goLineReader{
		goProgram:     program,
		fileRoles:     map[pclntab.FileID]goFileRole{},
		functionNames: map[pclntab.NameID]uint32{},
		code:          m.file.Window(),
		machine:       m.file.Machine,
		starts:        map[pclntab.Position]goStart{},
		meets:         map[pclntab.Position]bool{},
		meetings:      meetingsOf(program.table, m.file.Machine),
	}
	decoder := program.table.Decoder()
	hasC := false
	for i := range program.table.Len() {
		function := program.table.Function(i)
		if function.IsAssembly() {
			continue
		}
		hasC = hasC || isOwnCallOfC(program.table.Name(function.Name()))
		body, err := decoder.Decode(function)
		if err != nil {
			return nil, err
		}
		if err := reader.read(function, body); err != nil {
			return nil, err
		}
	}
	lacks := ""
	if hasC {
		if err := m.addCLines(&reader.builder); err != nil {
			lacks = "the lines of its C code are not known: " + err.Error()
		}
	}
	table, err := reader.build(m.file, program.paths.root)
	if err == nil {
		table.Lacks = lacks
	}
	return table, err
}

// callOfC matches the name of cgo's stub for a C function, and finds its package.
var callOfC = regexp.MustCompile(`^(.*)\._C2?func_`)

// isOwnCallOfC is false for the standard library's calls, as to the resolver.
func isOwnCallOfC(function []byte) bool {
	if !bytes.Contains(function, []byte("._C")) {
		return false
	}
	found := callOfC.FindSubmatch(function)
	if found == nil {
		return false
	}
	folder, _, _ := strings.Cut(string(found[1]), "/")
	return !slices.Contains([]string{"net", "os", "plugin", "runtime", "crypto"}, folder)
}

func (m *Module) addCLines(lines *builder) error {
	program, err := m.native()
	if err != nil {
		return err
	}
	return m.addNativeLines(lines, program)
}

func (r *goLineReader) read(function pclntab.Function, body *pclntab.Body) error {
	r.callers = append(r.callers[:0], pclntab.Position{})
	for _, scope := range body.Scopes[1:] {
		r.callers = append(r.callers, r.owner(body, scope.Caller))
	}
	positions, err := r.findStarts(body, function.AfterPrologue())
	if err != nil {
		return err
	}
	if err := r.findMeetings(body); err != nil {
		return err
	}
	for _, position := range positions {
		scope := body.Scopes[position.Scope]
		name, err := r.functionName(scope.Name)
		if err != nil {
			return err
		}
		err = r.add(lineStart{
			address:    r.starts[position].address,
			function:   name,
			file:       r.role(position.File).number,
			line:       position.Line,
			isFallback: position.Line == scope.StartLine,
			isSolitary: !r.meets[position],
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// findStarts fills r.starts, and returns its keys in the order of the code.
func (r *goLineReader) findStarts(body *pclntab.Body, afterPrologue uint64) (positions []pclntab.Position, err error) {
	clear(r.starts)
	for _, stretch := range body.Stretches {
		position := r.owner(body, stretch.Position)
		known, isKnown := r.starts[position]
		if position.Line <= 0 || stretch.End <= afterPrologue || isKnown && !known.isMove {
			continue
		}
		start, err := r.pastMoves(max(stretch.Start, afterPrologue), stretch.End)
		if err != nil {
			return nil, err
		}
		if !isKnown {
			positions = append(positions, position)
		}
		if !isKnown || !start.isMove {
			r.starts[position] = start
		}
	}
	return positions, nil
}

// findMeetings fills r.meets.
func (r *goLineReader) findMeetings(body *pclntab.Body) error {
	const mostRead = 64 << 10
	clear(r.meets)
	for _, stretch := range body.Stretches {
		position := r.owner(body, stretch.Position)
		if position.Line <= 0 {
			continue
		}
		code, err := r.code.At(stretch.Start, int(min(stretch.End-stretch.Start, mostRead)))
		if err != nil {
			return err
		}
		if r.role(stretch.File).isAtomic || r.meetings.in(code, stretch.Start) {
			r.meets[position] = true
		}
	}
	return nil
}

// pastMoves returns the first instruction between two addresses that is no move, or else the last.
func (r *goLineReader) pastMoves(address, end uint64) (goStart, error) {
	const mostRead = 256
	code, err := r.code.At(address, int(min(end-address, mostRead)))
	if err != nil {
		return goStart{}, err
	}
	for {
		length := shuffle.Length(r.machine, code)
		if length == 0 || length == len(code) {
			return goStart{address: address, isMove: length > 0}, nil
		}
		code = code[length:]
		address += uint64(length)
	}
}

// owner returns the line that code at a position belongs to, if any: its own, or for inlined
// code of the standard library or of a wrapper, the line that called it.
func (r *goLineReader) owner(body *pclntab.Body, position pclntab.Position) pclntab.Position {
	if !body.Scopes[position.Scope].IsWrapper && r.role(position.File).isSwept {
		return position
	}
	return r.callers[position.Scope]
}

func (r *goLineReader) role(id pclntab.FileID) goFileRole {
	role, known := r.fileRoles[id]
	if !known {
		recorded := string(r.table.File(id))
		if file := r.paths.file(recorded); !isGenerated(recorded) && file.origin != probes.Standard {
			role = goFileRole{isSwept: true, number: r.source(file)}
		} else {
			role.isAtomic = strings.HasPrefix(file.name, "sync/atomic/")
		}
		r.fileRoles[id] = role
	}
	return role
}

func (r *goLineReader) functionName(id pclntab.NameID) (uint32, error) {
	number, known := r.functionNames[id]
	if !known {
		name := r.table.Name(id)
		if len(name) == 0 {
			return 0, errors.New("the name of a function is damaged")
		}
		number = r.function(goFunctionName(name))
		r.functionNames[id] = number
	}
	return number, nil
}
