// Package naming gives system calls the names by which another trial finds them
// again. Saved cases hold such names, so a name must never change.
//
// A notable call is named by its process, its subject and its occurrence in the
// phase. A minor one, such as a mask change, happens too often and too unevenly
// for that, and counts from the last notable call of its process. In a threaded
// program that last call is a matter of chance, so there the runtime's own calls
// get no plain name, and the rest count as notable.
package naming

import (
	"path"

	"github.com/racewindow/racewindow/probes"
)

// Namer names the calls of one life. It belongs to that life's tracer.
type Namer struct {
	subjects subjects
	phase    int                 // how many phases have begun
	counts   map[probes.Call]int // of the notable calls in this phase
}

// New returns a namer that leaves the folder dir out of paths, and passes them
// through redact.
func New(dir string, redact func(string) string) *Namer {
	return &Namer{subjects: subjects{dir: dir, redact: redact}}
}

// Process is what the namer knows of a process. The zero Process is the target
// before its exec.
type Process struct {
	// Lineage is the programs from the target down to it, as in "bash>sleep".
	Lineage string
	// Threaded is set by the tracer once the process has a second thread.
	Threaded bool

	ancestors string // the lineage above it, with its ">"
	phase     int    // the phase that since and minors belong to
	since     string // its last notable call
	minors    map[probes.Call]int
}

// Since returns the call that the process's minor ones are now counted from.
func (p *Process) Since() string { return p.since }

// Call is a system call to be named.
type Call struct {
	Name    string
	Subject string // a path, a command or a signal, as the program gave it
	Fixed   bool   // the subject is the same in every trial, as a signal's name is
	Minor   bool
	Noise   bool // in a threaded program it is the runtime's, and not the program's
}

// BeginPhase starts all counts anew. Before the first phase, no call has a name.
func (n *Namer) BeginPhase() {
	n.phase++
	n.counts = map[probes.Call]int{}
}

// Forked returns a new process. Its parent is nil if that has gone already.
func (n *Namer) Forked(parent *Process) *Process {
	p := &Process{phase: n.phase}
	if parent != nil {
		p.ancestors = parent.Lineage + ">"
		p.Lineage = p.ancestors + "fork"
	}
	if n.phase > 0 { // its first minor calls need something to count from
		p.since = count(n.counts, probes.Call{Process: p.Lineage, Name: "its start"}).String()
	}
	return p
}

// Execed renames a process that has begun to run a program.
func (n *Namer) Execed(p *Process, program string) {
	p.Threaded = false
	p.Lineage = p.ancestors + n.subjects.generalise(path.Base(program))
}

// Name counts a call and returns its name, if it has one.
func (n *Namer) Name(p *Process, c Call) (name probes.Call, named bool) {
	if !n.isStep(p, c) {
		return probes.Call{}, false
	}
	name = n.uncounted(p, c)
	if !p.isMinor(c) {
		name = count(n.counts, name)
		p.countFrom(name.String())
		return name, true
	}
	if p.minors == nil {
		p.minors = map[probes.Call]int{}
	}
	name = count(p.minors, name)
	name.Since = p.since
	return name, true
}

func (n *Namer) uncounted(p *Process, c Call) probes.Call {
	name := probes.Call{Process: p.Lineage, Name: c.Name, Detail: c.Subject}
	if !c.Fixed {
		name.Detail = n.subjects.generalise(c.Subject)
	}
	return name
}

// NameLine counts a thread's coming to a source line. A phase must have begun.
func (n *Namer) NameLine(p *Process, line probes.Call) probes.Call {
	line.Process = p.Lineage
	return count(n.counts, line)
}

// Uncount takes back a line's name, for a thread that was called away before it ran the line.
func (n *Namer) Uncount(name probes.Call) {
	name.N = 0
	n.counts[name] = max(0, n.counts[name]-1)
}

// Pass notes a call whose name nobody needs, which is much cheaper than naming
// it. Minor calls that follow a notable one get names that match no other.
func (n *Namer) Pass(p *Process, c Call) {
	if n.isStep(p, c) && !p.isMinor(c) {
		p.countFrom("another call")
	}
}

// isStep reports whether the call has a name. It also brings the process into
// the current phase.
func (n *Namer) isStep(p *Process, c Call) bool {
	if p.phase != n.phase {
		p.phase = n.phase
		p.countFrom("")
	}
	return n.phase > 0 && (!c.Noise || !p.Threaded)
}

func (p *Process) isMinor(c Call) bool { return c.Minor && !p.Threaded }

func (p *Process) countFrom(notable string) {
	p.since = notable
	p.minors = nil
}

// count returns the name with its next occurrence.
func count(counts map[probes.Call]int, name probes.Call) probes.Call {
	counts[name]++
	name.N = counts[name]
	return name
}
