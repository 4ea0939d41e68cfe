package probes

import (
	"fmt"
	"slices"
	"strings"
)

// Location is a place in a program's source. What is not known of it is left empty.
type Location struct {
	// File is the same wherever the program was built. One of the program's own is named from
	// the root of its module or build, and one of a Go dependency as "module@version/file.go".
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
}

func (l Location) String() string {
	switch {
	case l.Line == 0:
		return l.Function
	case l.Function == "":
		return fmt.Sprintf("%s:%d", l.File, l.Line)
	default:
		return fmt.Sprintf("%s:%d in %s", l.File, l.Line, l.Function)
	}
}

// Origin is whose code something is.
type Origin string

// The origins of code.
const (
	Own        Origin = "own"
	Dependency Origin = "dependency"
	Standard   Origin = "standard" // the language's library, runtime or interpreter
)

// Frame is one call on a stack. Stacks list the innermost first.
type Frame struct {
	Location
	Origin Origin `json:"origin"`
	// Module and Offset are the file and the address in it, of code that has no known line.
	Module string `json:"module,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
}

func (f Frame) String() string {
	if f.Line > 0 || f.Module == "" {
		return f.Location.String()
	}
	return strings.TrimSpace(fmt.Sprintf("%s+%#x %s", f.Module, f.Offset, f.Function))
}

// Anchor tells whether a function is in another version as it was in this one.
type Anchor struct {
	First int    `json:"first"` // its first line that is a point
	Shape uint32 `json:"shape"` // a checksum of how far each further one lies from that
}

// Moved is what a version has in place of the function of an aim's line.
type Moved struct {
	Anchor Anchor     `json:"anchor,omitzero"`
	Lines  []Location `json:"lines,omitempty"` // in order; none if the function is gone
}

// Blocked is some strands of one process that stood in the same place.
type Blocked struct {
	Process string  `json:"process"`
	PID     int     `json:"pid"`
	Kind    Strand  `json:"kind"`
	Count   int     `json:"count"`
	State   string  `json:"state,omitempty"` // what they were waiting in, if that is known
	Stack   []Frame `json:"stack"`

	Name     string   `json:"name,omitempty"`      // of the first of them
	Holds    []string `json:"holds,omitempty"`     // locks
	WaitsFor string   `json:"waits_for,omitempty"` // a lock, or tasks
	HeldBy   string   `json:"held_by,omitempty"`   // the thread that holds that lock
}

// Strand is a kind of thing that has a stack. Node's timers, sockets, servers, children and other
// handles have that at which they were made.
type Strand string

// The kinds of strand.
const (
	Thread    Strand = "thread"
	Goroutine Strand = "goroutine"
	Task      Strand = "task"  // of asyncio
	Await     Strand = "await" // in Node
)

// IsHandle reports whether it is something that keeps an event loop alive, and runs no code itself.
func (s Strand) IsHandle() bool {
	return !slices.Contains([]Strand{"", Thread, Goroutine, Task, Await}, s)
}

// Hang is where a program stood when its grace ran out.
type Hang struct {
	// Blocked has those in the program's own code first.
	Blocked []Blocked `json:"blocked,omitempty"`
	Omitted int       `json:"omitted,omitempty"`     // further threads and goroutines
	Dump    []string  `json:"thread_dump,omitempty"` // as a JVM printed it
	Problem string    `json:"problem,omitempty"`     // why some or all could not be read
	// WantsAgent is set if a runtime could have told more from within, had it been traced.
	WantsAgent bool `json:"wants_agent,omitempty"`
}
