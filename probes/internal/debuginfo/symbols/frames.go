package symbols

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/mangled"
)

// maxInlineDepth bounds the frames at one address.
const maxInlineDepth = 256

// Frames returns the calls at an address, those that were inlined first. There is always one.
// For a return address, ask about the byte before it.
func (m *Module) Frames(address uint64) []probes.Frame {
	return slices.Clone(m.frames.get(address, m.findFrames))
}

func (m *Module) findFrames(address uint64) []probes.Frame {
	var frames []probes.Frame
	if program, err := m.goProgram(); err == nil {
		frames = program.frames(address)
	}
	if len(frames) == 0 {
		frames = m.nativeFrames(address)
	}
	if len(frames) == 0 {
		frames = []probes.Frame{m.symbolFrame(address)}
	}
	for i := range frames {
		if frames[i].Line == 0 {
			frames[i].Module = m.name
			frames[i].Offset = address
		}
	}
	return frames
}

// symbolFrame returns the frame of code that no line table covers.
func (m *Module) symbolFrame(address uint64) probes.Frame {
	name := m.symbolAt(address)
	frame := probes.Frame{Location: probes.Location{Function: mangled.Readable(name)}, Origin: m.origin()}
	if mangled.IsStandard(name) {
		frame.Origin = probes.Standard
	}
	return frame
}

func (m *Module) functionAt(address uint64) string { return mangled.Readable(m.symbolAt(address)) }

func (m *Module) symbolAt(address uint64) string {
	name, _ := m.exported().Function(address)
	if name == "" {
		name, _ = m.linked().Function(address)
	}
	return name
}

// origin says whose the code is, where nothing more is known of it.
func (m *Module) origin() probes.Origin {
	switch {
	case m.Kind() != Native && m.Kind() != Go:
		return probes.Standard
	case m.isExecutable():
		return probes.Own
	default:
		return probes.Dependency
	}
}
