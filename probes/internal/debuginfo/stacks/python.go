//go:build linux

package stacks

import (
	"iter"
	"path"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/pylines"
)

const (
	maxPythonInterpreters = 64
	maxPythonThreads      = 1 << 14
)

// python reads CPython. Nothing is kept of a code object from one stop to the next: once it is
// freed, another may take its address, and its strings those of its strings.
type python struct {
	process *Process
	memory  *memory
	layout  pythonLayout

	runtime                         uint64
	codeType, bytesType, stringType uint64

	// states has, by thread pointer, where a thread's state was when it was last found.
	states map[uint64]uint64
}

// openPython fails for a launcher whose interpreter is in a library, and for an unknown version.
func (p *Process) openPython(module Loaded) (py *python, ok bool) {
	py = &python{
		process:    p,
		memory:     &p.memory,
		runtime:    module.address("_PyRuntime"),
		codeType:   module.address("PyCode_Type"),
		bytesType:  module.address("PyBytes_Type"),
		stringType: module.address("PyUnicode_Type"),
		states:     map[uint64]uint64{},
	}
	version := p.memory.word(module.address("Py_Version"))
	py.layout, ok = pythonLayoutOf(&p.memory, version, py.runtime)
	return py, ok && py.runtime != 0 && py.codeType != 0 && py.bytesType != 0 && py.stringType != 0
}

func (py *python) frames(r Registers, _ bool) iter.Seq[probes.Frame] {
	return func(yield func(probes.Frame) bool) {
		address := py.innermostFrame(r)
		var called probes.Frame
		for depth := 0; address != 0 && depth < maxDepth; depth++ {
			frame, ok := py.frameAt(address)
			if isLauncher(frame, called) {
				frame.Origin = probes.Dependency
			}
			if !ok || frame.Line > 0 && !yield(frame) {
				return
			}
			if frame.Line > 0 && frame.Origin != probes.Standard {
				called = frame
			}
			address = py.memory.word(address + py.layout.caller)
		}
	}
}

// innermostFrame returns 0 if the thread is running no Python, or is in several interpreters.
func (py *python) innermostFrame(r Registers) (frame uint64) {
	m := py.memory
	interpreter := m.word(py.runtime + py.layout.firstInterpreter)
	if interpreter != 0 && m.word(interpreter+py.layout.nextInterpreter) == 0 {
		if known := py.frameOf(py.states[r.threadPointer], r); known != 0 {
			return known
		}
	}
	for i := 0; interpreter != 0 && i < maxPythonInterpreters; i++ {
		if found := py.frameIn(interpreter, r); found != 0 {
			if frame != 0 {
				return 0
			}
			frame = found
		}
		interpreter = m.word(interpreter + py.layout.nextInterpreter)
	}
	return frame
}

func (py *python) frameIn(interpreter uint64, r Registers) uint64 {
	state := py.memory.word(interpreter + py.layout.firstThread)
	for i := 0; state != 0 && i < maxPythonThreads; i++ {
		// The state that a thread has made for a new one has its own id at first, but no frame.
		if frame := py.frameOf(state, r); frame != 0 {
			if len(py.states) == maxPythonThreads {
				clear(py.states)
			}
			py.states[r.threadPointer] = state
			return frame
		}
		state = py.memory.word(state + py.layout.nextThread)
	}
	return 0
}

// frameOf returns the innermost frame of a state, if that is the thread's. It goes by pthread_self
// and not by the kernel's id, which differs between PID namespaces and is stale after a fork.
func (py *python) frameOf(state uint64, r Registers) uint64 {
	if state == 0 {
		return 0
	}
	self := py.memory.word(state + py.layout.threadID)
	if self == 0 || r.threadPointer-self > maxThreadRecord {
		return 0
	}
	frame := py.memory.word(state + py.layout.threadFrame)
	if py.layout.hasCFrame {
		return py.memory.word(frame + py.layout.cFrameCurrent)
	}
	return frame
}

// frameAt gives no line to a frame that the interpreter has made up, or has yet to begin.
func (py *python) frameAt(address uint64) (frame probes.Frame, ok bool) {
	const (
		firstMadeUpOwner = 3
		tagBits          = 3 // of a reference, from 3.14 on
		unitSize         = 2
	)
	m := py.memory
	owner := m.rest(address + py.layout.owner)
	if len(owner) == 0 {
		return frame, false
	}
	if owner[0] >= firstMadeUpOwner {
		return frame, true
	}
	code := m.word(address+py.layout.code) &^ tagBits
	index := int(m.word(address+py.layout.instruction)-code-py.layout.bytecode) / unitSize
	if m.word(code+pythonType) != py.codeType || index < -1 || index >= m.int(code+pythonLength) {
		return frame, false
	}
	file := py.text(m.word(code + py.layout.file))
	frame.Function = py.text(m.word(code + py.layout.name))
	table := py.bytes(m.word(code + py.layout.lineTable))
	frame.Line, _ = pylines.Line(table, m.int(code+py.layout.firstLine), index)
	frame.File, frame.Origin = PythonFile(file, py.process.dir)
	return frame, file != "" && frame.Function != "" && table != nil
}

// isLauncher reports whether a frame is the top of a script in a bin folder, such as /usr/bin/gunicorn, which
// has only handed over to a package.
func isLauncher(frame, called probes.Frame) bool {
	folder := path.Base(path.Dir(frame.File))
	isCommand := (folder == "bin" || folder == "sbin") && path.Ext(frame.File) != ".py"
	return isCommand && frame.Function == "<module>" && called.Origin == probes.Dependency
}

// MarkPythonLauncher makes a dependency of such a frame in a stack.
func MarkPythonLauncher(stack []probes.Frame) {
	var called probes.Frame
	for i, frame := range stack {
		if isLauncher(frame, called) {
			stack[i].Origin = probes.Dependency
		}
		if frame.Origin != probes.Standard {
			called = stack[i]
		}
	}
}

// PythonFile names what is installed by the part of its path that is the same on every machine.
func PythonFile(file, dir string) (name string, origin probes.Origin) {
	if strings.HasPrefix(file, "<") { // such as <frozen os>, or the <string> of a dataclass
		return file, probes.Standard
	}
	for _, folder := range [...]string{"/site-packages/", "/dist-packages/"} {
		if i := strings.LastIndex(file, folder); i >= 0 {
			return file[i+len(folder):], probes.Dependency
		}
	}
	for _, folder := range [...]string{"/lib/", "/lib64/"} {
		if i := strings.LastIndex(file, folder+"python3."); i >= 0 {
			return file[i+len(folder):], probes.Standard
		}
	}
	return ScriptName(file, dir), probes.Own
}
