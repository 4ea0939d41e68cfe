//go:build linux

package stacks

// pythonLayout has the offsets of the fields that are read of CPython's structures. They are
// the same on amd64 and arm64, and in all releases of one minor version.
type pythonLayout struct {
	firstInterpreter             uint64 // in _PyRuntimeState
	nextInterpreter, firstThread uint64 // in PyInterpreterState

	nextThread, threadID, threadFrame uint64 // in PyThreadState
	// Before 3.13, threadFrame leads to a _PyCFrame, which has the frame at cFrameCurrent.
	hasCFrame     bool
	cFrameCurrent uint64

	caller, code, instruction, owner uint64 // in _PyInterpreterFrame

	file, name, lineTable, firstLine, bytecode uint64 // in PyCodeObject

	// Where the characters of a string begin, if all are ASCII and if not.
	asciiText, otherText uint64
}

// These are the same in all versions, but for builds without the GIL or that trace references.
const (
	pythonType   = 8
	pythonLength = 16 // of bytes, of a string, and of a code object in units of bytecode
	pythonState  = 32 // of a string
	pythonBytes  = 32
)

var python311 = pythonLayout{
	firstInterpreter: 40, nextInterpreter: 0, firstThread: 16,
	nextThread: 8, threadID: 152, threadFrame: 56, hasCFrame: true, cFrameCurrent: 8,
	caller: 48, code: 32, instruction: 56, owner: 69,
	file: 112, name: 128, lineTable: 136, firstLine: 72, bytecode: 184,
	asciiText: 48, otherText: 72,
}

var python312 = pythonLayout{
	firstInterpreter: 40, nextInterpreter: 0, firstThread: 72,
	nextThread: 8, threadID: 136, threadFrame: 56, hasCFrame: true, cFrameCurrent: 0,
	caller: 8, code: 0, instruction: 56, owner: 70,
	file: 112, name: 128, lineTable: 136, firstLine: 68, bytecode: 192,
	asciiText: 40, otherText: 56,
}

// debugOffsets says at which word each part of _Py_DebugOffsets begins. From 3.13 on, _PyRuntime
// begins with that list of offsets, but the list itself changes with each minor version.
type debugOffsets struct{ runtime, interpreter, thread, frame, code int }

var (
	python313Offsets = debugOffsets{runtime: 3, interpreter: 6, thread: 19, frame: 28, code: 34}
	python314Offsets = debugOffsets{runtime: 3, interpreter: 6, thread: 22, frame: 31, code: 39}
)

// pythonLayoutOf takes the value of Py_Version, and the address of _PyRuntime.
func pythonLayoutOf(m *memory, version, runtime uint64) (layout pythonLayout, known bool) {
	const minorShift, levelMask, final = 16, 0xf0, 0xf0
	if version&levelMask != final {
		return layout, false // an alpha or a beta may have any layout
	}
	switch version >> minorShift {
	case 3<<8 | 11:
		return python311, true
	case 3<<8 | 12:
		return python312, true
	case 3<<8 | 13:
		return python313Offsets.read(m, version, runtime)
	case 3<<8 | 14:
		return python314Offsets.read(m, version, runtime)
	}
	return layout, false
}

func (at debugOffsets) read(m *memory, version, runtime uint64) (layout pythonLayout, ok bool) {
	const cookie, versionWord, freeThreadedWord, codeWords = "xdebugpy", 1, 2, 10
	words := m.words(runtime, uint64(at.code+codeWords))
	if words == nil || !m.holds(runtime, cookie) {
		return layout, false
	}
	// Each part begins with the size of its structure, within which all its fields must lie.
	ok = words[versionWord] == version && words[freeThreadedWord] == 0
	field := func(part, index int) uint64 {
		ok = ok && words[part+index] < words[part]
		return words[part+index]
	}
	layout = pythonLayout{
		firstInterpreter: field(at.runtime, 2),
		nextInterpreter:  field(at.interpreter, 2),
		firstThread:      field(at.interpreter, 3),
		nextThread:       field(at.thread, 2),
		threadFrame:      field(at.thread, 4),
		threadID:         field(at.thread, 5),
		caller:           field(at.frame, 1),
		code:             field(at.frame, 2),
		instruction:      field(at.frame, 3),
		owner:            field(at.frame, 5),
		file:             field(at.code, 1),
		name:             field(at.code, 3),
		lineTable:        field(at.code, 4),
		firstLine:        field(at.code, 5),
		bytecode:         field(at.code, 9),
		asciiText:        python312.asciiText,
		otherText:        python312.otherText,
	}
	return layout, ok
}
