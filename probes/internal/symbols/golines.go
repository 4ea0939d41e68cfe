package symbols

import (
	"errors"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/symbols/pclntab"
)

// goLineReader finds where the lines of Go functions begin.
type goLineReader struct {
	*goProgram
	builder
	fileRoles     map[pclntab.FileID]goFileRole
	functionNames map[pclntab.NameID]uint32

	// These are of the function at hand.
	callers []pclntab.Position // for each scope, the line that its borrowed code belongs to
	seen    map[pclntab.Position]bool
}

// goFileRole is what becomes of a file's lines.
type goFileRole struct {
	isSwept bool
	number  uint32 // in the builder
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
		seen:          map[pclntab.Position]bool{},
	}
	decoder := program.table.Decoder()
	for i := range program.table.Len() {
		function := program.table.Function(i)
		if function.IsAssembly() {
			continue
		}
		body, err := decoder.Decode(function)
		if err != nil {
			return nil, err
		}
		if err := reader.read(function, body); err != nil {
			return nil, err
		}
	}
	return reader.build(m.file, program.paths.root)
}

func (r *goLineReader) read(function pclntab.Function, body *pclntab.Body) error {
	r.callers = append(r.callers[:0], pclntab.Position{})
	for _, scope := range body.Scopes[1:] {
		r.callers = append(r.callers, r.owner(body, scope.Caller))
	}
	clear(r.seen)
	afterPrologue := function.AfterPrologue()
	for _, stretch := range body.Stretches {
		position := r.owner(body, stretch.Position)
		if position.Line <= 0 || stretch.End <= afterPrologue || r.seen[position] {
			continue
		}
		r.seen[position] = true
		scope := body.Scopes[position.Scope]
		name, err := r.functionName(scope.Name)
		if err != nil {
			return err
		}
		err = r.add(lineStart{
			address:    max(stretch.Start, afterPrologue),
			function:   name,
			file:       r.role(position.File).number,
			line:       position.Line,
			isFallback: position.Line == scope.StartLine,
		})
		if err != nil {
			return err
		}
	}
	return nil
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
