//go:build linux

package stacks

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// No one record of bash says where it stands. FUNCNAME, BASH_SOURCE and BASH_LINENO list its
// calls, but count the lines of a trap or an eval as if they were the file's. Its stack of
// inputs lists those strings, but not the calls. Only its native stack has both in order, so
// that is walked, and each scope on it is paired with the next call or the next input.

// The names that bash gives to calls that are of no function.
const (
	bashMain   = "main"
	bashSource = "source"
)

// bashTrap is the frame of a trap's string. A stack ends there: what the trap has interrupted
// did not call it, and may have been left already.
var bashTrap = probes.Frame{Location: probes.Location{Function: "trap"}, Origin: probes.Own}

// bashInlineInputs name the strings that are run as part of a command, and so have its line.
var bashInlineInputs = []string{"eval", "command substitution", "process substitution"}

// bashCompounds are how the commands begin for which bash forks without noting a line.
var bashCompounds = []string{
	"{ ", "while ", "until ", "for ", "if ", "case ", "select ", "coproc ",
}

// bashPlumbing is what bash calls to make the pipes of a pipeline, when both of its counters have
// the line of the command around that. With "", it calls the C library itself.
var bashPlumbing = []string{"", "sh_validfd", "move_to_high_fd"}

// bash reads a shell, or a child that it has forked.
type bash struct {
	process *Process
	memory  *memory
	program *region
	globals bashGlobals
	// functionRunners has the address of the code that runs a shell function.
	functionRunners []uint64
	scripts         map[scriptKey]*scriptFile
}

func (p *Process) openBash(program *region) (b *bash, ok bool) {
	b = &bash{process: p, memory: &p.memory, program: program}
	b.scripts = map[scriptKey]*scriptFile{}
	b.globals, ok = findBashGlobals(program.Loaded)
	b.functionRunners = b.findFunctionRunners()
	return b, ok && len(b.functionRunners) > 0
}

func (b *bash) frames(r Registers, exact bool) iter.Seq[probes.Frame] {
	return func(yield func(probes.Frame) bool) {
		reading := bashReading{bash: b, inputs: b.inputs()}
		reading.names = b.array("FUNCNAME")
		reading.files = b.array("BASH_SOURCE")
		reading.hasLines = b.countsLinesOfFiles(reading.inputs)
		for scope := range b.scopes(r, exact) {
			frame, goesOn := reading.enter(scope)
			if frame != (probes.Frame{}) && !yield(frame) || !goesOn {
				return
			}
			reading.scopes++
		}
	}
}

// countsLinesOfFiles is false at a terminal, where they count from the start of each function,
// after an assignment to LINENO, and during an ERR trap, which keeps the line that failed.
func (b *bash) countsLinesOfFiles(inputs []bashInput) bool {
	isErrorTrap := func(input bashInput) bool { return input.name == "error trap" }
	return b.memory.int(b.globals.interactive) == 0 && b.memory.int(b.globals.lineBase) == 0 &&
		!slices.ContainsFunc(inputs, isErrorTrap)
}

// bashReading is one pass over the scopes. Its lists have what is not yet paired with one.
type bashReading struct {
	*bash
	names, files []string
	inputs       []bashInput
	hasLines     bool
	callLines    []string // all of BASH_LINENO, once it is needed

	scopes int // how many have been entered
	calls  int // how many of those were calls
	// inner is the string that the next scope is running, or nil if it has made a call.
	inner *bashInput
}

// enter returns the frame of the next scope, which is zero if it has none of its own.
func (r *bashReading) enter(scope bashScope) (frame probes.Frame, goesOn bool) {
	if r.scopes == 0 && (scope.parses || scope.kind == stringScope && !scope.executes) {
		r.inputs = nil // one may be half put on or taken off, so they cannot be paired
	}
	switch scope.kind {
	case functionScope:
		// Before its first command and after its last, the call may or may not be listed.
		if r.scopes == 0 && !scope.executes || len(r.names) == 0 || len(r.files) == 0 {
			return frame, false
		}
		return r.call(scope), true
	case stringScope:
		return r.enterString(scope)
	default:
		if len(r.files) != 1 || !slices.Equal(r.names, []string{bashMain}) {
			return frame, false // it reads its standard input
		}
		return r.call(scope), false
	}
}

func (r *bashReading) enterString(scope bashScope) (frame probes.Frame, goesOn bool) {
	if len(r.inputs) == 0 {
		return frame, false
	}
	input := &r.inputs[0]
	r.inputs = r.inputs[1:]
	isSourced := len(r.names) > 0 && len(r.files) > 0 &&
		r.names[0] == bashSource && r.files[0] == input.name
	switch {
	case isSourced:
		return r.call(scope), true
	case slices.Contains(bashInlineInputs, input.name):
		r.inner = input
		return frame, true
	case input.name == "trap" || strings.HasSuffix(input.name, " trap"):
		return bashTrap, false
	default:
		return frame, false
	}
}

// call pairs a scope with the next call.
func (r *bashReading) call(scope bashScope) probes.Frame {
	frame := probes.Frame{Origin: probes.Own}
	frame.Function = r.names[0]
	if script := r.script(r.files[0]); script != nil && r.hasLines {
		if scope.kind != functionScope || r.isDefinedIn(script, frame.Function) {
			frame.File = script.name
			frame.Line = max(r.line(scope), 0)
		}
	}
	r.names = r.names[1:]
	r.files = r.files[1:]
	r.calls++
	r.inner = nil
	return frame
}

// line returns that of the command that a scope is at, or 0.
func (r *bashReading) line(scope bashScope) int {
	switch {
	case r.scopes == 0:
		return r.currentLine(scope)
	case r.inner != nil && scope.callee == "do_redirections":
		return 0 // those of a loop or a group are made with the line of some earlier command
	case r.inner != nil:
		return r.inner.outerLine
	}
	if r.callLines == nil {
		r.callLines = r.array("BASH_LINENO")
	}
	if len(r.callLines) != r.calls+len(r.names) {
		return 0
	}
	line, _ := strconv.Atoi(r.callLines[r.calls-1])
	return line
}

// currentLine chooses between two counters, each of which is at times left over from another
// command. What bash is doing says which is not.
func (b *bash) currentLine(scope bashScope) int {
	// While bash waits for a command, LINENO is already back at the loop or function around it.
	lineno := b.memory.int(b.globals.line)
	lastBegun := b.memory.int(b.globals.lastBegunLine)
	expands := scope.callee == "command_substitute" ||
		strings.HasPrefix(scope.callee, "expand_word")
	switch {
	case !scope.executes || slices.Contains(bashPlumbing, scope.callee):
		return 0
	case expands && !scope.parses:
		return lineno
	case scope.isRunning && !strings.HasSuffix(scope.callee, "_builtin"):
		return 0 // it may be half way into a call
	case scope.isRunning && scope.callee == "source_builtin", b.isAtCompound():
		return 0
	case scope.callee == "wait_for", lineno == lastBegun:
		return lastBegun
	default:
		return 0
	}
}

func (b *bash) isAtCompound() bool {
	command := b.memory.word(b.globals.command)
	begins := func(start string) bool { return b.memory.holds(command, start) }
	return slices.ContainsFunc(bashCompounds, begins)
}
