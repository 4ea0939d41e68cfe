//go:build linux

package stacks

import (
	"iter"
	"path"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

// The native frames of an interpreter tell the author of a script nothing. Where its own
// records can be read, the frames of the script take their place.

// interpreter reads the frames of a script, the innermost first.
type interpreter interface {
	frames(r Registers, exact bool) iter.Seq[probes.Frame]
}

// scriptFrames gives none for a thread that is running no script.
func (p *Process) scriptFrames(r Registers, exact bool) iter.Seq[probes.Frame] {
	// An interpreter may be a library. The first call from outside the loader has the regions
	// read again, and by then all that the program is linked with are there.
	p.regionAt(r.pc)
	if p.interpreter == nil && !p.soughtInterpreter {
		p.interpreter = p.findInterpreter()
		p.soughtInterpreter = true
	}
	if p.interpreter == nil {
		return func(func(probes.Frame) bool) {}
	}
	return p.interpreter.frames(r, exact)
}

// findInterpreter opens no library whose name does not suggest one.
func (p *Process) findInterpreter() interpreter {
	for _, r := range p.regions {
		if !r.isProgram && !strings.HasPrefix(path.Base(r.Path), "libpython") {
			continue
		}
		p.open(r)
		switch r.kind() {
		case symbols.Bash:
			if shell, ok := p.openBash(r); ok {
				return shell
			}
		case symbols.Python:
			if python, ok := p.openPython(r.Loaded); ok {
				return python
			}
		}
	}
	return nil
}

// ScriptName names a file from a folder, if it lies in it.
func ScriptName(file, dir string) string {
	file = path.Clean(file)
	if dir == "" {
		return file
	}
	return strings.TrimPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}
